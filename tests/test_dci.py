import os
import subprocess
import sys

import numpy as np
import pytest

import parallel_mining as pm
from parallel_mining.counting.class_vectors import _Filler
from parallel_mining.kernels.toolchain.cache import processor
from parallel_mining.miners.dci_plan import Planner
from tests.commands import ROOT
from tests.naive import as_dict, frequent_itemsets
from tests.paths import NEVER, PATHS, check_against_brute_force, favour_branches, favour_classes

SEEDS = range(int(os.environ.get("PMINE_TEST_SEEDS", 40)))


@pytest.mark.parametrize("path", PATHS)
def test_path_agrees_with_brute_force(path, monkeypatch):
    for seed in SEEDS:
        check_against_brute_force(seed, PATHS[path], monkeypatch)


@pytest.mark.parametrize(("name", "features"), [("generic", ""), ("haswell", "+avx2")])
def test_kernels_for_other_processors_are_right_and_stay_in_bounds(name, features):
    if features not in processor()[1]:
        pytest.skip(f"this processor cannot run code for {name}")
    tests = [
        f"{__file__}::{test_path_agrees_with_brute_force.__name__}",
        f"{__file__}::{test_the_search_agrees_with_levels_on_frames_too_wide_for_brute_force.__name__}",
        f"{__file__}::{test_wide_classes_of_many_tiles_are_narrowed_without_loss.__name__}",
        "tests/test_pairs.py",
        "tests/test_targets.py::test_dense_rows_that_get_squeezed",
    ]
    settings = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features, "NUMBA_BOUNDSCHECK": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *tests],
        env=os.environ | settings | {"PMINE_TEST_SEEDS": "20"},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


@pytest.fixture(scope="module")
def quest(tmp_path_factory):
    path = tmp_path_factory.mktemp("quest") / "quest.h5"
    pm.generate("T12I6D60K", path, items=300, patterns=200)
    return pm.load(path)


@pytest.mark.parametrize(
    ("options", "methods"),
    [
        ({"plan": "search"}, ["search"]),
        ({"plan": "search", "switch_level": 4}, ["direct", "search"]),
        ({"plan": "rows", "switch_level": 2}, ["bit vectors", "class bit vectors"]),
        ({"plan": "rows", "switch_level": 5}, ["direct", "class bit vectors"]),
        ({"switch_level": NEVER, "memory": "1M"}, ["direct"]),
    ],
)
def test_options_force_their_methods_and_change_no_answer(quest, options, methods):
    forced = pm.mine(quest, min_support="0.4%", **options)
    levels = forced.stats["levels"][1:]
    assert list(dict.fromkeys(level["method"] for level in levels)) == methods
    switch_level = min(options.get("switch_level", 2), len(levels) + 2)
    assert [level["length"] for level in levels if level["method"] == "direct"] == list(
        range(2, switch_level)
    )
    assert forced.digest == pm.mine(quest, min_support="0.4%").digest


def test_pruning_shrinks_the_rows_level_by_level(quest):
    rows = [level["rows"] for level in pm.mine(quest, min_support="1%", switch_level=NEVER).stats["levels"]]
    assert rows == sorted(rows, reverse=True)
    assert rows[-1] < rows[0] / 2


@pytest.mark.parametrize("seed", range(12))
def test_search_agrees_with_levels_on_dense_weighted_rows(seed):
    """Long vectors of merged rows are squeezed again and again, which brute force is too slow to reach."""
    rng = np.random.default_rng(seed)
    kinds = rng.random((rng.choice([40, 900, 5000]), 18)) < rng.uniform(0.4, 0.97, 18)
    rows = kinds[np.minimum(rng.zipf(rng.choice([1.05, 1.5]), 6000), rng.integers(len(kinds), size=6000))]
    baskets = pm.load(np.flatnonzero(row).tolist() for row in rows)
    support = rng.choice([0.002, 0.05, 0.3])
    by_search, by_levels = (pm.mine(baskets, support, plan=plan) for plan in ("search", "rows"))
    assert (by_search.n_itemsets, by_search.digest) == (by_levels.n_itemsets, by_levels.digest)


@pytest.mark.parametrize("plan", [None, "rows"])
def test_a_pair_triangle_far_larger_than_memory(plan):
    n_items = 30_000
    baskets = [[item, (item * 7 + 1) % n_items, (item * 13 + 5) % n_items] for item in range(n_items)] * 2
    found = pm.mine(baskets, min_count=2, memory="32M", plan=plan)
    assert as_dict(found.to_arrow()) == frequent_itemsets(baskets, 2)


def test_a_level_too_large_for_memory_passes_to_the_search_or_names_a_remedy(quest, monkeypatch):
    expected = pm.mine(quest, min_support="0.4%").digest
    monkeypatch.setattr("parallel_mining.miners.levelwise.LEAST_LEVEL_BYTES", 0)
    assert pm.mine(quest, min_support="0.4%", switch_level=NEVER, memory="1M").digest == expected
    with pytest.raises(pm.LimitError, match="--memory"):
        pm.mine(quest, min_support="0.4%", plan="rows", memory="1M")


def test_equal_rows_are_searched_though_they_would_not_fit_unmerged():
    baskets = pm.load(200_000 * [range(30)])
    assert pm.mine(baskets, min_support=0.5, count_only=True, memory="64M").n_itemsets == 2**30 - 1


