import csv
import gzip
import io
import json
import logging
import os
import random

import h5py
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import parallel_mining as pm
from parallel_mining.data.readers import grouping, lines
from tests.baskets import baskets_of
from tests.commands import ROOT, error_of, pmine

CLEAN = "Order No,Item,Qty\n007,whole milk,1\nA2,café,2\n007,café,-1\n7,tea,3\n007,café,1\n"
BASKETS = [{"whole milk", "café"}, {"café"}, {"tea"}]
COLUMNS = {"id": "Order No", "item": "Item"}
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"Order No": str})


@pytest.fixture
def load(tmp_path):
    def load(content, name="orders.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return pm.load(tmp_path / name, **COLUMNS | options)

    return load


def ids_of(baskets):
    return baskets.ids_of(range(len(baskets))).to_pylist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.rstrip(),
        *(CLEAN.replace(",", separator) for separator in ("\t", ";", "|", " , ", ",\u00a0")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n  \n", ",\n", "\n,,\n")),
        *(title + CLEAN for title in ("\ufeff", "Sales, March\n\n", "Sales,,\nFrom:,May,2024\n", "sep=,\n")),
        CLEAN.replace("Order No,Item", " ORDER_NO ,item"),
        CLEAN.replace(",café", ', "café" '),
        CLEAN.replace(",3", ',"one\nbox"'),
        CLEAN.replace(",3", ',3" box'),
        CLEAN.replace("Qty", "Qty,"),
        CLEAN + CLEAN,
        CLEAN + CLEAN.replace("Order No,Item", "order_no,iTem"),
        (CLEAN + "NULL,jam,1\n").replace(",", "   ,  "),
        CLEAN + CLEAN.replace("Order No,Item,Qty", '\ufeff"ORDER NO","ITEM","QTY"'),
        CLEAN.replace("\n007,whole", '\n\ufeff"007",whole').replace(",café", ',\u00a0"café"'),
        *(
            CLEAN.replace("Qty\n", f"Qty\n{rule}\n").replace(",", " | ")
            for rule in ("---+---+--", ":-:|-|-:")
        ),
        *(
            f"{CLEAN}{word},jam,1\n{word},tea,1\n7,{word},1\n"
            for word in ("NULL", "\\N", "NA", "#N/A", "None")
        ),
        "".join(
            f'"{n}" ' * bool(n) + '"' + line.replace(",", '" "') + '"\n'
            for n, line in enumerate(CLEAN.splitlines())
        ),
        CLEAN + "8,,1\n,jam,1\n",
        gzip.compress(CLEAN.encode()),
    ],
)
def test_ordinary_variation_gives_the_clean_result(load, content):
    baskets = load(content)
    assert baskets_of(baskets) == BASKETS
    assert ids_of(baskets) == ["007", "A2", "7"]


def test_a_repeated_header_is_found_wherever_it_falls(load):
    for padding in range(70):
        content = CLEAN + "7,tea," + "1" * padding + "\n" + CLEAN.replace("Order", "ORDER")
        assert baskets_of(load(content)) == BASKETS


def test_every_container_gives_the_same(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    FRAME.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    FRAME.to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1, index=False)
    FRAME[:2].to_csv(tmp_path / "1.csv", index=False)
    FRAME[2:][["Item", "Order No"]].to_csv(tmp_path / "2.tsv", sep="\t", index=False)
    frames = [FRAME, FRAME.astype("category"), FRAME.set_index("Order No"), pa.table(FRAME)]
    frames += [pl.from_pandas(FRAME), pl.from_pandas(FRAME).lazy()]
    for source in [*tmp_path.glob("a.*"), [tmp_path / "1.csv", tmp_path / "2.tsv"], *frames]:
        baskets = pm.load(source, **COLUMNS)
        assert (baskets_of(baskets), ids_of(baskets)) == (BASKETS, ["007", "A2", "7"])


