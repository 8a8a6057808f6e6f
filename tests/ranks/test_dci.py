import pytest

import parallel_mining as pm
from tests.naive import as_dict
from tests.paths import PATHS, check_against_brute_force, favour_branches

pytestmark = pytest.mark.mpi


@pytest.mark.parametrize("path", PATHS)
def test_path_agrees_with_brute_force(path, comm, monkeypatch):
    for seed in range(10 * comm.size, 10 * comm.size + 10):
        check_against_brute_force(seed, PATHS[path], monkeypatch, comm)


def test_ranks_that_narrowed_unlike_pool_their_vectors(comm, shared_path, monkeypatch):
    pm.generate("T12I6D20K", shared_path / "quest.h5", items=300, patterns=200, comm=comm)
    expected = pm.mine(shared_path / "quest.h5", "0.4%", plan="rows", comm=comm).digest
    favour_branches(monkeypatch, from_length=4)
    monkeypatch.setattr("parallel_mining.counting.class_vectors.FEW_TILES", 1000 * (comm.rank % 2))
    monkeypatch.setattr("parallel_mining.counting.class_vectors.CANDIDATES_WORTH_NARROWING", 0)
    found = pm.mine(shared_path / "quest.h5", "0.4%", switch_level=3, comm=comm)
    assert (found.stats["levels"][-1]["method"], found.digest) == ("branches", expected)


@pytest.mark.parametrize("plan", ["rows", "search"])
def test_more_ranks_than_rows(comm, shared_path, plan):
    pm.convert([["a", "b"]], shared_path / "one.h5", comm=comm)
    table = pm.mine(shared_path / "one.h5", min_count=1, plan=plan, comm=comm).to_arrow()
    if comm.rank == 0:
        assert as_dict(table) == {frozenset("a"): 1, frozenset("b"): 1, frozenset("ab"): 1}


def test_ranks_with_different_data_are_refused(comm):
    own = pm.load([[comm.rank]])
    with pytest.raises(pm.InputError, match="different data"):
        pm.mine(own, min_count=1, comm=comm)


def test_the_cap_stops_every_rank(comm):
    baskets = [[item for item in range(60) if item != missing] for missing in range(60)]
    with pytest.raises(pm.LimitError, match="--max-itemsets"):
        pm.mine(baskets, min_count=1, max_itemsets=1_000_000, comm=comm)


def test_a_small_shared_memory_leads_to_another_plan(comm, monkeypatch):
    for module in ("resources", "mpi_team"):
        monkeypatch.setattr(f"parallel_mining.cluster.{module}.free_shared_bytes", lambda: 100)
    monkeypatch.setattr("parallel_mining.miners.search.LEAST_SHARED_BYTES", 0)
    assert len(pm.mine(50 * [["a", "b", "c", "d", "e"], ["c", "d", "e", "f"]], min_count=1, comm=comm)) == 39
