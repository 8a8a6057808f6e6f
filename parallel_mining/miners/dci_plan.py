"""Choosing, level by level, among DCI's methods by their estimated costs.

Some methods are dear to start and then quick, and how many levels are left is unknown. So the level-wise
methods go on until their recurring costs add up to that of starting the search.
"""

from enum import Enum
from typing import NamedTuple

import numpy as np

from parallel_mining.counting import costs
from parallel_mining.counting.bit_vectors import VECTOR_BYTES, bytes_of_tiles
from parallel_mining.counting.class_vectors import bytes_of_slab
from parallel_mining.counting.direct import DirectCounter
from parallel_mining.counting.levels import Level
from parallel_mining.counting.pair_tallies import pair_ways
from parallel_mining.counting.tallies import VECTORS_BYTES
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.projecting import cost_of_bits, cost_of_lists
from parallel_mining.kernels.tiles import TILE_ROWS
from parallel_mining.miners.problem import Problem
from parallel_mining.miners.search import Bulk, distinct_share, fits_search, merged_bulk

PLANS = ("rows", "search")
BITS_SHARE = 1 / 4

# Rough nanoseconds on one core; only their ratios matter.
COST_OF_LEVEL = 1_000_000
COST_OF_JOIN = 15.0
COST_OF_TRIANGLE_CELL = 0.7
COST_OF_NEW_BYTE = 0.15
COST_OF_SCRATCH_BYTE = 0.3
COST_OF_PACKED_ENTRY = 3.0
COST_OF_BRANCHING, COST_OF_POOLED_BYTE = 3_000_000, 0.7
# The search reads its rows at random.
CACHED_CELLS, SLOWDOWN_PAST_CACHE = 1 << 22, 2.5
ENTRIES_WORTH_A_SAMPLE = 1 << 20
# A level of three or more items is seldom the last, so what it builds serves about this much counting.
LEVELS_EXPECTED = 2


class Method(Enum):
    DIRECT = "direct"
    STREAM = "streamed bit vectors"
    BITS = "bit vectors"
    CLASS_BITS = "class bit vectors"
    BRANCHES = "branches"
    SEARCH = "search"


# These keep nothing but the rows, so any method can follow them.
ON_ROWS = (Method.DIRECT, Method.STREAM)


class Extent(NamedTuple):
    """The size of all ranks' rows together, the most rows on one rank, and whether the search has room."""

    n_rows: int
    n_entries: int
    n_pairs: int
    most_rows: int
    can_search: bool
    # The search merges equal rows, and the level-wise methods do not.
    distinct_share: float = 1


class Work(NamedTuple):
    """A level before it is counted. `n_tests` is how often a row holds the parent of a candidate."""

    length: int
    n_live_items: int
    n_joins: int
    n_candidates: int
    n_tests: float
    partners: Rows | None = None

    def surviving(self, n_candidates: int) -> Work:
        return self._replace(
            n_candidates=n_candidates, n_tests=self.n_tests * n_candidates / max(self.n_joins, 1)
        )


class Estimate(NamedTuple):
    """A method's costs, shared among all threads, and the memory that it needs."""

    building: float
    counting: float
    # What must be in memory even if the rest goes to scratch space.
    least_bytes: int = 0