@pytest.mark.parametrize("seed", range(8))
def test_shuffled_lines_are_grouped_alike_in_any_memory(load, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(lines, "CHUNK_BYTES", chance.choice([300, 5000]))
    monkeypatch.setattr(lines, "SAMPLE_BYTES", 200)
    monkeypatch.setattr(grouping, "LARGEST_PART", chance.choice([2000, 10**9]))
    monkeypatch.setattr(grouping, "LINES_PER_STRETCH", 16)
    labels = ["x" + "".join(chance.choices('ab ,"\né', k=chance.randrange(6))) + "y" for _ in range(30)]
    rows = [(f"o{chance.randrange(300)}", chance.choice(labels)) for _ in range(1500)]
    expected, text = {}, io.StringIO()
    for order, item in rows:
        expected.setdefault(order, set()).add(item)
    csv.writer(text).writerows([COLUMNS.values(), *rows])
    baskets = load(text.getvalue(), format="long", memory="1M", threads=1 + seed % 3)
    assert list(zip(ids_of(baskets), baskets_of(baskets), strict=True)) == list(expected.items())


def test_an_id_of_several_columns(load):
    content = "Who,Day,Item\na,1,x\na,2,y\na,1,z\na1,,x\n"
    for columns in (["Who", "Day"], "who,day"):
        baskets = load(content, id=columns)
        assert (baskets_of(baskets), ids_of(baskets)) == ([{"x", "z"}, {"y"}], ["a | 1", "a | 2"])
    assert baskets_of(load("1 5\n1  7 \n2 5\n", "a.txt", id=1, item=2, header=False)) == [{"5", "7"}, {"5"}]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("qty > 1", ["A2", "7"]),
        (["Qty>=1", "Item!=café"], ["007", "7"]),
        ("Order No!~^A", ["007", "7"]),
        ("Order No=7", ["7"]),
        ("Qty=2.0", ["A2"]),
        ("Item='whole milk'", ["007"]),
        ("Item=x'; DROP TABLE t; --", []),
    ],
)
def test_where(load, where, expected):
    assert ids_of(load(CLEAN, where=where)) == expected
    assert ids_of(pm.load(pl.from_pandas(FRAME), **COLUMNS, where=where)) == expected


def test_where_on_dates_and_decimal_commas(load):
    content = "Order No;Item;Day;Price\n1;a;2024-03-31 18:00;1,5\n2;a;2024-04-01 09:00;0,25\n3;a;;\n"
    assert ids_of(load(content, where="Day<=2024-03-31")) == ["1"]
    assert ids_of(load(content, where="Price<1")) == ["2"]
    assert ids_of(load(content, where="Price=1.50")) == ids_of(load(content, where="Price=1,5")) == ["1"]
    assert ids_of(load(content.replace("1,5", "1.200,5"), where="Price<1.000")) == ["2"]


def test_words_for_a_missing_cell_are_reported_and_can_be_chosen(load, caplog):
    content = "Order No,Item,Who\nNA,a,NULL\n1,b,NULL\n2,-,x\n"
    assert ids_of(load(content, where="Who!=NULL")) == ["2"]
    assert "3 cells such as NA or NULL read as blank (see --blank)" in caplog.text
    assert ids_of(load(content, blank="")) == ["NA", "1", "2"]
    assert ids_of(load(content, blank="-,NULL")) == ["NA", "1"]


def test_label_shows_the_commonest_name_and_keeps_codes_apart(load):
    content = "Order No,Item,Name\n1,a,lost\n2,a,Mug\n3,A,Mug\n3,a,Mug\n3,b,\n3,c,Tea\n"
    assert baskets_of(load(content, label="Name"))[-1] == {"Mug (a)", "Mug (A)", "b", "Tea"}
    assert baskets_of(load(content, label="Name", fold_case=True))[-1] == {"Mug", "b", "Tea"}


def test_cells_of_several_items(load):
    content = 'Order No,Item\n1,"a, b"\n2,b\n3,"a,c"\n'
    assert baskets_of(load(content, split=",")) == [{"a", "b"}, {"b"}, {"a", "c"}]
    with pytest.raises(pm.InputError, match="--split"):
        load(content)
    as_python = "Order No;Item\n1;['a', 'b']\n2;[]\n"
    assert baskets_of(load(as_python, split="comma")) == [{"a", "b"}, set()]
    assert baskets_of(load(content, format="long"))[0] == {"a, b"}


