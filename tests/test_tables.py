"""Tables: their headers, their typed columns and the items made of them."""

import json
import random

import h5py
import pandas as pd
import pyarrow as pa
import pytest

import parallel_mining as pm
from parallel_mining.data.readers import delimited, lines
from tests.baskets import baskets_of
from tests.columns import PEOPLE, columns_of
from tests.commands import ROOT


@pytest.mark.parametrize(
    "content",
    [PEOPLE, "People,,,\n,,,\n" + PEOPLE + ",,,\n", PEOPLE.replace(",", "; ").replace("2.5", "2,5")],
)
def test_a_table_as_typed_columns(saved, content):
    assert columns_of(saved(content), ignore="name").to_pydict() == {
        "Age": [30.0, None, 2.5],
        "Zip": ["007", "120", "120"],
        "Pet": ["cat", None, None],
    }


def test_a_column_is_typed_by_all_its_rows(saved, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 64)
    path = saved("a,b\n" + "".join(f"{n},{n}\n" for n in range(99)) + "NA,many\nTotal,4851\n")
    with pytest.raises(pm.InputError, match=r"'b' holds mostly numbers, but also 'many'.*--nominal"):
        columns_of(path)
    table = columns_of(path, nominal="b")
    assert table["a"].to_pylist()[-2:] == [98.0, None] and table["b"].to_pylist()[-2:] == ["98", "many"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("1,200|0.5|\u22123", [1200, 0.5, -3]),
        ("1.200|0,5|1.200,5", [1200, 0.5, 1200.5]),
        ("1\u00a0200|7|#DIV/0!", [1200, 7, None]),
        ("1,200|3,400|7", ["1,200", "3,400", "7"]),
    ],
)
def test_numbers_as_spreadsheets_write_them(saved, written, expected):
    path = saved("amount\n" + written.replace("|", "\n"))
    assert columns_of(path, sep="semicolon")["amount"].to_pylist() == expected


def test_a_column_has_one_decimal_mark_throughout(saved, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 16)
    monkeypatch.setattr(delimited, "BATCH_BYTES", 1)
    thousands = "a;1.200\n" * 9
    assert set(columns_of(saved("k;n\na;0,5\n" + thousands))["n"].to_pylist()) == {0.5, 1200}
    assert set(columns_of(saved("k;n\n" + thousands + "a;0.5\n"))["n"].to_pylist()) == {0.5, 1.2}
    for rows in (thousands, thousands + "a;0,5\n"):
        with pytest.raises(pm.InputError, match=r"'n' holds '1.200'.*--decimal"):
            columns_of(saved("k;n\n" + rows))
        assert columns_of(saved("k;n\n" + rows), decimal="comma")["n"][0].as_py() == 1200


def test_signs_are_values_but_rules_and_totals_are_not(saved, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 64)
    content = "a,b\n---,---\n-,-\n--,-\n+,totally\nNA,+\nTotal,3\n" + '"",""\n' * 99
    assert columns_of(saved(content)).to_pydict() == {
        "a": ["-", "--", "+", None],
        "b": ["-", "-", "totally", "+"],
    }


def test_odd_first_rows_are_read_as_they_are(saved):
    assert columns_of(saved('"Orders","March"\n"id","item","q"\n1,a,2\n2,b,3\n3,b,3\n')).column_names == [
        "id",
        "item",
        "q",
    ]
    assert columns_of(saved("who,age\nAl,n/a\nBo,31\nCy,40\nDi,22\n"))["age"].to_pylist() == [
        None,
        31,
        40,
        22,
    ]


def test_a_title_as_wide_as_the_header_is_asked_about(saved):
    for rows in ("Ada,1\nBo,2\nCy,3\n", "Ada,cat\nBo,cat\nAda,dog\n"):
        path = saved("Sales report,March 2024\nName,Has\n" + rows)
        with pytest.raises(pm.InputError, match=r"line 2: 'Name', 'Has' .*--skip 1"):
            columns_of(path)
        assert columns_of(path, skip=1).column_names == ["Name", "Has"]


