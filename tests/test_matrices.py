"""One-hot matrices, narrow and wide, in every container."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import parallel_mining as pm
from parallel_mining.data.readers import lines, matrices
from tests.baskets import baskets_of, random_baskets
from tests.columns import PEOPLE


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


def test_a_header_longer_than_the_sample_is_no_basket(saved):
    header = ",".join(f"product {n}" for n in range(lines.SAMPLE_BYTES // 10))
    rows = ["0," * header.count(",") + flag for flag in "101"]
    path = saved("\n".join([header, *rows]))
    with pytest.raises(pm.InputError, match="looks like the header"):
        pm.load(path)
    assert list(map(len, baskets_of(pm.load(path, format="matrix")))) == [1, 0, 1]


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


def test_a_matrix_keeps_its_headings_as_labels(saved):
    headings = ["tea ", "tea", "red  mug", "red mug", 7.0, np.nan]
    frame = pd.DataFrame(np.eye(6, dtype=int), columns=headings)
    expected = [{"tea"}, {"tea"}, {"red  mug"}, {"red mug"}, {"7"}, set()]
    assert baskets_of(pm.load(frame)) == baskets_of(pm.load(frame > 0)) == expected
    assert baskets_of(pm.load(saved("a,a ,b\n1,0,0\n1,1,1\n"), format="matrix")) == [{"a"}, {"a", "b"}]
    assert baskets_of(pm.load(saved("1,0\n1,1\n"), format="matrix", header=False)) == [{"1"}, {"1", "2"}]
