import heapq
import random

import pytest

from parallel_mining.cluster.claims import Ledger


def simulate(lengths, least, speeds):
    """Each rank asks for its next claim as it begins one. Returns the ranks' claims, and when the last ends."""
    ledger, claims, end = Ledger(lengths, least), [[] for _ in speeds], 0
    starts = [(0, rank, ledger.claim(rank)) for rank in range(len(speeds))]
    while starts:
        end, rank, claim = heapq.heappop(starts)
        if claim:
            claims[rank].append(claim)
            heapq.heappush(starts, (end + len(claim.places) / speeds[rank], rank, ledger.claim(rank)))
    return claims, end


@pytest.mark.parametrize("seed", range(30))
def test_every_place_goes_once_to_a_rank_that_can_reach_it(seed):
    rng = random.Random(seed)
    speeds = [rng.choice([1, 2, 50]) for _ in range(rng.randint(1, 7))]
    groups = [tuple(sorted(rng.sample(range(len(speeds)), rng.randint(1, len(speeds))))) for _ in range(3)]
    lengths = {ranks: rng.choice([0, 1, 5, 1000]) for ranks in groups}
    claims, _ = simulate(lengths, rng.choice([1, 30]), speeds)
    assert all(rank in claim.ranks for rank, own in enumerate(claims) for claim in own)
    for ranks, length in lengths.items():
        places = [place for own in claims for claim in own if claim.ranks == ranks for place in claim.places]
        assert sorted(places) == list(range(length))


@pytest.mark.parametrize("speeds", [[1, 1], [2, 1], [1, 4], [3] * 31 + [1], [1, 2, 3] * 5])
def test_ranks_of_any_speeds_end_together_after_few_claims(speeds):
    length = 100_000 * len(speeds)
    claims, end = simulate({tuple(range(len(speeds))): length}, 200, speeds)
    assert end < 1.02 * length / sum(speeds)
    assert sum(map(len, claims)) < 100 * len(speeds)


def test_ranks_of_one_speed_keep_to_their_shares():
    claims, _ = simulate({(0, 1, 2): 3000}, 10, [1, 1, 1])
    assert [{place // 1000 for claim in own for place in claim.places} for own in claims] == [{0}, {1}, {2}]
