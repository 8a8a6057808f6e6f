"""--include, --exclude, and thresholds without guessing: --top-k and pmine info."""

import pytest

import parallel_mining as pm
from parallel_mining.cluster.job import Job
from parallel_mining.counting.growth import growth_of
from parallel_mining.miners.algorithms import ALGORITHMS
from tests.commands import pmine
from tests.naive import frequent_itemsets, random_case
from tests.questions import check_question
from tests.test_cases import mined


@pytest.mark.parametrize(
    "options", [{"plan": "search"}, *({"algorithm": name} for name in ALGORITHMS)], ids=str
)
def test_constraints_agree_with_brute_force(options, monkeypatch):
    for seed in range(40):
        check_question(seed, "all", options, monkeypatch)


def test_top_k_agrees_with_brute_force(monkeypatch):
    for seed in range(40):
        check_question(seed, "all", {}, monkeypatch, top_k=[1, 7, 300][seed % 3])


def test_top_k_keeps_ties_and_records_its_threshold():
    assert mined(["ab", "ab", "a", "c"], top_k=2) == {"a": 3, "b": 2, "ab": 2}
    assert pm.mine(2 * [range(70)] + [[0]], top_k=5).min_count == 2


@pytest.mark.parametrize("seed", range(12))
def test_growth_agrees_with_brute_force(seed, monkeypatch):
    monkeypatch.setattr("parallel_mining.counting.growth.MOST_PAIRED_ITEMS", 30)
    baskets, _ = random_case(seed)
    steps = growth_of(Job.start(), pm.load(baskets))
    assert steps[-1].min_count == 1
    for _, min_count, n_items, n_pairs in steps:
        assert n_items == len(frequent_itemsets(baskets, min_count, 1, 1))
        assert n_pairs == (len(frequent_itemsets(baskets, min_count, 2, 2)) if n_items <= 30 else None)


def test_info_shows_the_growth():
    lines = pmine("info", "/dev/stdin", input="a b\na b\na c\nd e\n").stdout.splitlines()
    assert [line.split() for line in lines[-2:]] == [["50%", "2", "2", "1"], ["20%", "1", "5", "3"]]


def test_an_included_item_cuts_a_search_too_large_to_finish():
    dense = [[item for item in range(60) if item != missing] for missing in range(60)]
    itemsets = pm.mine([*dense, ["x", 1, 2]], min_count=1, include="x", exclude=2)
    assert {frozenset(itemset.items) for itemset in itemsets} == {frozenset("x"), frozenset("x1")}
    assert (itemsets.parameters["include"], itemsets.parameters["exclude"]) == (["x"], ["2"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": "tea", "exclude": ["whole milk", " tea"]}, "both name 'tea'"),
        ({"include": ["tea", "whole milk"], "max_length": 1}, "--max-length 1"),
        ({"include": "Whole Milc"}, "--include: there is no item 'Whole Milc'; did you mean 'whole milk'"),
        ({"exclude": "milk"}, "--exclude: .* 'whole milk'"),
        ({"exclude": "\udcff"}, "no item"),
        ({"top_k": 3}, "one threshold"),
    ],
)
def test_a_bad_constraint_is_named(options, message):
    with pytest.raises(pm.InputError, match=message):
        pm.mine([["whole milk", "tea"]], min_count=1, **options)


def test_plain_rules_of_many_included_items_need_only_the_nearest_subsets():
    baskets = [range(33), range(33), range(1, 33), range(32)]
    rules = pm.mine(baskets, min_count=2, include=range(32)).rules(0, max_consequent=1)
    assert len(rules) == 32 + 33
    assert rules[range(1, 32), 0].confidence == 3 / 4
    assert rules[range(32), 32].confidence == 2 / 3


def test_stats_name_an_algorithm_when_the_included_items_fill_the_length():
    itemsets = pm.mine([["a", "b"], ["a"]], min_count=1, include="a", max_length=1)
    assert (itemsets["a"], len(itemsets), itemsets.stats["algorithm"]) == (2, 1, "dci")


def test_longer_consequents_among_many_included_items():
    baskets = [range(16), range(16), range(1, 16), range(2, 16)]
    rules = pm.mine(baskets, min_count=2, include=range(16)).rules(0, max_consequent=2)
    assert len(rules) == 16 + 16 * 15 // 2
    assert rules[range(2, 16), [0, 1]].confidence == 2 / 4
    assert rules[range(1, 15), [0, 15]].confidence == 2 / 3
    assert not pm.mine(baskets, min_count=3, include=range(16)).rules(0)
