import pytest

from tests.skew import check_armor

pytestmark = pytest.mark.mpi


def test_skewed_data_agrees_with_brute_force(comm, shared_path, monkeypatch):
    for seed in range(20 * comm.size, 20 * comm.size + 18):
        check_armor(seed, shared_path, monkeypatch, comm)
