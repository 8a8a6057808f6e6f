"""Rules are the same, in the same order, on any number of ranks."""

import pytest

import parallel_mining as pm
from parallel_mining.patterns import count_table
from tests.naive_rules import rules_case

pytestmark = pytest.mark.mpi
OPTIONS = [
    {},
    {"non_redundant": True, "significance": 0.3, "sort": "lift"},
    {"consequent": "i1", "measures": "improvement"},
    {"target": "maximal", "max_consequent": 1},
    {"min_count": None, "top_rules": 5},
]


@pytest.mark.parametrize("seed", range(10))
def test_rules_and_what_is_made_of_them(comm, seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(count_table, "LARGEST_PART_BYTES", 100)
        monkeypatch.setattr("parallel_mining.api.subset_counts.MINED_PER_WANTED", 1)
    baskets, min_count, confidence = rules_case(seed)
    options = {"min_count": min_count, "min_confidence": confidence, "threads": 1 + seed % 2} | OPTIONS[
        seed % 5
    ]
    alone, shared = pm.mine_rules(baskets, **options), pm.mine_rules(baskets, comm=comm, **options)
    assert list(shared) == list(alone) and len(shared) == len(alone)
    table = shared.to_arrow()
    assert table.equals(alone.to_arrow()) if comm.rank == 0 else table is None
    assert list(shared.recommend(baskets[:9])) == list(alone.recommend(baskets[:9]))
    assert shared.recommend(baskets[0]) == alone.recommend(baskets[0])
    assert [rule[:3] for rule in shared.evaluate(baskets[::2])] == [
        rule[:3] for rule in alone.evaluate(baskets[::2])
    ]
    for rule in alone[-1:]:
        assert shared[rule[:2]] == rule and len(shared.baskets(rule, baskets)) == rule.count


def test_groceries(comm, public_data):
    baskets = pm.load(public_data / "files" / "groceries.csv", comm=comm)
    assert len(pm.mine_rules(baskets, 0.001, 0.8, max_consequent=1, comm=comm)) == 410
    rules = pm.mine_rules(baskets, 0.006, 0.25, max_consequent=1, comm=comm)
    tested = [rules.filter(significance=0.01, adjust=name) for name in ("bonferroni", "bh")]
    assert list(map(len, [rules, *tested])) == [463, 410, 453]
    assert (
        len(pm.mine_rules(public_data / "files" / "supermarket.arff", None, 0.9, min_count=694, comm=comm))
        == 16
    )
