import numpy as np
import pyarrow as pa
import pytest

import parallel_mining as pm
from tests.naive_fuzzy import check_against_naive, random_table, shrink_blocks

pytestmark = pytest.mark.mpi


def test_agrees_with_naive_enumeration(comm, monkeypatch):
    shrink_blocks(monkeypatch)
    for seed in range(4 * comm.size, 4 * comm.size + 4):
        check_against_naive(seed, comm=comm)


def test_a_table_and_its_store_give_what_one_rank_finds(comm, shared_path, monkeypatch):
    table = random_table(1, 20_000).append_column(
        "fine", pa.array(np.random.default_rng(0).normal(size=20_000))
    )
    monkeypatch.setattr("parallel_mining.data.c_means.MOST_CELLS", 4096)
    alone = pm.fuzzy(table, 0.02, 0.7, t_norm="product")
    shrink_blocks(monkeypatch)
    for source in (table, pm.convert(table, shared_path / "table.h5", format="table", comm=comm)):
        rules = pm.fuzzy(source, 0.02, 0.7, t_norm="product", threads=1 + comm.rank % 2, comm=comm)
        assert rules.parameters["fuzzy_sets"] == alone.parameters["fuzzy_sets"]
        assert list(rules) == list(alone) != []
