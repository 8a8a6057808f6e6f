import time

import pytest

import parallel_mining as pm
from parallel_mining.cluster.job import Job
from parallel_mining.data.rounds import Rounds
from tests.baskets import random_baskets
from tests.naive import as_dict, frequent_itemsets
from tests.skew import check_armor, skewed_case

pytestmark = pytest.mark.mpi


def test_skewed_data_agrees_with_brute_force(comm, shared_path, monkeypatch):
    for seed in range(20 * comm.size, 20 * comm.size + 18):
        check_armor(seed, shared_path, monkeypatch, comm)


@pytest.mark.parametrize("slow_rank", [0, 1])
@pytest.mark.parametrize("shards", [None, 3])
def test_a_slow_ranks_rows_go_to_the_others(comm, shared_path, monkeypatch, slow_rank, shards):
    monkeypatch.setattr("parallel_mining.data.rounds.LEAST_PIECE_ENTRIES", 20)
    baskets = random_baskets(1, 1000) * 100
    rounds = Rounds(pm.convert(baskets, shared_path / "in.h5", shards=shards, comm=comm), Job.start(comm), 2)
    n_rows = 0
    for number in range(2):
        for block in rounds.read(range(number, number + 1)):
            n_rows += block.n_rows
            time.sleep(0.02 * (comm.rank == slow_rank))
    everyones = comm.allgather(n_rows)
    assert sum(everyones) == len(baskets)
    # The root answers between its blocks, so it keeps more.
    assert everyones[slow_rank] < len(baskets) / (2 * comm.size if slow_rank else 3)


def test_the_oracle_counts_what_the_ranks_mined(comm):
    baskets, min_count = skewed_case(50)
    counted = pm.count(baskets, pm.mine(baskets, min_count=min_count, comm=comm), comm=comm).to_arrow()
    if comm.rank == 0:
        assert as_dict(counted) == frequent_itemsets(baskets, min_count)
