"""Closed, maximal and generator itemsets."""

import random

import pytest

import parallel_mining as pm
from parallel_mining.miners.algorithms import ALGORITHMS
from parallel_mining.miners.condensed import Condenser
from tests.naive import as_dict, frequent_itemsets, random_case
from tests.questions import check_question, of_target
from tests.test_cases import mined

TARGETS = ["closed", "maximal", "generators"]


@pytest.mark.parametrize("target", TARGETS)
def test_the_search_agrees_with_the_definition(target, monkeypatch):
    for seed in range(80):
        check_question(seed, target, {}, monkeypatch)


@pytest.mark.parametrize("target", TARGETS)
def test_the_sieve_agrees_with_the_definition(target, monkeypatch):
    for seed in range(40):
        algorithm = ALGORITHMS[seed % len(ALGORITHMS)]
        options = {"plan": "rows"} if algorithm == "dci" else {"algorithm": algorithm}
        check_question(seed, target, options, monkeypatch)


@pytest.mark.parametrize("target", TARGETS)
def test_dense_rows_that_get_squeezed(target):
    rng = random.Random(1)
    kinds = [[item for item in range(13) if rng.random() < 0.3 + item / 20] for _ in range(900)]
    baskets = kinds + rng.choices(kinds[:50], k=3000)
    expected = of_target(frequent_itemsets(baskets, 25), target, len(baskets))
    assert as_dict(pm.mine(baskets, min_count=25, target=target).to_arrow()) == expected


@pytest.mark.parametrize("target", ["closed", "generators"])
def test_top_k_of_a_target(target, monkeypatch):
    for seed in range(15):
        check_question(seed, target, {}, monkeypatch, top_k=[1, 7, 100][seed % 3])


def test_an_item_in_every_basket_is_closed_and_no_generator():
    assert mined(["ab", "ac", "a"], min_count=1, target="closed") == {"a": 3, "ab": 1, "ac": 1}
    assert mined(["ab", "ac", "a"], min_count=1, target="generators") == {"b": 1, "c": 1}


def test_maximal_itemsets_have_their_own_counts():
    assert mined(["ab", "ac", "c"], min_count=1, target="maximal") == {"ab": 1, "ac": 1}


def test_constraints_filter_a_target_and_do_not_redefine_it():
    baskets = ["abc", "abc", "a"]
    assert mined(baskets, min_count=1, target="closed", max_length=2) == {"a": 3}
    assert mined(baskets, min_count=1, target="maximal", exclude="c") == {}


@pytest.mark.parametrize("target", ["closed", "maximal"])
@pytest.mark.parametrize(("length", "n_others"), [(40, 0), (100_000, 0), (100_000, 500)])
def test_a_long_basket_gives_its_one_itemset(target, length, n_others):
    itemsets = pm.mine(
        [range(length), *([-1 - item] for item in range(n_others))], min_count=1, target=target
    )
    assert itemsets.totals_by_length == {length: 1} | ({1: n_others} if n_others else {})
    assert itemsets.top(n_others + 1)[-1].items == tuple(map(str, range(length)))


def test_the_cap_counts_what_is_reported():
    baskets = ["abcd", "abce"]
    assert len(mined(baskets, min_count=1, target="closed", plan="rows", max_itemsets=3)) == 3
    with pytest.raises(pm.LimitError, match="--max-itemsets"):
        mined(baskets, min_count=1, target="closed", max_itemsets=2)


@pytest.mark.parametrize("options", [{"min_count": 1, "target": "shut"}, {"top_k": 1, "target": "maximal"}])
def test_a_bad_target_is_named(options):
    with pytest.raises(pm.InputError, match="--target"):
        pm.mine([["a"]], **options)


@pytest.mark.parametrize("most_itemsets", [3, 10**6], ids=["given up", "enough"])
@pytest.mark.parametrize("target", ["closed", "maximal", "generators"])
def test_sifting_is_tried_before_the_search_on_large_data(target, most_itemsets, monkeypatch):
    baskets, _ = random_case(0)
    expected = as_dict(pm.mine(baskets, min_count=2, target=target, plan="search").to_arrow())
    monkeypatch.setattr(Condenser, "_most_worth_sifting", lambda _: most_itemsets)
    assert len(expected) > 3
    assert as_dict(pm.mine(baskets, min_count=2, target=target).to_arrow()) == expected


@pytest.mark.parametrize("target", ["all", *TARGETS])
def test_a_search_that_outgrows_the_budget_gives_way_to_levels(target, monkeypatch):
    monkeypatch.setattr("parallel_mining.miners.searcher.MOST_ARENA_WORDS", 1)
    for seed in range(8):
        check_question(seed, target, {}, monkeypatch, top_k=None if target == "maximal" or seed % 2 else 5)
    with pytest.raises(pm.LimitError, match="the search needs more memory"):
        pm.mine([["a", "b"], ["a", "c"], ["b", "c"]], min_count=1, target=target, plan="search")
