import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import parallel_mining as pm
from parallel_mining.cli.summary import describe_result
from parallel_mining.cluster.team import Team
from parallel_mining.data.labels import Labels
from parallel_mining.export import itemsets as exporting
from parallel_mining.export import parquet, result_file
from parallel_mining.export.columns import Field
from parallel_mining.export.outputs import check_output, write_on_root, writer_for
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.formatting import FLOAT, INTEGER, LABELS
from parallel_mining.patterns import merging
from tests.commands import ROOT
from tests.results import (
    AWKWARD_LABELS,
    LISTING_SUFFIXES,
    N_ROWS,
    itemsets_of,
    naive_rows,
    one_basket,
    random_segments,
    read_rows,
    rows_of,
    segment_of,
)

SCHEMA = pa.schema({"items": pa.list_(pa.string()), "count": pa.int64(), "support": pa.float64()})
CODED_SCHEMA = SCHEMA.set(0, pa.field("items", pa.list_(pa.dictionary(pa.int8(), pa.string()))))
FIXTURE = Path(__file__).parent / "fixtures" / "result-v1.h5"


def awkward(seed=0, **options):
    segments = random_segments(seed, len(AWKWARD_LABELS))
    return itemsets_of(segments, AWKWARD_LABELS, **options), naive_rows(segments, AWKWARD_LABELS)


def python(code, **options):
    """A process in which `itemsets` is every subset of 18 items."""
    setup = "from tests.results import *; itemsets = itemsets_of([one_basket(18)], map(str, range(18)))\n"
    return subprocess.Popen(
        [sys.executable, "-c", setup + code], cwd=ROOT, stderr=subprocess.PIPE, text=True, **options
    )


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(exporting, "BATCH_ITEMSETS", 50)
    monkeypatch.setattr(exporting, "BATCH_BYTES", 400)
    monkeypatch.setattr(merging, "CHUNK_BYTES", 600)
    monkeypatch.setattr(merging, "MOST_RUNS", 5)
    monkeypatch.setattr(merging, "RUNS_SHARE", 0)
    monkeypatch.setattr(parquet, "SMALL_DICTIONARY_BYTES", 0)


@pytest.mark.parametrize("suffix", LISTING_SUFFIXES)
@pytest.mark.parametrize("seed", range(3))
def test_labels_survive_every_format(tmp_path, suffix, seed):
    itemsets, expected = awkward(seed)
    itemsets.save(tmp_path / f"out{suffix}", sort="count")
    assert read_rows(tmp_path / f"out{suffix}") == expected


@pytest.mark.parametrize("suffix", LISTING_SUFFIXES)
@pytest.mark.parametrize("threads", [1, 3])
def test_many_batches_on_threads(tmp_path, small_batches, suffix, threads):
    itemsets, expected = awkward(threads, threads=threads)
    itemsets.save(path := tmp_path / f"out{suffix}")
    assert sorted(read_rows(path)) == sorted(expected)
    itemsets.save(path, sort="count")
    assert read_rows(path) == expected


