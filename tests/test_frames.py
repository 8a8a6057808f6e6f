"""Frames and arrays as pandas, Polars, Arrow and NumPy hold them."""

import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mlxtend.frequent_patterns import apriori, association_rules
from mlxtend.preprocessing import TransactionEncoder

import parallel_mining as pm
from tests.baskets import baskets_of, random_baskets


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


def test_a_frame_in_many_small_chunks():
    names = [f"item {n}" for n in range(300)]
    for kind in (pa.string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())):
        chunks = [pa.table({"order": [1], "item": pa.array([name], kind)}) for name in names]
        assert baskets_of(pm.load(pa.concat_tables(chunks), id="order", item="item")) == [set(names)]


def test_a_type_that_arrow_lacks_is_refused():
    lines = pl.DataFrame({"order": pl.Series([1], dtype=pl.Int128), "item": ["tea"]})
    with pytest.raises(pm.InputError, match="cast it to text"):
        pm.load(lines, id="order", item="item")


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
