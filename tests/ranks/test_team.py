import time

import numpy as np
import pytest

from parallel_mining import InputError
from parallel_mining.cluster import mpi_team
from parallel_mining.cluster.launch import team_of
from parallel_mining.cluster.queue import work_through

pytestmark = pytest.mark.mpi


@pytest.fixture
def team(comm):
    return team_of(comm)


def test_sum_goes_in_pieces(team, monkeypatch):
    monkeypatch.setattr(mpi_team, "PIECE_BYTES", 56)
    assert team.sum(np.arange(31) << 33).tolist() == [team.size * value << 33 for value in range(31)]


@pytest.mark.parametrize("least", [0, *range(96, 108), 100_000])
def test_gathered_values_arrive_whole_on_either_side_of_the_roll_calls_room(team, least):
    assert team.gather(b"x" * least + bytes(team.rank)) == [b"x" * least + bytes(n) for n in range(team.size)]


def test_funnel_and_deal(team):
    received = list(team.funnel(bytes([team.rank]) * 100_000 for _ in range(team.rank + 1)))
    expected = [rank for rank in range(team.size) for _ in range(rank + 1)] if team.is_root else []
    assert sorted(piece[0] for piece in received) == expected
    assert list(team.deal(range(7))) == list(range(team.rank, 7, team.size))


def test_concatenated(team):
    with team.concatenated([np.full(2, team.rank, np.int32)] * team.rank, np.int32) as whole:
        assert whole.tolist() == [rank for rank in range(team.size) for _ in range(2 * rank)]


@pytest.mark.parametrize("others", ["sum", "funnel", "deal", "work", "nothing"])
@pytest.mark.parametrize("failing", [0, -1])
def test_one_failure_is_raised_on_all_ranks_and_the_team_lives_on(team, others, failing):
    def pieces():
        while True:
            yield bytes(100_000)

    def fail_here():
        if team.rank == failing % team.size:
            raise InputError("only here")

    with pytest.raises(InputError, match="only here"), team.together():
        if others in ("funnel", "deal"):
            for _ in getattr(team, others)(fail_here() or piece for piece in pieces()):
                fail_here()
        fail_here()
        if others == "sum":
            team.sum(np.ones(5))
        while others == "work":
            team.check()
    assert team.total(1) == team.size


class RangeWorker:
    def __init__(self):
        self.done = []

    def start(self, task):
        self.left = task

    def advance(self):
        time.sleep(0.002)
        self.done.append(self.left[0])
        self.left = self.left[1:]
        return not self.left

    def split(self):
        half = (len(self.left) + 1) // 2
        self.left, given = self.left[:half], self.left[half:]
        return given or None

    def status(self):
        return len(self.done)


def test_one_large_task_is_split_among_all_workers(team):
    workers = [RangeWorker(), RangeWorker()]
    work_through(team, [range(1000)], workers, lambda statuses: None)
    shares = [worker.done for ranks_workers in team.gather(workers) for worker in ranks_workers]
    assert sorted(step for share in shares for step in share) == list(range(1000))
    assert all(shares)