def test_fewer_threads_search_when_not_all_have_room(monkeypatch):
    monkeypatch.setattr("parallel_mining.miners.search.LEAST_ARENA_BYTES", 0)
    rows = np.random.default_rng(0).random((20_000, 40)) < 0.7
    baskets = pm.load(np.flatnonzero(row).tolist() for row in rows)
    crowded = pm.mine(baskets, min_support=0.3, plan="search", memory="4M", threads=4)
    assert crowded.stats["levels"][-1]["method"] == "search"
    assert crowded.digest == pm.mine(baskets, min_support=0.3, plan="rows").digest


@pytest.mark.parametrize("seed", range(12))
def test_the_search_agrees_with_levels_on_frames_too_wide_for_brute_force(seed):
    rng = np.random.default_rng(seed)
    n_items, n_kinds, n_rows = rng.choice([18, 40, 300]), rng.choice([50, 700, 5000]), 6000
    kinds = rng.random((n_kinds, n_items)) < rng.random(n_items) * min(24 / n_items, 1)
    baskets = pm.load([np.flatnonzero(kind).tolist() for kind in kinds[rng.integers(n_kinds, size=n_rows)]])
    min_count = n_rows // min(n_kinds, 150)
    searched, *others = (
        pm.mine(baskets, min_count=min_count, **PATHS[path]) for path in ("search", "rows", "apriori")
    )
    assert len(searched) > n_items
    assert [other.digest for other in others] == [searched.digest] * 2


def test_many_equal_rows_go_to_the_search_and_distinct_ones_do_not():
    def second_method(rows):
        return pm.mine(rows, "5%", threads=1).stats["levels"][1]["method"]

    rng = np.random.default_rng(0)
    rows = rng.random((150_000, 60)) < 0.2
    assert second_method(rows[rng.integers(200, size=len(rows))]) == "search"
    assert second_method(rows) != "search"


@pytest.mark.parametrize("seed", range(6))
def test_wide_classes_of_many_tiles_are_narrowed_without_loss(seed, monkeypatch):
    """Long planted itemsets among noise, so that a class has many partners at first, and loses most."""
    rng = np.random.default_rng(seed)
    n_planted = 18 if seed == 0 else rng.integers(5, 12)
    rows = rng.random((rng.choice([9000, 20_000]), 80)) < 0.2
    rows[:, :n_planted] |= rng.random((len(rows), n_planted)) < 0.95 * (rng.random((len(rows), 1)) < 0.1)
    baskets, narrowed, narrow = pm.load(rows), [], _Filler.add_narrowed
    expected = pm.mine(baskets, "3%", plan="search").digest
    favour_classes(monkeypatch)
    monkeypatch.setattr(_Filler, "add_narrowed", lambda *given: (narrowed.append(given[-1]), narrow(*given)))
    for name in ("FEW_TILES", "CANDIDATES_WORTH_NARROWING", "LEAST_SLAB_BYTES"):
        monkeypatch.setattr(f"parallel_mining.counting.class_vectors.{name}", 0)
    monkeypatch.setattr("parallel_mining.counting.class_vectors.TILES_OF_EACH_CLASS", 1 + seed % 3)
    assert pm.mine(baskets, "3%", plan="rows", threads=1 + seed % 2).digest == expected
    assert pm.mine(baskets, "3%", algorithm="armor").digest == expected
    assert set(narrowed) >= set(range(3, n_planted))


@pytest.mark.parametrize("memory", ["1M", "1G"])
def test_branches_narrow_vectors_of_many_tiles_without_loss(quest, monkeypatch, memory):
    expected = pm.mine(quest, "0.2%", plan="rows")
    favour_branches(monkeypatch)
    monkeypatch.setattr(Planner, "_allows", lambda *_: True)
    monkeypatch.setattr("parallel_mining.miners.branches.JOINS_OF_BRANCH", 500)
    for name in ("FEW_TILES", "CANDIDATES_WORTH_NARROWING"):
        monkeypatch.setattr(f"parallel_mining.counting.class_vectors.{name}", 0)
    found = pm.mine(quest, "0.2%", threads=3, memory=memory)
    assert found.stats["levels"][3]["method"] == "branches"
    assert found.digest == expected.digest
    assert [level["frequent"] for level in found.stats["levels"]] == [
        level["frequent"] for level in expected.stats["levels"]
    ]


@pytest.mark.parametrize(("n_planted", "last_method"), [(14, "branches"), (40, "search")])
def test_only_a_bounded_rest_is_left_to_branches(monkeypatch, n_planted, last_method):
    """The search takes 2^40 itemsets in its stride if they are perfect extensions, and branches would never end."""
    rng = np.random.default_rng(0)
    rows = rng.random((200_000, 300)) < 0.03
    rows[:3000, :n_planted] = True
    rows[3000:, :n_planted] = False
    favour_classes(monkeypatch)
    monkeypatch.setattr("parallel_mining.miners.dci_plan.COST_OF_BRANCHING", 0)
    found = pm.mine(rows, "1%", count_only=True, threads=2, switch_level=3)
    assert found.stats["levels"][-1]["method"] == last_method
    assert found.n_itemsets == 2**n_planted - 1 + 300 - n_planted
