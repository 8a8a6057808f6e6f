import numpy as np
import pytest

import parallel_mining as pm
from parallel_mining.cluster import speeds
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.launch import team_of
from parallel_mining.cluster.speeds import Speeds
from tests.baskets import baskets_of, random_baskets

pytestmark = pytest.mark.mpi

BASKETS = random_baskets(1, 1500) + [set()] * 600


@pytest.mark.parametrize("uneven", [False, True])
@pytest.mark.parametrize("shards", [None, 1, 2, 5, 12])
def test_every_basket_is_read_once(comm, shared_path, monkeypatch, shards, uneven):
    if uneven:
        monkeypatch.setattr(Job, "speeds", lambda job, _: Speeds([1000] + [250] * (job.team.size - 1)))
    stored = pm.convert(BASKETS, shared_path / "baskets.h5", shards=shards, comm=comm)
    parts = comm.allgather(baskets_of(stored, comm))
    assert [basket for part in parts for basket in part] == BASKETS
    first, second = (sum(map(len, part)) for part in parts[:2])
    assert first / second == pytest.approx(4 if uneven else 1, rel=0.05)


@pytest.mark.parametrize("is_dealt", [False, True])
def test_rules_recommend_for_shards_and_find_their_baskets(comm, shared_path, monkeypatch, is_dealt):
    shards = pm.convert(BASKETS, shared_path / "baskets.h5", shards=4, comm=comm)
    if is_dealt:
        survey = type(shards)._survey

        def dealt(self, team):
            return [view[team.size - 1 - rank :: team.size] for rank, view in enumerate(survey(self, team))]

        monkeypatch.setattr(type(shards), "_survey", dealt)
    rules = pm.mine(BASKETS, top_k=60, comm=comm).rules(0.1)
    assert list(rules.recommend(shards)) == list(rules.recommend(BASKETS)) != []
    assert rules.baskets(rules[0], shards) == rules.baskets(rules[0], BASKETS) != []


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float64])
@pytest.mark.parametrize(("value", "step"), [(0, 1), (1, 1), (200, 97), (40_000, 97), (-3, 97), (2**28, 3)])
def test_sums_are_exact_however_they_travel(comm, dtype, value, step):
    def counts_of(rank):
        counts = np.zeros(30_001, dtype)
        counts[0] = counts[rank::step] = value
        return counts

    total = team_of(comm).sum(counts_of(comm.rank))
    assert total.dtype == dtype
    assert (total == sum(map(counts_of, range(comm.size)))).all()


def test_sparse_counts_cross_between_nodes_small(comm):
    team, counts = team_of(comm), np.zeros(1_000_000, np.int32)
    if len(team.node_ranks) == team.size:
        pytest.skip("all ranks are on one node")
    counts[comm.rank :: 100], before = 7, team.bytes_sent
    team.sum(counts)
    assert team.bytes_sent - before < counts.nbytes / 20


@pytest.mark.parametrize(
    ("last_ranks_paces", "last_ranks_speed"), [([95], 1000), ([50, 95], 1000), ([50, 50], 501)]
)
def test_only_a_lasting_difference_in_speed_moves_rows(comm, monkeypatch, last_ranks_paces, last_ranks_speed):
    paces = iter(last_ranks_paces if comm.rank == comm.size - 1 else [100, 100])
    monkeypatch.setattr(speeds, "_pace", lambda seconds: next(paces))
    monkeypatch.setattr(speeds, "cores_of_node", lambda team: set(range(team.size)))
    assert Speeds.measure(team_of(comm), 1).of_ranks == [1000] * (comm.size - 1) + [last_ranks_speed]