def test_a_header_is_told_from_data_or_asked_about(saved):
    assert columns_of(saved("39, a\n50, b\n38, a\n")).column_names == ["1", "2"]
    with pytest.raises(pm.InputError, match=r"line 1: .*--header or --no-header"):
        columns_of(saved("2023,2024\n5,6\n"))
    assert columns_of(saved("2023,2024\n5,6\n"), header=True).to_pydict() == {"2023": [5], "2024": [6]}


def test_a_table_becomes_items_and_a_store_knows_their_columns(saved, tmp_path):
    store = pm.convert(saved(PEOPLE), tmp_path / "a.h5", format="table", id="Name")
    assert baskets_of(store) == [{"Age=30", "Zip=007", "Pet=cat"}, {"Zip=120"}, {"Age=2.5", "Zip=120"}]
    assert store.ids_of([2]).to_pylist() == ["Cy"]
    with h5py.File(tmp_path / "a.h5") as file:
        columns = [store.columns[column] for column in file["item_columns"]]
    assert columns == [label.split("=")[0] for label in store.catalogue.labels]
    assert baskets_of(pm.load(saved(PEOPLE), columns="pet,zip", where="Age<10")) == [{"Zip=120"}]


def test_a_version_1_store_of_a_table_opens_whole():
    store = pm.load(ROOT / "tests/fixtures/store-v1-table.h5")
    assert baskets_of(store) == [{"Pet=cat", "Town=Köln"}, {"Town=Köln"}]
    assert (store.ids_of([0, 1]).to_pylist(), store.columns) == (["Ada", "Bo"], ("Pet", "Town"))


def test_what_pandas_adds_to_a_table(saved):
    frame = pd.DataFrame({"size": pd.cut([1, 9], [0, 5, 10])})
    for source in (frame, saved(frame.to_csv())):
        assert baskets_of(pm.load(source, format="table")) == [{"size=(0, 5]"}, {"size=(5, 10]"}]


def test_numbers_fall_into_ranges_of_equal_frequency():
    frame = pd.DataFrame({"n": [*range(1, 9), None], "rare": [0] * 6 + [1, 2, 3]})
    catalogue = pm.load(frame, format="table", bins=2).catalogue
    counts = dict(zip(catalogue.labels, catalogue.item_counts.tolist(), strict=True))
    assert counts == {"n=[1,5)": 4, "n=[5,8]": 4, "rare=[0,1)": 6, "rare=[1,3]": 3}
    assert pm.load(frame, format="table", bins=0).catalogue.n_items == 12


@pytest.mark.parametrize("seed", range(8))
def test_a_wide_table_is_parsed_like_a_narrow_one(saved, monkeypatch, seed):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 40)
    monkeypatch.setattr(lines, "BYTES_OF_COLUMN", 30)
    choice = random.Random(seed).choice
    written = ["", "", "a", "NA", ' "b,c" ', '"d\n\ne"', '5" nail', '"say ""f"","', '""', "é"]
    rows = [
        ",".join(choice(written) for _ in range(4)) + choice(["\n", "\n\n", "\n,,,\n"]) for _ in range(40)
    ]
    path = saved("w,x,y,z\n" + "".join(rows))
    narrow = columns_of(path, header=True, sep="comma", ignore="x")
    monkeypatch.setattr(delimited, "MOST_NARROW", 1)
    assert columns_of(path, header=True, sep="comma", ignore="x").to_pydict() == narrow.to_pydict()
    with pytest.raises(pm.InputError, match="line 22: '1,2' has 2 cells"):
        columns_of(saved("w,x,y\n" + "1,2,3\n" * 20 + "1,2\n1,2,3,4\n"))


def test_long_numbers_in_json_lines_stay_apart(saved):
    codes = [2**64 - 2, 2**64 - 3]
    lines = saved("".join(json.dumps({"id": code, "item": [code]}) + "\n" for code in codes), "lines.jsonl")
    assert baskets_of(pm.load(lines, id="id", item="item")) == [{str(code)} for code in codes]
    assert baskets_of(pm.load(saved(f"{codes}\n", "arrays.jsonl"))) == [set(map(str, codes))]


def test_public_tables(public_data):
    adult = columns_of(public_data / "files/adult.data")
    assert adult.shape == (32_561, 15) and adult["1"][0].as_py() == 39 and adult["2"].null_count == 1836
    assert columns_of(public_data / "files/diabetes.arff").schema.types[:8] == [pa.float64()] * 8
