import json
import random
import re
import uuid

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mlxtend.frequent_patterns import apriori, association_rules
from mlxtend.preprocessing import TransactionEncoder
from scipy import sparse

import parallel_mining as pm
from parallel_mining.cluster.job import Job
from parallel_mining.data.readers import arff, delimited, lines, matrices
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.readers.tables import read_table
from tests.baskets import baskets_of, random_baskets
from tests.commands import ROOT

BLANKS = " \t"
PEOPLE = "Name,Age,Zip,Pet\nAda,30,007,cat\nBo,?,120,\nCy,2.5,120,?\n"
ARFF = """% A comment
@RELATION 'the weather'
@attribute 'the sky' {sunny, 'wet, cold', "it's odd", unused} % another
@ATTRIBUTE heat REAL
@attribute note string

@data
"""
DENSE = "sunny, 0, 'a \\'b\\''\n% between\n'wet, cold',?,?\n\"it's odd\",1.5,50%\n"
SPARSE = "{2 'a \\'b\\''}\n{0 'wet, cold', 1 ?,2 ?}\n{ 0 \"it's odd\", 1 1.5, 2 50% }\n"


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="table.csv"):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return saved


def columns_of(source, **options):
    return read_table(source, ReaderOptions(**options), Job.start()).to_arrow()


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
    content = "a,b\n---,---\n--,-\n+,totally\nNA,+\nTotal,3\n" + '"",""\n' * 99
    assert columns_of(saved(content)).to_pydict() == {"a": ["--", "+", None], "b": ["-", "totally", "+"]}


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


@pytest.mark.parametrize("rows", [DENSE, SPARSE, DENSE.replace(",1.5,", "\t1.5 \t")])
def test_arff(saved, rows):
    table = columns_of(saved(ARFF + rows))
    assert table.to_pydict() == {
        "the sky": ["sunny", "wet, cold", "it's odd"],
        "heat": [0, None, 1.5],
        "note": ["a 'b'", None, "50%"],
    }
    assert table["the sky"].chunk(0).dictionary.to_pylist() == ["sunny", "wet, cold", "it's odd", "unused"]
    assert baskets_of(pm.load(saved(ARFF + rows)))[1] == {"the sky=wet, cold"}


def test_arff_keeps_dashes_and_inner_apostrophes(saved):
    values = "{---,+,rock 'n' roll}"
    content = f"@relation r\n@attribute a {values}\n@attribute b {values}\n@data\n---,---\n+, rock 'n' roll\n"
    assert columns_of(saved(content)).to_pydict() == {"a": ["---", "+"], "b": ["---", "rock 'n' roll"]}


@pytest.mark.parametrize("seed", range(10))
def test_arff_however_its_rows_are_spelled(saved, monkeypatch, seed):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 50)
    monkeypatch.setattr(arff, "CHUNK_BYTES", 20)
    choice = random.Random(seed).choice
    values = ["plain", "a, b", "it's", '5" nail', "{1}", "% off", "x\\y", "tab\tbed", "é}"]
    rows = [[choice(values[: choice([2, 9])]) for _ in range(4)] for _ in range(40)]

    def spelled(value):
        quote = choice(["'", '"', ""] if value == "plain" else "'\"")
        return quote + re.sub(rf"([{quote}\\])", r"\\\1", value).replace("\t", "\\t") + quote

    def dense(row):
        return choice([",", " , ", "\t", ",\t", " \t "]).join(map(spelled, row))

    def sparse(row):
        given = [
            f"{index}{choice(BLANKS)}{spelled(value)}" for index, value in enumerate(row) if value != "plain"
        ]
        return "{" + choice([",", " ,\t", "\t,"]).join(given) + choice(["}", " }"])

    header = "".join(f"@attribute c{n}\t{{{','.join(map(spelled, values))}}}\n" for n in range(4))
    body = "".join(choice([dense, sparse])(row) + choice(["\n", "\t\n\n", " % it's {\n"]) for row in rows)
    table = columns_of(saved(f"@relation r\n{header}@data\n{body}"))
    assert [list(row.values()) for row in table.to_pylist()] == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "foggy,1,a\n", "'foggy' is not declared"),
        (ARFF + "sunny,hot,a\n", "'hot' is not a number"),
        (ARFF + "sunny,1,a\nsunny,1\n", "line 9: .* 2 cells"),
        (ARFF + "{3 a}\n", "line 8: a sparse row"),
        (ARFF + "{1 2}\n{1 2\n", "line 9: a sparse row"),
        (ARFF + "{1}\n", "a sparse row"),
        (ARFF + "{1 2,,}\n", "a sparse row"),
        (ARFF + "{" + "9" * 30 + " a}\n", "a sparse row"),
        (ARFF + 'sunny\t1\t"a\n', "line 8: a quote opens"),
        (ARFF + "{1 2}, {5}\n", "no weights"),
        (ARFF + "sunny,1,a, {.5}\n", "no weights"),
        (ARFF + "sunny,1,a,{2}\n", "no weights"),
        (ARFF.replace("REAL", "relational"), "line 4: .*'relational'"),
    ],
)
def test_bad_arff_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(pm.InputError, match=message):
        pm.load(saved(content))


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


