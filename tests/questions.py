"""Targets, constraints and top-k from their definitions, and the check that a miner agrees."""

import functools
import random

import parallel_mining as pm
from tests.naive import as_dict, frequent_itemsets, random_case
from tests.paths import shrink_buffers


def of_target(frequent, target, n_rows):
    """The empty set counts as a subset, so an item in every basket is no generator."""
    counts, spoiled = frequent | {frozenset(): n_rows}, set()
    for itemset, count in frequent.items():
        for subset in (itemset - {item} for item in itemset):
            if target == "maximal" or (target == "closed" and counts[subset] == count):
                spoiled.add(subset)
            elif target == "generators" and counts[subset] == count:
                spoiled.add(itemset)
    return {itemset: count for itemset, count in frequent.items() if itemset not in spoiled}


@functools.cache
def _unconstrained(seed, min_count, target):
    baskets, _ = random_case(seed)
    if target == "all":
        return frequent_itemsets(baskets, min_count)
    return of_target(_unconstrained(seed, min_count, "all"), target, len(baskets))


def check_question(seed, target, options, monkeypatch, comm=None, top_k=None):
    rng = random.Random(-seed)
    baskets, min_count = random_case(seed)
    some_basket = sorted(set(map(str, rng.choice(baskets or [[]]))))
    include = set(rng.sample(some_basket, min(rng.choice([0, 0, 1, 2]), len(some_basket))))
    others = sorted({str(item) for basket in baskets[:3] for item in basket} - include)
    exclude = set(rng.sample(others, min(rng.choice([0, 0, 1, 3]), len(others))))
    min_length = rng.choice([1, 1, 1, 2, 3])
    max_length = rng.choice([99, 99, 99, max(min_length, len(include)), min_length + 2])
    expected = {
        itemset: count
        for itemset, count in _unconstrained(seed, 1 if top_k else min_count, target).items()
        if include <= itemset and not exclude & itemset and min_length <= len(itemset) <= max_length
    }
    if top_k:
        least = min(sorted(expected.values())[-top_k:], default=1)
        expected = {itemset: count for itemset, count in expected.items() if count >= least}
    options = options | ({"top_k": top_k} if top_k else {"min_count": min_count})
    with monkeypatch.context() as patch:
        if seed % 2:
            shrink_buffers(patch)
            patch.setattr("parallel_mining.miners.top_k.ALWAYS_AFFORDABLE", 1)
            patch.setattr("parallel_mining.miners.sieve.TABLES_SHARE", 0)
            patch.setattr("parallel_mining.miners.sieve.LEAST_TABLES_BYTES", 1 << 20)
        if seed % 3 == 0:
            patch.setattr("parallel_mining.miners.search.cost_of_lists", lambda *_: -1)
        itemsets = pm.mine(
            baskets,
            target=target,
            include=include,
            exclude=exclude,
            min_length=min_length,
            max_length=None if max_length == 99 else max_length,
            threads=rng.choice([1, 3]),
            comm=comm,
            **options,
        )
        table = itemsets.to_arrow()
    assert itemsets.n_itemsets == len(expected), seed
    if comm is None or comm.rank == 0:
        assert as_dict(table) == expected, seed
    asked = sorted(map(sorted, expected))[:: len(expected) // 20 + 1]
    assert itemsets.counts_of(asked).tolist() == [expected[frozenset(itemset)] for itemset in asked], seed