LISTS = {
    "['nuts, salted', \"it's\"]": {"nuts, salted", "it's"},
    "['a' 'b c']": {"a", "b c"},
    "[1 2 3]": {"1", "2", "3"},
    "[1, 2]": {"1", "2"},
    "('a',)": {"a"},
    "frozenset({'a', 'b'})": {"a", "b"},
    'c("a", "b")': {"a", "b"},
    '["caf\\u00e9", null]': {"café"},
    "[np.str_('a'), 'b\\'s', nan]": {"a", "b's"},
    '{tea,"whole milk"}': {"tea", "whole milk"},
    "set()": set(),
    "character(0)": set(),
    "{milk,NULL}": {"milk"},
    "c(1, 2)": {"1", "2"},
    "[np.int64(1), np.int64(2)]": {"1", "2"},
    "[1. 2.]": {"1", "2"},
    "[new] tea's, jam (1l) [2]": {"[new] tea's", "jam (1l) [2]"},
    "tea": {"tea"},
}


def test_each_cell_is_split_by_how_it_is_written():
    frame = pd.DataFrame({"items": [*LISTS, None]})
    assert baskets_of(pm.load(frame, item="items", split="comma")) == list(LISTS.values())


def test_the_report_counts_what_was_skipped(load, caplog):
    with caplog.at_level(logging.INFO):
        load("Sales\n" + CLEAN + "8,,1\n,jam,1\n", where="Qty>0")
    assert caplog.messages[-1].endswith(
        "as order lines: 3 baskets of 3 items; skipped 1 row by --where, 1 row of title ('Sales'), "
        "1 row without an id, 1 row without an item"
    )


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN, {"item": "Product"}, "no column 'Product'; its columns are 'Order No', 'Item', 'Qty'"),
        (CLEAN, {"item": None}, "--id COLUMN --item COLUMN"),
        (CLEAN, {"id": None}, "--item needs --id"),
        (CLEAN, {"id": None, "item": None, "format": "long"}, "need --id and --item"),
        (CLEAN, {"id": "Item"}, "both name"),
        (CLEAN + "\n8,nuts, salted,1\n", {}, "line 8: .* has 4 cells"),
        (CLEAN + '8,"jam,1\n9,tea,1\n', {}, "line 7: a quote"),
        (CLEAN + '8,"jam,1\n9,"tea",1\n', {}, "line 7: a quote"),
        (CLEAN + "5.36365E+11,tea,1\n", {}, "spreadsheet has rounded"),
        (CLEAN.encode("cp1252"), {}, "line 3: .*--encoding"),
        (CLEAN, {"where": "Qty"}, "--where takes COLUMN"),
        (CLEAN, {"where": "Qty>0 and Item=tea"}, "one condition"),
        (CLEAN, {"where": "Item>3"}, "cannot compare 'whole milk'"),
        (CLEAN, {"where": "Qty>01/02/2024"}, "a date such as"),
        (CLEAN, {"where": "Item~("}, "pattern"),
        ("Order No,Item\n1,a\n,b\n2,a\n,c\n", {}, "merged cells"),
        ('[{"Order No": 1, "Item": "a"}]', {}, "one JSON document"),
        (FRAME.to_json(), {}, "one JSON document"),
        (FRAME.to_json(orient="split"), {}, "one JSON document"),
        ('{"Order No": 1, "Item": [{"sku": 2}]}\n' * 2, {}, "'Item' holds objects with the keys 'sku'"),
        ('{"Order No": 1, "Item": [["a"], ["b"]]}\n' * 2, {}, "'Item' holds lists of lists"),
        (CLEAN + "Item,Order No,Qty\ntea,8,1\n", {}, "line 7: the header comes again in another order"),
        ("Order No;Item;Qty\n1;a;1.200\n", {"where": "Qty>5"}, "'1.200'.*--decimal comma"),
        ("", {}, "is empty"),
        ('{"Order No": 1, "Item": "a"}\n\n{"Order No": 1,\n', {}, "line 3: JSON Lines"),
        (b"PAR1\x15 and no more", {}, "damaged"),
        (b"PK\x03\x04 and no more", {}, "workbook"),
    ],
)
def test_bad_order_lines_are_refused_with_their_cause(load, content, options, message):
    with pytest.raises(pm.InputError, match=message):
        load(content, **options)


def test_json_keeps_dates_as_written_and_takes_mixed_ids(load):
    for ids in (["2024-03-01", "2024-03-02T10:00:00"], [1, "C2"]):
        content = "".join(json.dumps({"Order No": order, "Item": "a"}) + "\n" for order in ids)
        assert ids_of(load(content, "a.jsonl")) == list(map(str, ids))


@pytest.mark.parametrize("written", [["3;2;1", "2;1"], ["3 2 1", "2 1"], ["3,2,1", "2,1"]])
def test_text_pasted_into_one_column_of_a_workbook(tmp_path, written):
    pd.Series(written).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    assert baskets_of(pm.load(tmp_path / "a.xlsx")) == [{"1", "2", "3"}, {"1", "2"}]


