"""The Oracle's counter: it counts blocks as they go by and keeps none, so its memory ignores their number."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.counting import costs
from parallel_mining.counting.bit_vectors import (
    VECTOR_BYTES,
    BitCounter,
    bytes_of_tiles,
    one_tile,
    prefix_cache,
)
from parallel_mining.counting.class_vectors import ClassCounter, bytes_of_slab, partners_in, tile_scratch
from parallel_mining.counting.counter import Counter, n_counted, nodes_of_first_items
from parallel_mining.counting.direct import DirectCounter, prefix_table, row_scratch
from parallel_mining.counting.pair_tallies import pair_ways
from parallel_mining.counting.pairs import Band
from parallel_mining.kernels.arrays import NO_ROWS, Array, Rows, aligned_words
from parallel_mining.kernels.candidates import NOT_COUNTED, Candidates
from parallel_mining.kernels.direct import count_directly
from parallel_mining.kernels.streaming import (
    OpenClasses,
    OpenTile,
    stream_classes,
    stream_tiles,
)
from parallel_mining.kernels.tiles import TILE_ROWS, TILE_WORDS

# The part of the budget for all threads' vectors, and what they take besides from the allowance for the runtime.
VECTORS_SHARE, VECTORS_BYTES = 1 / 5, 24 * MEGABYTE


class Tally(NamedTuple):
    """One thread's running weights. They are complete once `NO_ROWS` has been added."""

    add: Callable[[Rows], None]
    weights: Array


type StartTally = Callable[[], Tally]


def tally(
    job: Job,
    blocks: Iterable[Rows],
    starts: Sequence[StartTally],
    prepare: Callable[[Rows], Rows] | None = None,
) -> list[Array]:
    """Each kind of tally's weights in this rank's blocks, which the counting thread first `prepare`s."""

    def add(tallies: list[Tally], rows: Rows) -> None:
        rows = prepare(rows) if prepare else rows
        for running in tallies if rows.n_rows else ():
            running.add(rows)

    first, *others = job.fold(lambda: [start() for start in starts], add, blocks)
    for tallies in (first, *others):
        for running, total in zip(tallies, first, strict=True):
            running.add(NO_ROWS)
            if running is not total:
                np.add(total.weights, running.weights, out=total.weights)
    return [total.weights for total in first]


