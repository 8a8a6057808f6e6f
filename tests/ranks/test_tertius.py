import pytest

import parallel_mining as pm
from parallel_mining.miners import tertius as miner
from tests.naive_tertius import check_against_naive, leaning_table

pytestmark = pytest.mark.mpi


def test_agrees_with_naive_enumeration(comm, monkeypatch):
    monkeypatch.setattr(miner, "WORDS_PER_TURN", 2000)
    for seed in range(15 * comm.size, 15 * comm.size + 15):
        check_against_naive(seed, comm=comm)


def test_a_store_gives_what_one_rank_finds(comm, shared_path):
    table, options = leaning_table(), {"top": 40, "negation": "both"}
    pm.convert(table, shared_path / "table.h5", format="table", comm=comm)
    rules = pm.tertius(shared_path / "table.h5", **options, threads=1 + comm.rank % 2, comm=comm)
    rules.save(shared_path / "rules.h5")
    assert list(rules) == list(pm.tertius(table, **options)) == list(pm.open_result(shared_path / "rules.h5"))
    assert (rules.to_arrow() is None) == (comm.rank > 0)