def test_a_workbook_of_several_sheets(tmp_path):
    book = openpyxl.Workbook()
    for name in ("May", "June"):
        sheet = book.create_sheet(name)
        sheet.append(list(COLUMNS.values()))
        sheet.append([536365, name])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(pm.InputError, match=r"'May', 'June'.*--sheet"):
        pm.load(tmp_path / "a.xlsx", **COLUMNS)
    baskets = pm.load(tmp_path / "a.xlsx", **COLUMNS, sheet="june")
    assert (baskets_of(baskets), ids_of(baskets)) == ([{"June"}], ["536365"])


def test_a_store_keeps_ids_and_notices_their_damage(tmp_path):
    frame = pd.DataFrame({"Order No": range(10**6, 10**6 + 40_000), "Item": "a"})
    store = pm.convert(frame, tmp_path / "a.h5", **COLUMNS)
    assert store.ids_of([39_999, 0, 16_384, 0]).to_pylist() == ["1039999", "1000000", "1016384", "1000000"]
    shards = pm.convert(tmp_path / "a.h5", tmp_path / "shards.h5", shards=3)
    assert shards.ids_of([39_999]).to_pylist() == ["1039999"]
    plain = pm.convert([["a"]], tmp_path / "b.h5")
    assert plain.ids_of([0]).to_pylist() == [0] and store.ids_of([]).to_pylist() == []
    joined = pm.convert([tmp_path / "b.h5", tmp_path / "a.h5"], tmp_path / "c.h5")
    assert joined.ids_of([0, 1, 40_000]).to_pylist() == ["?", "1000000", "1039999"]
    with pytest.raises(pm.InputError, match="--where does not apply"):
        pm.load(tmp_path / "a.h5", where="Qty>0")
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file["basket_ids/label_bytes"][:16_384] = 0
    with pytest.raises(pm.InputError, match="damaged"):
        store.ids_of([0])


def test_the_command_reads_standard_input_and_refuses_once(tmp_path):
    done = pmine("-", "--id", "Order No", "--item", "Item", "--min-count", 2, "-o", "-", input=CLEAN)
    assert done.stdout == "café (2)\n"
    (tmp_path / "a.csv").write_text(CLEAN)
    assert "--id COLUMN" in error_of(tmp_path / "a.csv", "--min-count", 1, ranks=2)
    twice = pmine(
        "rules",
        *[tmp_path / "a.csv"] * 2,
        "--id",
        "orderno",
        "--item",
        "item",
        "--min-count",
        1,
        "--min-confidence",
        1,
    )
    assert "and 1 more as order lines: 3 baskets" in twice.stderr


@pytest.mark.parametrize(
    ("words", "report", "n_itemsets"),
    [
        ("BreadBasket_DMS.csv --id Transaction --item Item --min-count 10", "9,531 baskets of 95", 537),
        (
            "online_retail.csv.gz --id InvoiceNo --item StockCode --min-support 1%",
            "25,900 baskets of 4,070",
            1087,
        ),
        ("titanic.raw.csv --format table --min-count 12", "2,201 baskets", 107),
        ("supermarket.arff --min-count 694", "4,627 baskets", 44 + 380 + 910 + 633 + 105 + 1),
    ],
)
def test_public_files(public_data, words, report, n_itemsets):
    done = pmine(*words.split(), "--count-only", ranks=2, cwd=public_data / "files")
    assert int(done.stdout) == n_itemsets and done.stderr.count(f": {report}") == 1


def test_online_retail_by_other_columns(public_data):
    path = public_data / "files/online_retail.csv.gz"
    folded = pm.load(path, id="InvoiceNo", item="StockCode", fold_case=True)
    assert folded.catalogue.n_items == 3958
    assert len(pm.load(path, id="InvoiceNo", item="Description")) == 24_446
    assert len(pm.load(path, id="InvoiceNo", item="StockCode", where="InvoiceNo~^C")) == 3836


def test_the_command_does_not_wait_for_pandas():
    profiled = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    imports = pmine(
        "info", ROOT / "examples/orders.csv", "--id", "Invoice", "--item", "Code", env=profiled
    ).stderr
    assert "pyarrow.compute" in imports
    assert "pandas.core" not in imports