@dataclass(frozen=True, eq=False)
class Tallies:
    """Picks the cheapest way to count about `n_rows` rows, which hold the items about `counts` times.

    Ranks may choose differently: the counts are the same.
    """

    job: Job
    n_rows: float
    counts: Array
    # Rows of unequal lengths have more pairs than their counts suggest.
    known_row_pairs: int = 0

    @classmethod
    def of_share(cls, job: Job, n_rows: int, counts: Array) -> Tallies:
        """For a rank's share of all these rows."""
        return cls(job, n_rows / job.team.size, counts / job.team.size)

    @classmethod
    def of_held(cls, job: Job, rows: DirectCounter, counts: Array) -> Tallies:
        """For what pruning has left of rows with these counts."""
        return cls(job, rows.n_rows, counts * (rows.n_entries / counts.sum()), rows.n_pairs)

    def count_band(self, band: Band, blocks: Iterable[Rows]) -> Array:
        return tally(self.job, blocks, [self.of_band(band)])[0]

    def of_band(self, band: Band) -> StartTally:
        n_row_pairs = max(self.n_row_pairs(self.counts.sum()), self.known_row_pairs)
        ways = pair_ways(self.counts, self.n_rows, n_row_pairs, band.lines)
        cheapest = min((way for way in ways if self.has_room(way.bytes_of_thread)), key=lambda way: way.cost)

        def start() -> Tally:
            triangle = band.empty_triangle()
            return Tally(cheapest.start(triangle, len(self.counts)), triangle.counts)

        return start

    def of_tree(self, candidates: Candidates) -> StartTally:
        return _Ways(self, candidates).cheapest()

    def counter_for(self, blocks: Iterable[Rows], triples: Candidates) -> Counter:
        """For blocks that can be read again, and candidates that are made by joining these triples."""
        ways = _Ways(self, triples)
        # The longer candidates will be counted on the same vectors, and they favour classes.
        if ways.class_cost and ways.class_cost.counting < ways.tile_cost.counting:
            if self.has_room(bytes_of_slab(len(ways.partners.items)) // 2):
                return ClassCounter(self.job, blocks, ways.partners, self.allowance)
        elif bytes_of_tiles(len(ways.live_items), int(self.n_rows)) <= self.allowance:
            return BitCounter(self.job, blocks, ways.live_items, len(self.counts), self.allowance)
        return StreamCounter(self, blocks)

    @property
    def allowance(self) -> int:
        return int(self.job.memory * VECTORS_SHARE) + VECTORS_BYTES

    @property
    def n_tiles(self) -> float:
        return max(self.n_rows / TILE_ROWS, 1)

    def n_row_pairs(self, n_entries: float) -> float:
        return float(n_entries) ** 2 / (2 * max(self.n_rows, 1))

    def has_room(self, bytes_of_thread: int) -> bool:
        return self.job.threads * bytes_of_thread <= self.allowance


class StreamCounter:
    """A `Counter` that goes through its blocks again for each batch of candidates."""

    def __init__(self, tallies: Tallies, blocks: Iterable[Rows]) -> None:
        self._tallies, self._blocks, self.n_rows = tallies, blocks, int(tallies.n_rows)

    def count(self, candidates: Candidates) -> Array:
        return tally(self._tallies.job, self._blocks, [self._tallies.of_tree(candidates)])[0]


class _Ways:
    """The three ways to tally one tree of candidates."""

    def __init__(self, tallies: Tallies, candidates: Candidates) -> None:
        self._tallies, self._candidates, self._n_items = tallies, candidates, len(tallies.counts)
        self._first_nodes = nodes_of_first_items(candidates, self._n_items)
        self.live_items = np.flatnonzero(np.bincount(candidates.tree.items))
        self._n_entries, self._n_nodes = tallies.counts[self.live_items].sum(), len(candidates.ends)
        self.tile_cost = costs.cost_of_tiles(
            tallies.n_tiles, self._n_entries, len(self.live_items), self._n_nodes
        )

    @cached_property
    def partners(self) -> Rows:
        return partners_in(self._candidates.tree, self._n_items)

    @cached_property
    def class_cost(self) -> costs.Cost | None:
        """None if there are items or pairs to count, whose rows the classes leave out."""
        if (self._candidates.targets[self._candidates.tree.depths < 2] != NOT_COUNTED).any():
            return None
        tallies = self._tallies
        return costs.cost_of_classes(
            self.tile_cost, tallies.n_tiles, self._n_nodes, self.partners, tallies.counts, tallies.job.threads
        )

    def cheapest(self) -> StartTally:
        tallies, tile_bytes = self._tallies, bytes_of_tiles(len(self.live_items), 1)
        # A pair of a row leads to the candidates that it begins, if it begins any.
        n_row_pairs, n_cells = tallies.n_row_pairs(self._n_entries), len(self.live_items) ** 2 / 2
        ways = {
            self._directly: costs.cost_of_direct(n_row_pairs, n_row_pairs * self._n_nodes / max(n_cells, 1))
        }
        if tallies.has_room(tile_bytes):
            ways[self._on_tiles] = sum(self.tile_cost)
        if self.class_cost and tallies.has_room(tile_bytes + VECTOR_BYTES * len(self.partners.items)):
            ways[self._on_classes] = sum(self.class_cost)
        return min(ways, key=ways.__getitem__)

    def _directly(self) -> Tally:
        candidates, weights = self._candidates, self._no_weights()
        table, scratch = (
            prefix_table(candidates, self._n_items),
            row_scratch(self._n_items, candidates.tree.height),
        )
        return Tally(lambda rows: count_directly(rows, candidates, table, scratch, weights), weights)

    def _on_tiles(self) -> Tally:
        tile = OpenTile(one_tile(self.live_items, self._n_items), np.zeros(2, np.int64))
        prefixes, weights = prefix_cache(self._candidates), self._no_weights()
        return Tally(lambda rows: stream_tiles(rows, tile, self._candidates, prefixes, weights), weights)

    def _on_classes(self) -> Tally:
        candidates, weights, place = self._candidates, self._no_weights(), np.zeros(2, np.int64)
        words = aligned_words(len(self.partners.items) * TILE_WORDS)
        classes = OpenClasses(self.partners, self._first_nodes, words, np.zeros(self._n_items, np.int64))
        scratch, starts = tile_scratch(self.live_items, self._n_items), np.empty(self._n_items, np.int32)
        prefixes = prefix_cache(candidates)
        return Tally(
            lambda rows: stream_classes(rows, place, scratch, classes, candidates, starts, prefixes, weights),
            weights,
        )

    def _no_weights(self) -> Array:
        return np.zeros(n_counted(self._candidates), np.int64)