@pytest.mark.parametrize(
    "content", ["T,a,b\n1,3,0\n2,0,0\n3,1,1\n", "T;a;b\n1;TRUE;false\n2;no;\n;;\n3;x;Yes\n"]
)
def test_a_matrix_as_text(saved, content):
    assert baskets_of(pm.load(saved(content), format="matrix", id="T")) == [{"a"}, set(), {"a", "b"}]


@pytest.mark.parametrize(
    ("first_row", "decimal"), [("0,5;1.5", None), ("1,200;1", None), ("1,200;1.000,5", "comma")]
)
def test_a_matrix_takes_either_decimal_mark(saved, first_row, decimal):
    baskets = pm.load(saved(f"a;b\n{first_row}\n0,0;0\n0;1\n"), format="matrix", decimal=decimal)
    assert baskets_of(baskets) == [{"a", "b"}, set(), {"b"}]


def test_a_wide_matrix_in_json_lines(saved, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 2000)
    monkeypatch.setattr(lines, "BYTES_OF_COLUMN", 50)
    is_held = np.random.default_rng(0).random((30, 100)) < 0.1
    path = saved(pd.DataFrame(is_held).to_json(orient="records", lines=True), "wide.jsonl")
    expected = [set(map(str, np.flatnonzero(row))) for row in is_held]
    assert baskets_of(pm.load(path, format="matrix")) == expected


def test_chunks_of_a_frame_may_be_empty_or_have_categories_of_their_own():
    parts = [pm.mine([[f"{letter}{n}"] for n in range(100)], min_count=1).to_arrow() for letter in "ab"]
    assert len(set(map(frozenset, baskets_of(pm.load(pa.concat_tables(parts), item="items"))))) == 200
    part = pa.table({"id": [1, 1, 2], "item": ["a", "b", "a"]})
    table = pa.concat_tables([part, part.slice(0, 0), part]).append_column("n", pa.array([1] * 6))
    assert baskets_of(pm.load(table, id="id", item="item", where="n>0")) == [{"a", "b"}, {"a"}]


def test_periods_in_arrow_are_only_ids(tmp_path):
    frame = pd.DataFrame(
        {"month": pd.PeriodIndex(["2020-01", "2020-01", "2020-02"], freq="M"), "item": [*"abc"]}
    )
    frame.to_parquet(path := tmp_path / "months.parquet")
    for source in (path, pa.table(frame)):
        assert baskets_of(pm.load(source, id="month", item="item")) == [{"a", "b"}, {"c"}]
        with pytest.raises(pm.InputError, match="'month' holds pandas' periods"):
            pm.load(source, format="table")


