import pytest

from tests.resuming import MINERS, check_resuming

pytestmark = pytest.mark.mpi


def test_runs_resume_on_other_ranks(comm, shared_path, monkeypatch, caplog):
    for seed in range(100 * comm.size, 100 * comm.size + len(MINERS)):
        check_resuming(seed, shared_path, monkeypatch, comm)
    assert "starts again" not in caplog.text


def test_branches_resume_on_other_ranks(comm, shared_path, monkeypatch):
    runs = [check_resuming(seed, shared_path, monkeypatch, comm, in_branches=True) for seed in range(8)]
    assert any("branches" in stages for stages in runs)
