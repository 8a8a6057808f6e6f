import pytest

import parallel_mining as pm
from tests.naive import as_dict, frequent_itemsets
from tests.skew import check_armor, skewed_case

pytestmark = pytest.mark.mpi


def test_skewed_data_agrees_with_brute_force(comm, shared_path, monkeypatch):
    for seed in range(20 * comm.size, 20 * comm.size + 18):
        check_armor(seed, shared_path, monkeypatch, comm)


def test_the_oracle_counts_what_the_ranks_mined(comm):
    baskets, min_count = skewed_case(50)
    counted = pm.count(baskets, pm.mine(baskets, min_count=min_count, comm=comm), comm=comm).to_arrow()
    if comm.rank == 0:
        assert as_dict(counted) == frequent_itemsets(baskets, min_count)
