"""Choosing, level by level, among DCI's three methods by their estimated costs.

Starting the search is dear but then it is quick per itemset; a level-wise pass is the opposite, and how many
are left is unknown. So levels go on until they have cost as much as starting the search would.
"""

from enum import Enum
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.counting.bit_vectors import GROUP_BYTES, bytes_of_tiles
from parallel_mining.counting.direct import DirectCounter
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.projecting import cost_of_bits, cost_of_lists
from parallel_mining.kernels.tiles import TILE_ROWS
from parallel_mining.miners.search import fits_search

PLANS = ("rows", "search")
BITS_SHARE = 1 / 4

# Rough nanoseconds on one core; only their ratios matter.
COST_OF_LEVEL = 300_000
COST_OF_JOIN = 15.0
COST_OF_TRIANGLE_CELL = 0.7
COST_OF_CACHED_INCREMENT = 0.8
COST_OF_DISTANT_INCREMENT = 3.0
COST_OF_PREFIX_PROBE = 8.0
COST_OF_CANDIDATE_TEST = 2.0
COST_OF_TILE_CANDIDATE = 4.0
COST_OF_TILE_BYTE = 0.1
COST_OF_SET_BIT = 1.0
COST_OF_PACKED_ENTRY = 3.0
CACHED_PAIRS = 1 << 20


class Method(Enum):
    DIRECT = "direct"
    BITS = "bit vectors"
    SEARCH = "search"


class Extent(NamedTuple):
    """The size of all ranks' rows together, and the most rows on one rank."""

    n_rows: int
    n_entries: int
    n_pairs: int
    most_rows: int

    @classmethod
    def of(cls, job: Job, rows: DirectCounter) -> "Extent":
        n_rows, n_entries, n_pairs = zip(
            *job.team.gather((rows.n_rows, rows.n_entries, rows.n_pairs)), strict=True
        )
        return cls(sum(n_rows), sum(n_entries), sum(n_pairs), max(n_rows))


class Work(NamedTuple):
    """A level's size before it is counted. `n_tests` is how often a row holds the parent of a candidate."""

    length: int
    n_live_items: int
    n_joins: int
    n_candidates: int
    n_tests: float

    def surviving(self, n_candidates: int) -> "Work":
        return self._replace(
            n_candidates=n_candidates, n_tests=self.n_tests * n_candidates / max(self.n_joins, 1)
        )


class Planner:
    """All its inputs are the same on every rank, and so are its choices."""

    def __init__(
        self, job: Job, counts: Array, min_count: int, plan: str | None, switch_level: int | None
    ) -> None:
        self._job, self._counts, self._min_count = job, counts, min_count
        self._plan, self._switch_level = plan, switch_level
        self._node_ranks = min(job.team.gather(len(job.team.node_ranks)))
        self._workers = job.team.total(job.threads)
        self._spent = 0.0

    @property
    def bits_allowance(self) -> int:
        return int(self._job.memory * BITS_SHARE)

    def can_search(self, extent: Extent) -> bool:
        return self._plan != "rows" and fits_search(
            extent.n_rows, extent.n_entries, self._job.memory * self._node_ranks
        )

    def choose(self, extent: Extent, work: Work, has_bits: bool) -> Method:
        is_forced = self._switch_level is not None
        if self._switch_level is not None and work.length < self._switch_level:
            return Method.DIRECT
        costs = {Method.BITS: self._cost_with_bits(extent, work, has_bits)}
        bits_bytes = bytes_of_tiles(work.n_live_items, 1 if is_forced else extent.most_rows)
        bits_fit = bits_bytes <= max(self.bits_allowance, GROUP_BYTES if is_forced else 0)
        if not has_bits and (self._plan == "search" or not bits_fit):
            costs = {Method.DIRECT: self._cost_directly(extent, work)}
        elif not has_bits and not is_forced:
            costs[Method.DIRECT] = self._cost_directly(extent, work)
        method = min(costs, key=costs.__getitem__)
        if self.can_search(extent):
            foreseen = max(self._spent + costs[method], self._least_cost_of_all_levels(extent))
            if self._plan == "search" or (
                foreseen > self._cost_of_starting_search(extent) and not (is_forced and has_bits)
            ):
                return Method.SEARCH
        return method

    def charge(self, extent: Extent, work: Work, method: Method, had_bits: bool) -> None:
        is_direct = method is Method.DIRECT
        self._spent += (
            self._cost_directly(extent, work) if is_direct else self._cost_with_bits(extent, work, had_bits)
        )

    def _cost_directly(self, extent: Extent, work: Work) -> float:
        if work.length == 2:
            increment = COST_OF_CACHED_INCREMENT if work.n_joins < CACHED_PAIRS else COST_OF_DISTANT_INCREMENT
            return self._level_cost(increment * extent.n_pairs, COST_OF_TRIANGLE_CELL * work.n_joins)
        walking = COST_OF_PREFIX_PROBE * extent.n_pairs + COST_OF_CANDIDATE_TEST * work.n_tests
        return self._level_cost(walking, COST_OF_JOIN * work.n_joins)

    def _cost_with_bits(self, extent: Extent, work: Work, has_bits: bool) -> float:
        n_tiles = max(extent.n_rows / TILE_ROWS, self._job.team.size)
        n_bytes = bytes_of_tiles(work.n_live_items, extent.n_rows)
        building = 0 if has_bits else COST_OF_SET_BIT * extent.n_entries + COST_OF_TILE_BYTE * n_bytes
        return self._level_cost(
            building + COST_OF_TILE_CANDIDATE * n_tiles * work.n_candidates, COST_OF_JOIN * work.n_joins
        )

    def _level_cost(self, shared_out: float, on_every_rank: float) -> float:
        return COST_OF_LEVEL + on_every_rank + shared_out / self._workers

    def _cost_of_starting_search(self, extent: Extent) -> float:
        n_cells = extent.n_entries + extent.n_rows
        first_frames = min(
            cost_of_lists(n_cells, extent.n_pairs), cost_of_bits(len(self._counts), extent.n_rows)
        )
        return (COST_OF_PACKED_ENTRY * n_cells + first_frames) / self._workers

    def _least_cost_of_all_levels(self, extent: Extent) -> float:
        """Dense data gives itself away at once: even independent items would make a great many itemsets."""
        n_itemsets = itemsets_if_independent(self._counts, extent.n_rows, self._min_count)
        return self._cost_with_bits(extent, Work(0, 0, n_itemsets, n_itemsets, 0), has_bits=True)


def itemsets_if_independent(counts: Array, n_rows: int, min_count: int) -> int:
    """About how many frequent sets the commonest items would make: a knapsack over logarithms of supports."""
    n_items, n_steps = 40, 128
    if n_rows <= min_count:
        return 0
    step = np.log(n_rows / min_count) / n_steps
    ways = np.zeros(n_steps + 1)
    ways[0] = 1
    for size in np.ceil(np.log(np.maximum(n_rows / counts[-n_items:], 1)) / step).astype(int).tolist():
        ways[size:] += ways[: max(n_steps + 1 - size, 0)]
    return int(ways.sum())
