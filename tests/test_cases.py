"""Small inputs on which other miners have gone wrong."""

import math
import tracemalloc

import pytest

import parallel_mining as pm
from tests.naive import as_dict


def mined(baskets, **options):
    found = as_dict(pm.mine(list(map(list, baskets)), **options).to_arrow())
    return {"".join(sorted(itemset)): count for itemset, count in found.items()}


@pytest.mark.parametrize("support", [0.07, "0.07", "7%", "7e-2"])
def test_a_float_threshold_keeps_its_tie(support):
    assert mined(7 * ["ab"] + 93 * ["c"], min_support=support) == {"a": 7, "b": 7, "ab": 7, "c": 93}


def test_the_best_item_on_the_threshold():
    assert mined(["a", "a", "b", "c"], min_support=0.5) == {"a": 2}


def test_an_item_in_every_basket():
    assert mined(["ab", "ac", "a"], min_count=1) == {"a": 3, "b": 1, "c": 1, "ab": 1, "ac": 1}


def test_a_repeated_item_counts_once():
    assert mined(["aab", "a", "b"], min_count=1) == {"a": 2, "b": 2, "ab": 1}


def test_padding_is_no_item():
    baskets = [["a", "b"], ["a", math.nan], ["a", None], ["a", ""]]
    assert mined(baskets, min_count=1) == {"a": 4, "b": 1, "ab": 1}


def test_there_is_no_hidden_length_cap():
    assert len(mined(2 * ["abcdefghijkl"], min_count=2)) == 4095


def test_an_exploding_result_is_counted_but_not_listed():
    itemsets = pm.mine([range(40)], min_count=1)
    assert itemsets.n_itemsets == 2**40 - 1
    assert itemsets[range(0, 40, 2)] == 1
    with pytest.raises(pm.LimitError, match="--count-only"):
        itemsets.to_arrow()


def test_the_total_may_pass_64_bits():
    assert pm.mine(2 * [range(70)], min_count=2, count_only=True).n_itemsets == 2**70 - 1


def test_a_long_basket_with_a_length_cap():
    assert len(pm.mine(2 * [range(1500)], min_count=2, max_length=2).to_arrow()) == 1500 + math.comb(1500, 2)


def test_memory_follows_the_entries_not_rows_times_items():
    baskets = pm.load([item] for item in range(100_000))
    tracemalloc.start()
    assert len(pm.mine(baskets, min_count=1, threads=1)) == 100_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000_000


@pytest.mark.parametrize("name", ["unique.dat", "unique.csv"])
def test_baskets_of_one_rising_number_are_not_taken_for_a_table(tmp_path, name):
    (tmp_path / name).write_text("".join(f"{item}\n" for item in range(1000)))
    assert len(pm.mine(tmp_path / name, min_count=1)) == 1000


def test_nothing_is_frequent():
    table = pm.mine([["a"], ["b"]], min_count=2).to_arrow()
    assert (table.num_rows, table.column_names) == (0, ["items", "count", "support"])


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"min_support": 2}, "--min-count"),
        ({"min_support": 0}, "--min-count"),
        ({"min_support": math.nan}, "--min-support"),
        ({"min_support": "1e-999999999"}, "--min-support"),
        ({"min_count": 0.5}, "--min-support"),
        ({"min_count": 0}, "--min-count"),
        ({}, "--min-support"),
        ({"min_count": 1, "min_support": 1}, "one threshold"),
        ({"min_count": 1, "max_length": 0}, "--max-length"),
        ({"min_count": 1, "min_length": 3, "max_length": 2}, "--min-length"),
        ({"min_count": 1, "algorithm": "magic"}, "--algorithm"),
        ({"min_count": 1, "plan": "columns"}, "--plan"),
        ({"min_count": 1, "memory": "lots"}, "--memory"),
        ({"min_count": 1, "memory": 512}, "--memory"),
        ({"min_count": 1, "threads": 0}, "--threads"),
    ],
)
def test_a_bad_option_is_named(options, named):
    with pytest.raises(pm.InputError, match=named):
        pm.mine([["a"]], **options)
