"""Options that force each path through the miners, and the check that a path agrees with brute force."""

import functools
import math
import random

import parallel_mining as pm
from parallel_mining.miners.dci_plan import Estimate, Planner
from tests.naive import as_dict, frequent_itemsets, random_case

NEVER = 99
PATHS = {
    "auto": {},
    "rows": {"plan": "rows"},
    "bits from pairs": {"plan": "rows", "switch_level": 2},
    "bits from triples": {"plan": "rows", "switch_level": 3},
    "class bits from triples": {"plan": "rows", "switch_level": 3, "favour_classes": True},
    "class bits after bits": {"plan": "rows", "switch_level": 2, "favour_classes": True},
    "class bits after pruning": {"plan": "rows", "switch_level": 4, "favour_classes": True},
    "branches": {"switch_level": 3, "favour_branches": True},
    "bits after pruning": {"plan": "rows", "switch_level": 4},
    "direct only": {"switch_level": NEVER},
    "search": {"plan": "search"},
    "search on lists": {"plan": "search", "favour_lists": True},
    "search from triples": {"plan": "search", "switch_level": 3},
    "search after pruning": {"plan": "search", "switch_level": 5},
    "apriori": {"algorithm": "apriori"},
    "cba": {"algorithm": "cba"},
    "cba without clusters": {"algorithm": "cba", "no_clusters": True},
    "fpgrowth": {"algorithm": "fpgrowth"},
}


def shrink_buffers(monkeypatch):
    """Make small data cross every boundary that large data does: blocks, batches, parts, segments, turns."""
    for name, value in {
        "data.baskets.BLOCK_ENTRIES": 700,
        "counting.bit_vectors.GROUP_BYTES": 200_000,
        "counting.class_vectors.LEAST_SLAB_BYTES": 4096,
        "counting.class_vectors.TILES_OF_EACH_CLASS": 1,
        "counting.class_vectors.FEW_TILES": 0,
        "counting.class_vectors.CANDIDATES_WORTH_NARROWING": 1,
        "counting.direct.ROWS_SHARE": 1e-6,
        "miners.fpgrowth.MOST_BUILDING_BYTES": 30_000,
        "data.rounds.LEAST_PIECE_ENTRIES": 50,
        "miners.armor.LEAST_COUNT_OF_ROUND": 1,
        "miners.armor.ROUND_BYTES": 3000,
        "miners.armor.ROUND_SHARE": 0,
        "miners.two_pass.JOIN_BATCH": 300,
        "miners.levelwise.MOST_BATCH_BYTES": 20_000,
        "counting.levels.SEGMENT_NODES": 500,
        "counting.levels.MOST_SQUARED_ITEMS": 0,
        "miners.branches.SEGMENT_NODES": 500,
        "miners.branches.JOINS_OF_BRANCH": 100,
        "miners.branches.LEAST_JOINS": 1,
        "miners.search.PART_CELLS": 2000,
        "miners.search.MOST_SEGMENT_BYTES": 8000,
        "miners.search.TASKS_PER_WORKER": 1,
        "miners.searcher.EFFORT_OF_TURN": 3000,
        "miners.searcher.FIRST_ARENA_WORDS": 1,
        "patterns.result.SEGMENTS_SHARE": 1e-6,
    }.items():
        monkeypatch.setattr(f"parallel_mining.{name}", value)


def favour_classes(patch):
    patch.setattr(Planner, "_with_class_bits", lambda *_: Estimate(-1e30, 0))


def favour_branches(patch, from_length=3):
    favour_classes(patch)
    patch.setattr(Planner, "_cost_of_starting_search", lambda *_: math.inf)
    patch.setattr(
        Planner, "branches_out", lambda _, extent, frequent, n_bytes: frequent.length >= from_length
    )


def check_against_brute_force(seed, options, monkeypatch, comm=None):
    rng = random.Random(-seed)
    baskets, min_count = random_case(seed)
    min_length = rng.choice([1, 1, 1, 2, 4])
    max_length = rng.choice([None, None, min_length, min_length + 2])
    with monkeypatch.context() as patch:
        if seed % 2:
            shrink_buffers(patch)
        options = dict(options)
        if options.pop("favour_classes", False):
            favour_classes(patch)
        if options.pop("favour_branches", False):
            favour_branches(patch, 3 + seed % 3 // 2)
        if options.pop("favour_lists", False):
            patch.setattr("parallel_mining.miners.search.cost_of_lists", lambda *_: -1)
        lengths = {"min_length": min_length, "max_length": max_length}
        itemsets = pm.mine(
            baskets, min_count=min_count, **lengths, **options, threads=rng.choice([1, 3]), comm=comm
        )
        table = itemsets.to_arrow()
    expected = _expected(seed, min_length, max_length)
    assert itemsets.n_itemsets == len(expected), seed
    if comm is None or comm.rank == 0:
        assert as_dict(table) == expected, seed
    asked = sorted(map(sorted, expected))[:: len(expected) // 50 + 1]
    assert itemsets.counts_of(asked).tolist() == [expected[frozenset(itemset)] for itemset in asked], seed
    return itemsets


@functools.cache
def _expected(seed, min_length, max_length):
    return frequent_itemsets(*random_case(seed), min_length, max_length)