def test_the_text_formats_to_the_byte(tmp_path):
    itemsets = itemsets_of([segment_of([(0, 0, 0), (1, 1, 0), (2, 2, N_ROWS)])], ["10", "2", "nuts, salted"])
    for suffix, text in {
        ".txt": '2 10 "nuts, salted" (30011)\n',
        ".csv": 'items,count,support\n"{2, 10, ""nuts, salted""}",30011,1\n',
        ".jsonl": '{"items":["2","10","nuts, salted"],"count":30011,"support":1}\n',
    }.items():
        itemsets.save(tmp_path / f"out{suffix}")
        assert (tmp_path / f"out{suffix}").read_text() == text


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula(tmp_path, delimiter):
    awkward()[0].save(tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text("utf-8").splitlines()
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE):
        cells = [cell for row in csv.reader(lines, delimiter=delimiter, quoting=quoting) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("n_labels", [3, 128, 129, 300, 70_000])
def test_other_readers_agree_on_parquet(tmp_path, n_labels):
    duckdb = pytest.importorskip("duckdb")
    nodes = [(min(item, 1), item, 1 + item % 999) for item in range(n_labels)]
    itemsets = itemsets_of([segment_of(nodes)], map(str, range(n_labels)))
    itemsets.save(path := tmp_path / "out.parquet", sort="count")
    table = itemsets.to_arrow(sort="count")
    assert pq.read_table(path).equals(table.cast(SCHEMA))
    assert pl.read_parquet(path).equals(itemsets.to_polars(sort="count"))
    found = duckdb.execute("select * from read_parquet(?) where count >= 3", [str(path)]).fetchall()
    assert found == duckdb.from_arrow(table).filter("count >= 3").fetchall()
    assert found == [tuple(row.values()) for row in table.to_pylist() if row["count"] >= 3]


def test_tables(small_batches):
    itemsets, expected = awkward(threads=2)
    table = itemsets.to_arrow(sort="count")
    table.validate(full=True)
    rows = [(list(items), count, count / N_ROWS) for items, count in expected]
    assert table.schema == CODED_SCHEMA
    assert [tuple(row.values()) for row in table.to_pylist()] == rows
    assert list(itemsets.to_pandas("count").itertuples(index=False, name=None)) == rows
    assert itemsets.to_polars("count").rows() == rows


def test_frames_hold_plain_lists_of_strings():
    itemsets = pm.mine([["b", "a"], ["a"]], min_count=1)
    frame = itemsets.to_pandas("count")
    assert frame["items"].dtype.pyarrow_dtype == SCHEMA.field("items").type
    assert (frame.explode("items")["items"] < "b").tolist() == [True, False, True, False]
    assert itemsets.to_polars().schema["items"] == pl.List(pl.String)


def test_an_empty_result_has_its_columns(tmp_path):
    itemsets = itemsets_of([], [])
    for suffix in LISTING_SUFFIXES:
        for sort in (None, "count"):
            itemsets.save(tmp_path / f"out{suffix}", sort)
            assert read_rows(tmp_path / f"out{suffix}") == []
    itemsets.save(tmp_path / "out.h5")
    assert pm.open_result(tmp_path / "out.h5").to_arrow().schema == CODED_SCHEMA
    assert pq.read_schema(tmp_path / "out.parquet") == SCHEMA
    assert (tmp_path / "out.csv").read_text() == "items,count,support\n"
    for frame in (itemsets.to_pandas(), itemsets.to_polars(), pl.read_parquet(tmp_path / "out.parquet")):
        assert list(frame.columns) == SCHEMA.names


def test_writers_take_any_columns(tmp_path):
    fields = [
        Field("left", LABELS),
        Field("right", LABELS),
        Field("n", INTEGER),
        Field("x", FLOAT),
        Field("y", FLOAT),
    ]
    left, right = Rows.from_lengths([0, 2, 0], [0, 1]), Rows.from_lengths([1, 1, 1], [1, 2, 0])
    columns = (left, right, np.array([0, 9, 2**62]), np.array([-1e-300, 0.1, np.inf]), np.array([0.1, 2, 3]))
    expected = [([], ["b"], 0, -1e-300, 0.1), (["a", "b"], ["c"], 9, 0.1, 2), ([], ["a"], 2**62, np.inf, 3)]
    for suffix in (".parquet", ".jsonl"):
        writer = writer_for(suffix, fields, Labels.of("abc"))
        write_on_root(tmp_path / f"out{suffix}", writer, [writer.encode(columns)], Team())
    assert [tuple(row.values()) for row in pq.read_table(tmp_path / "out.parquet").to_pylist()] == expected
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == expected
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [tuple(json.loads(line).values()) for line in lines] == [
        *expected[:2],
        ([], ["a"], 2**62, None, 3),
    ]


def test_outputs_are_checked_without_a_trace(tmp_path):
    (tmp_path / "old.csv").write_text("old")
    for name in (tmp_path / "old.csv", tmp_path / "NEW.TXT", "-"):
        check_output(name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.csv": "old"}
    with pytest.raises(pm.InputError, match=r"out\.xlsx.*\.parquet"):
        check_output(tmp_path / "out.xlsx")
    with pytest.raises(pm.OutputError, match="No such file"):
        check_output(tmp_path / "missing" / "out.csv")
    with pytest.raises(pm.InputError, match="sorted by count"):
        itemsets_of([], []).save(tmp_path / "out.csv", sort="lift")


@pytest.mark.parametrize("suffix", [".txt", ".parquet", ".h5"])
def test_no_room_gives_one_error_and_keeps_the_old_file(tmp_path, suffix):
    (path := tmp_path / f"out{suffix}").write_text("old")
    code = f"""
import resource, parallel_mining as pm
itemsets.save({str(tmp_path / f"warm{suffix}")!r})
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
try: itemsets.save({str(path)!r})
except pm.OutputError as error: exit(str(error))
"""
    messages = python(code).communicate()[1]
    assert messages.splitlines()[-1] == f"cannot write {path}: File too large" and "Traceback" not in messages
    assert path.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_closed_pipe_is_left_to_the_command():
    process = python("try: itemsets.save('-')\nexcept BrokenPipeError: exit(7)", stdout=subprocess.PIPE)
    assert process.stdout.readline() == "0 (1)\n"
    process.stdout.close()
    assert process.wait() == 7
    assert "Error" not in process.stderr.read()
    process.stderr.close()


@pytest.mark.parametrize("bundle_nodes", [1, 7, 1 << 18])
def test_a_saved_result_opens_whole(tmp_path, monkeypatch, bundle_nodes):
    monkeypatch.setattr(result_file, "BUNDLE_NODES", bundle_nodes)
    segments = random_segments(bundle_nodes, 12)
    itemsets = itemsets_of(segments, AWKWARD_LABELS[-12:], input="café.txt")
    itemsets.stats["ranks"] = 1
    itemsets.save(tmp_path / "out.h5")
    opened = pm.open_result(tmp_path / "out.h5")
    expected = naive_rows(segments, AWKWARD_LABELS[-12:])
    assert rows_of(opened.top(10**6)) == expected
    assert opened.counts_of(items for items, _ in expected).tolist() == [count for _, count in expected]
    assert (opened.digest, opened.parameters, opened.stats) == (
        itemsets.digest,
        itemsets.parameters,
        {"ranks": 1},
    )


def test_a_result_of_any_size_can_be_saved(tmp_path):
    itemsets_of([one_basket(300)], map(str, range(300))).save(tmp_path / "out.h5")
    assert pm.open_result(tmp_path / "out.h5").n_itemsets == 2**300 - 1


def test_version_1_still_opens():
    """The fixture was generated from the baskets {café, 2, 10}, {café, 2} and {café, "nuts, salted"}."""
    itemsets = pm.open_result(FIXTURE)
    assert (len(itemsets), itemsets.n_transactions, itemsets.min_count) == (9, 3, 1)
    assert rows_of(itemsets.top(4)) == [(("café",), 3), (("2",), 2), (("2", "café"), 2), (("10",), 1)]
    assert itemsets[{"café", "nuts, salted"}] == 1
    assert itemsets.digest == itemsets.stats["digest"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("depths", 2),
        ("items", 4),
        ("items", -5),
        ("counts", 4),
        ("counts", 0),
        ("segment_sizes", 99),
        ("segment_longest", 1),
        ("label_bytes", 0xFF),
        ("about", 0),
    ],
)
def test_a_result_that_does_not_fit_together_is_refused(tmp_path, name, value):
    (path := tmp_path / "out.h5").write_bytes(FIXTURE.read_bytes())
    with h5py.File(path, "r+") as file:
        file[name][0] = value
    with pytest.raises(pm.InputError, match=r"out\.h5 is damaged"):
        pm.open_result(path)


def test_damage_is_never_misread(tmp_path):
    whole, path, expected = FIXTURE.read_bytes(), tmp_path / "out.h5", list(pm.open_result(FIXTURE))
    n_refused = 0
    for place in range(0, len(whole), len(whole) // 150):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            assert list(pm.open_result(path)) == expected
        except pm.InputError:
            n_refused += 1
    assert n_refused > 50


def test_other_files_are_named_for_what_they_are(tmp_path):
    path = tmp_path / "out.h5"
    with pytest.raises(pm.InputError, match="No such file"):
        pm.open_result(path)
    path.write_bytes(FIXTURE.read_bytes()[:-100])
    with pytest.raises(pm.InputError, match="cut short"):
        pm.open_result(path)
    path.write_bytes(FIXTURE.read_bytes())
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = 2
    with pytest.raises(pm.InputError, match="upgrade pmine"):
        pm.open_result(path)
    pm.convert([["a"]], path)
    with pytest.raises(pm.InputError, match="is a pmine store, not a pmine result"):
        pm.open_result(path)


def test_summaries():
    itemsets = pm.open_result(FIXTURE)
    assert itemsets.view(3).lines()[:4] == [
        "count  support  items",
        "    3   100.0%  {café}",
        "    2   66.67%  {2}",
        "    2   66.67%  {2, café}",
    ]
    assert "and 6 more" in itemsets.view(3).text() and "more" not in itemsets.view(9).text()
    assert itemsets_of([], []).view().summary("nothing") == "nothing"
    assert describe_result(itemsets).endswith(
        "length  itemsets\n     1         4\n     2         4\n     3         1"
    )


def test_control_characters_do_not_reach_the_terminal():
    itemsets, _ = awkward(input="\x1b[2J.txt")
    shown = itemsets.view(10**6).text() + describe_result(itemsets)
    assert "\\u001b[2J" in shown
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", shown)