def test_a_wide_matrix_of_many_types(saved, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 2000)
    monkeypatch.setattr(matrices, "CELLS_AT_ONCE", 200)
    is_held = np.random.default_rng(0).random((30, 300)) < 0.1
    expected = [set(map(str, np.flatnonzero(row))) for row in is_held]
    frame = pd.DataFrame(is_held * 1).astype(
        {n: (int, bool, str, "category")[n // 10 % 4] for n in range(300)}
    )
    path = saved(frame.to_csv(index=False))
    assert baskets_of(pm.load(frame, format="matrix")) == expected
    assert baskets_of(pm.load(path, format="matrix", header=True)) == expected
    frame.loc[17, 223] = "maybe"
    with pytest.raises(pm.InputError, match="'223' holds 'maybe'"):
        pm.load(frame, format="matrix")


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


def test_a_header_longer_than_the_sample_is_no_basket(saved):
    header = ",".join(f"product {n}" for n in range(lines.SAMPLE_BYTES // 10))
    rows = ["0," * header.count(",") + flag for flag in "101"]
    path = saved("\n".join([header, *rows]))
    with pytest.raises(pm.InputError, match="looks like the header"):
        pm.load(path)
    assert list(map(len, baskets_of(pm.load(path, format="matrix")))) == [1, 0, 1]


def test_a_frame_in_many_small_chunks():
    names = [f"item {n}" for n in range(300)]
    for kind in (pa.string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())):
        chunks = [pa.table({"order": [1], "item": pa.array([name], kind)}) for name in names]
        assert baskets_of(pm.load(pa.concat_tables(chunks), id="order", item="item")) == [set(names)]


def test_the_margins_of_a_pivot_table_are_no_items(saved):
    path = saved(pd.crosstab(pd.Series([1, 1, 2], name="T"), pd.Series(list("aba")), margins=True).to_csv())
    with pytest.raises(pm.InputError, match=r"'All' adds up the others.*--ignore"):
        pm.load(path, format="matrix", id="T")
    assert baskets_of(pm.load(path, format="matrix", id="T", ignore="All")) == [{"a", "b"}, {"a"}]


def test_what_is_no_matrix_is_refused(saved):
    with pytest.raises(pm.InputError, match="if -1 means true"):
        pm.load(saved("a,b\n-1,0\n0,-1\n"), format="matrix")
    with pytest.raises(pm.InputError, match=r"'Name' holds 'Ada'.*--format table"):
        pm.load(saved(PEOPLE), format="matrix")
    with pytest.raises(pm.InputError, match=r"'T' has another number.*--id"):
        pm.load(saved("T,a\n" + "".join(f"{n},1\n" for n in range(9))), format="matrix")
    for frame in ({"order": [1, 1, 2], "item": [5, 6, 5]}, {"order": ["a", "b"], "item": ["x", "y"]}):
        with pytest.raises(pm.InputError, match="--id COLUMN --item COLUMN"):
            pm.load(pd.DataFrame(frame))


def test_matrices_and_lists_in_every_container(tmp_path, saved):
    baskets = [{label[1:] for label in basket} for basket in random_baskets(0, 200, n_items=9)]
    lists = list(map(sorted, baskets))
    matrix = np.array([[str(item) in basket for item in range(9)] for basket in baskets])
    frame = pd.DataFrame(matrix)
    pl.DataFrame({"shop": 1, "items": lists}).write_parquet(tmp_path / "lists.parquet")
    frame.rename(columns=str).to_parquet(tmp_path / "matrix.parquet")
    sources = [
        *(matrix, matrix * 1.0, sparse.coo_array(matrix * 3), sparse.csc_matrix(matrix)),
        *(frame, frame * 1, frame.astype(pd.SparseDtype(bool)), frame.astype("boolean")),
        *(pd.Series(lists), pd.DataFrame({"items": lists}), pl.Series(lists), pa.array(lists)),
        *tmp_path.glob("*.parquet"),
        saved("".join(json.dumps(row) + "\n" for row in lists), "arrays.jsonl"),
        saved("".join(json.dumps({"n": 1, "items": row}) + "\n" for row in lists), "objects.txt"),
    ]
    for source in sources:
        assert baskets_of(pm.load(source)) == baskets
    assert baskets_of(pm.load(pd.DataFrame([["a", "b"], ["a", None]]))) == [{"a", "b"}, {"a"}]
    assert baskets_of(pm.load(pd.DataFrame([[1, 2], [7, None]]), format="basket")) == [{"1", "2"}, {"7"}]


def test_long_numbers_in_json_lines_stay_apart(saved):
    codes = [2**64 - 2, 2**64 - 3]
    lines = saved("".join(json.dumps({"id": code, "item": [code]}) + "\n" for code in codes), "lines.jsonl")
    assert baskets_of(pm.load(lines, id="id", item="item")) == [{str(code)} for code in codes]
    assert baskets_of(pm.load(saved(f"{codes}\n", "arrays.jsonl"))) == [set(map(str, codes))]


def test_a_type_that_arrow_lacks_is_refused():
    lines = pl.DataFrame({"order": pl.Series([1], dtype=pl.Int128), "item": ["tea"]})
    with pytest.raises(pm.InputError, match="cast it to text"):
        pm.load(lines, id="order", item="item")


def test_a_matrix_keeps_its_headings_as_labels(saved):
    headings = ["tea ", "tea", "red  mug", "red mug", 7.0, np.nan]
    frame = pd.DataFrame(np.eye(6, dtype=int), columns=headings)
    expected = [{"tea"}, {"tea"}, {"red  mug"}, {"red mug"}, {"7"}, set()]
    assert baskets_of(pm.load(frame)) == baskets_of(pm.load(frame > 0)) == expected
    assert baskets_of(pm.load(saved("a,a ,b\n1,0,0\n1,1,1\n"), format="matrix")) == [{"a"}, {"a", "b"}]
    assert baskets_of(pm.load(saved("1,0\n1,1\n"), format="matrix", header=False)) == [{"1"}, {"1", "2"}]


def test_baskets_as_pandas_and_numpy_hold_them(tmp_path):
    orders = [uuid.UUID(int=n) for n in (200, 200, 201)]
    lines = pd.DataFrame({"order": orders, "item": ["1", "2", "1"]})
    pq.write_table(pa.table({"order": orders, "item": [1, 2, 1]}), tmp_path / "lines.parquet")
    texts, long = pd.Series(["1, 2", None, "1"]), {"id": "order", "item": "item"}
    for source, options in [
        (lines.groupby("order").item.unique().reset_index(), {}),
        (lines.astype({"item": "category"}).groupby("order").item.unique().reset_index(), {}),
        (texts.str.split(","), {}),
        (texts, {"split": ","}),
        (lines, long),
        (tmp_path / "lines.parquet", long),
        (lines.set_index("order").item, long),
        (lines.set_index(["order", "item"]), long),
        (np.ma.masked_equal([[1, 2], [1, -1]], -1), {"format": "basket"}),
    ]:
        assert baskets_of(pm.load(source, **options)) == [{"1", "2"}, {"1"}]
    assert pm.load(lines, **long).ids_of([1]).to_pylist() == [str(orders[2])]


@pytest.mark.parametrize(
    ("cells", "message"),
    [([["a"], "b"], "also holds 'b'"), (["b", ["a"]], "also holds 'b'"), ([["a", ["b"]]], "neither a label")],
)
def test_a_column_of_more_than_lists_is_refused(cells, message):
    with pytest.raises(pm.InputError, match=message):
        pm.load(pd.DataFrame({"items": cells}))


@pytest.mark.filterwarnings("ignore:invalid value")
def test_mlxtend_takes_our_frame_for_its_own():
    baskets = [basket | {"bag"} for basket in random_baskets(1, 200, n_items=6, longest=5)]
    encoder = TransactionEncoder()
    one_hot = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
    ours, theirs = pm.mine(one_hot, 0.05).to_mlxtend(), apriori(one_hot, 0.05, use_colnames=True)
    assert ours.dtypes.equals(theirs.dtypes)
    assert dict(zip(ours.itemsets, ours.support, strict=True)) == dict(
        zip(theirs.itemsets, theirs.support, strict=True)
    )
    rules = pm.mine(one_hot, 0.05).rules(min_confidence=0.4321).to_mlxtend()
    expected = association_rules(ours, min_threshold=0.4321)
    assert len(rules) == len(expected) > 100

    def in_order(frame):
        keys = [
            (sorted(left), sorted(right))
            for left, right in zip(frame.antecedents, frame.consequents, strict=True)
        ]
        return frame.iloc[sorted(range(len(frame)), key=keys.__getitem__)].reset_index(drop=True)

    pd.testing.assert_frame_equal(in_order(rules), in_order(expected))


def test_public_tables(public_data):
    adult = columns_of(public_data / "files/adult.data")
    assert adult.shape == (32_561, 15) and adult["1"][0].as_py() == 39 and adult["2"].null_count == 1836
    assert columns_of(public_data / "files/diabetes.arff").schema.types[:8] == [pa.float64()] * 8
