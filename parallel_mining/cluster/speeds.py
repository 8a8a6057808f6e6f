"""How fast the ranks are, so that a slow workstation takes fewer rows."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.resources import cores_of_node
from parallel_mining.cluster.team import Team

# A short race settles that the ranks are alike. Only a long one is trusted to say that they differ.
RACE_SECONDS = (0.02, 0.3)
# Speeds this close to the best are taken for noise.
NEARLY = 0.75
FULL_SPEED = 1000


class Speeds(NamedTuple):
    of_ranks: list[int]

    @classmethod
    def equal(cls, team: Team) -> Speeds:
        return cls([FULL_SPEED] * team.size)

    @classmethod
    def measure(cls, team: Team, threads: int) -> Speeds:
        """Race all ranks' threads at once. Collective."""
        # Ranks that take turns on a core would only measure the scheduler's whims.
        if not any(team.gather(len(team.node_ranks) > len(cores_of_node(team)))):
            for seconds in RACE_SECONDS:
                with ThreadPoolExecutor(threads) as pool:
                    paces = team.gather(sum(pool.map(_pace, [seconds] * threads)))
                shares = [pace / max(paces) for pace in paces]
                if min(shares) >= NEARLY:
                    break
            else:
                return cls(
                    [FULL_SPEED if share >= NEARLY else int(FULL_SPEED * share) + 1 for share in shares]
                )
        return cls.equal(team)

    def share_of(self, total: int, rank: int, among: Sequence[int] | None = None) -> range:
        """A rank's part of `range(total)`, which these ranks, or all, divide by their speeds."""
        ranks = among or range(len(self.of_ranks))
        before = sum(self.of_ranks[other] for other in ranks if other < rank)
        whole = sum(self.of_ranks[other] for other in ranks)
        return range(total * before // whole, total * (before + self.of_ranks[rank]) // whole)


def _pace(seconds: float) -> float:
    """Laps a second of scattered reads within the cache, which is what counting mostly does."""
    places = np.arange(1 << 16) * 40503 % (1 << 16)
    read, n_laps, started = np.empty_like(places), 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds or not n_laps:
        places.take(places, out=read, mode="wrap")
        n_laps += 1
    return n_laps / elapsed