class Planner:
    """All its inputs are the same on every rank, and so are its choices."""

    def __init__(self, problem: Problem) -> None:
        job = problem.job
        self._job, self._counts = job, problem.counts
        self._n_if_independent = itemsets_if_independent(
            problem.counts, len(problem.transactions), problem.question.min_count
        )
        self._plan, self._switch_level = problem.settings.plan, problem.settings.switch_level
        threads = job.team.gather(job.threads)
        self._threads, self._workers = max(threads), sum(threads)
        self.bits_allowance = int(job.memory * BITS_SHARE)
        self._method = Method.DIRECT
        self._spent = self._cost_of_candidate = 0.0
        self._n_class_joins = 0

    def searches_at_once(self, bulk: Bulk) -> bool:
        """Whether the catalogue alone shows that the search is best, so the rows need not be held for the choice."""
        if self._plan == "rows" or self._switch_level or not fits_search(self._job, self._counts, bulk):
            return False
        # No row has more pairs than the items make.
        extent = Extent(*bulk, bulk.n_entries * len(self._counts) // 2, bulk.n_rows, can_search=True)
        return self._plan == "search" or self._least_cost_of_all_levels(
            extent
        ) > self._cost_of_starting_search(extent)

    def measure(self, rows: DirectCounter) -> Extent:
        """Collective."""
        job, sizes = self._job, (rows.n_rows, rows.n_entries, rows.n_pairs)
        n_rows, n_entries, n_pairs = zip(*job.team.gather(sizes), strict=True)
        bulk = Bulk(sum(n_rows), sum(n_entries))
        can_search = self._plan != "rows" and fits_search(
            job, self._counts, merged_bulk(job, self._counts, bulk, rows.blocks)
        )
        is_sampled = can_search and bulk.n_entries > ENTRIES_WORTH_A_SAMPLE
        share = distinct_share(job, rows.blocks, 1) if is_sampled else 1
        return Extent(*bulk, sum(n_pairs), max(n_rows), can_search, share)

    def choose(self, extent: Extent, work: Work) -> Method:
        if work.length < (self._switch_level or 0):
            return Method.DIRECT
        estimates = {
            method: estimate
            for method, estimate in self._estimates(extent, work).items()
            if self._allows(method, estimate)
        }
        if self._switch_level and len(estimates) > 1:
            estimates.pop(Method.DIRECT, None)
        repeats = LEVELS_EXPECTED if work.length > 2 else 1
        method = min(estimates, key=lambda key: estimates[key].building + repeats * estimates[key].counting)
        if not extent.can_search:
            return method
        # Counting the pairs commits a run to building vectors too, which takes about as long again.
        next_cost = self._cost(estimates[method], work) * (2 if work.length == 2 else 1)
        foreseen = max(self._spent + next_cost, self._least_cost_of_all_levels(extent))
        return (
            Method.SEARCH
            if self._plan == "search" or foreseen > self._cost_of_starting_search(extent)
            else method
        )

    def branches_out(self, extent: Extent, frequent: Level, own_bytes: int) -> bool:
        """Whether to pool the class vectors, of which this rank holds so many bytes. Collective.

        It pays once making every candidate on every rank has cost as much. There is no way back to the search, so
        even the most itemsets that could be left must cost less than starting that.
        """
        if self._plan == "rows" or self._workers == 1:
            return False
        team = self._job.team
        link_cost = (
            team.seconds_transferring * 1e9 / max(team.bytes_sent, 1) * (len(team.node_ranks) < team.size)
        )
        sizes, link_costs = zip(*team.gather((own_bytes, link_cost)), strict=True)
        pooling = COST_OF_BRANCHING + COST_OF_POOLED_BYTE * max(sizes) * (team.size > 1)
        joins_worth = (pooling + sum(sizes) * max(link_costs)) / (COST_OF_JOIN * (1 - 1 / self._workers))
        self._n_class_joins += frequent.n_joins
        if self._n_class_joins < joins_worth or sum(sizes) > self._job.node_memory * BITS_SHARE:
            return False
        n_left = frequent.most_descendants
        most_cost = n_left * (COST_OF_JOIN + self._cost_of_candidate) / self._workers
        return n_left >= joins_worth and most_cost <= self._cost_of_starting_search(extent)

    def commit(self, extent: Extent, work: Work, method: Method) -> bool:
        """Note that a level is counted this way. Returns whether that is a change."""
        estimate, is_change = self._estimates(extent, work)[method], method is not self._method
        self._spent += self._cost(estimate._replace(building=0), work) * (work.length > 2)
        self._method, self._cost_of_candidate = method, estimate.counting / max(work.n_candidates, 1)
        return is_change

    def _allows(self, method: Method, estimate: Estimate) -> bool:
        if method is self._method or method is Method.DIRECT:
            return True
        if self._plan == "search":
            return False
        if method is Method.STREAM:
            return not self._switch_level
        return estimate.least_bytes <= self.bits_allowance + VECTORS_BYTES

    def _estimates(self, extent: Extent, work: Work) -> dict[Method, Estimate]:
        """The methods that can follow the present one."""
        estimates = {self._method: Estimate(0, self._cost_of_candidate * work.n_candidates)}
        if self._method in ON_ROWS:
            estimates = {
                Method.DIRECT: self._directly(extent, work),
                Method.BITS: self._with_bits(extent, work),
            }
            if work.length > 2:
                estimates[Method.STREAM] = self._streamed(extent, work)
        if self._method is not Method.CLASS_BITS and work.partners is not None:
            estimates[Method.CLASS_BITS] = self._with_class_bits(extent, work, work.partners)
        return estimates

    def _directly(self, extent: Extent, work: Work) -> Estimate:
        if work.length > 2:
            return Estimate(0, costs.cost_of_direct(extent.n_pairs, work.n_tests))
        ways = pair_ways(self._counts, extent.n_rows, extent.n_pairs, slice(-1))
        return Estimate(0, min(way.cost for way in ways))

    def _streamed(self, extent: Extent, work: Work) -> Estimate:
        """Vectors are built anew for each level, from rows that are pruned first."""
        ways = [self._cost_of_tiles(extent, work)]
        ways += [self._cost_of_classes(extent, work, work.partners)] if work.partners else []
        return Estimate(0, COST_OF_PACKED_ENTRY * extent.n_entries + min(map(sum, ways)))

    def _with_bits(self, extent: Extent, work: Work) -> Estimate:
        n_bytes, tile_bytes = (bytes_of_tiles(work.n_live_items, n_rows) for n_rows in (extent.n_rows, 1))
        return self._kept(extent, self._cost_of_tiles(extent, work), n_bytes, tile_bytes)

    def _with_class_bits(self, extent: Extent, work: Work, partners: Rows) -> Estimate:
        return self._kept(
            extent,
            self._cost_of_classes(extent, work, partners),
            VECTOR_BYTES * costs.n_class_vectors(partners, self._counts, self._workers),
            (bytes_of_slab(len(partners.items)) + bytes_of_tiles(work.n_live_items, 1)) // 2,
        )

    def _kept(self, extent: Extent, cost: costs.Cost, n_bytes: float, bytes_of_thread: int) -> Estimate:
        """Vectors that are kept take new memory. What does not fit is written once, and read at each level."""
        room = self.bits_allowance * extent.n_rows / max(extent.most_rows, 1)
        on_scratch = COST_OF_SCRATCH_BYTE * max(n_bytes - room, 0)
        return Estimate(
            cost.building + COST_OF_NEW_BYTE * n_bytes + on_scratch,
            cost.counting + on_scratch,
            self._threads * bytes_of_thread,
        )

    def _n_tiles(self, extent: Extent) -> float:
        return max(extent.n_rows / TILE_ROWS, self._job.team.size)

    def _cost_of_tiles(self, extent: Extent, work: Work) -> costs.Cost:
        return costs.cost_of_tiles(
            self._n_tiles(extent), extent.n_entries, work.n_live_items, work.n_candidates
        )

    def _cost_of_classes(self, extent: Extent, work: Work, partners: Rows) -> costs.Cost:
        plain, n_tiles = self._cost_of_tiles(extent, work), self._n_tiles(extent)
        return costs.cost_of_classes(plain, n_tiles, work.n_candidates, partners, self._counts, self._workers)

    def _cost(self, estimate: Estimate, work: Work) -> float:
        """Every rank generates all the candidates, but shares the rest with the others."""
        generating = (COST_OF_TRIANGLE_CELL if work.length == 2 else COST_OF_JOIN) * work.n_joins
        return COST_OF_LEVEL + generating + (estimate.building + estimate.counting) / self._workers

    def _cost_of_starting_search(self, extent: Extent) -> float:
        n_cells = extent.n_entries + extent.n_rows
        first_frames = min(
            cost_of_lists(n_cells, extent.n_pairs), cost_of_bits(len(self._counts), extent.n_rows)
        )
        slowdown = SLOWDOWN_PAST_CACHE if extent.distinct_share * n_cells > CACHED_CELLS else 1
        return (
            extent.distinct_share * slowdown * (COST_OF_PACKED_ENTRY * n_cells + first_frames) / self._workers
        )

    def _least_cost_of_all_levels(self, extent: Extent) -> float:
        """Dense data gives itself away at once: even independent items would make a great many itemsets."""
        n_itemsets = self._n_if_independent
        work = Work(0, 0, n_itemsets, n_itemsets, 0)
        return self._cost(self._with_bits(extent, work), work)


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
