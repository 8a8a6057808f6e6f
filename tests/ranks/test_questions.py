import pytest

from tests.questions import check_question

pytestmark = pytest.mark.mpi


def test_constraints_and_top_k(comm, monkeypatch):
    for seed in range(10 * comm.size, 10 * comm.size + 10):
        check_question(seed, "all", {}, monkeypatch, comm)
        check_question(seed, "all", {}, monkeypatch, comm, top_k=7)


@pytest.mark.parametrize("target", ["closed", "maximal", "generators"])
def test_targets(target, comm, monkeypatch):
    for seed in range(10 * comm.size, 10 * comm.size + 8):
        check_question(seed, target, {}, monkeypatch, comm)
        check_question(seed + 50, target, {"plan": "rows"}, monkeypatch, comm)
