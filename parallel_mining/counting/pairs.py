"""The triangle of all pairs, in bands that fit a budget."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.counting.counter import accumulate
from parallel_mining.counting.levels import Level
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.pairs import Triangle
from parallel_mining.kernels.sparse_pairs import count_pairs_begun, list_pairs

# Listing, sending and sorting a pair takes the memory and time of this many cells of the triangle.
CELLS_PER_OCCURRENCE = 10


@dataclass(frozen=True, eq=False)
class Band:
    """The pairs whose smaller item is `first_item` or one of the next few; `starts` has a place for each."""

    first_item: int
    starts: Array
    # Set for a band that is mostly empty: how often its pairs occur on all ranks.
    n_occurring: int = 0

    @classmethod
    def whole(cls, n_items: int) -> Band:
        return cls(0, np.concatenate(([0], np.arange(n_items - 1, 0, -1).cumsum())))

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def lines(self) -> slice:
        return slice(self.first_item, self.first_item + len(self.starts) - 1)

    def empty_triangle(self) -> Triangle:
        """No count passes the limit on rows, so 32 bits hold it."""
        return Triangle(self.first_item, self.origins(), np.zeros(len(self), np.int32))

    def sparsely_reaching(self, min_count: int, job: Job, blocks: Iterable[Rows]) -> Level:
        """The frequent pairs of all ranks, from a list of those that occur in place of the cells. Collective."""
        origins, cells, n_listed = self.origins(), np.empty(self.n_occurring, np.int64), 0
        for rows in blocks:
            n_listed = list_pairs(rows, self.first_item, origins, cells, n_listed)
        cells, counts = np.unique(np.concatenate(job.team.gather(cells[:n_listed])), return_counts=True)
        return Level(self.pairs_at(cells[counts >= min_count]), counts[counts >= min_count])

    def pairs_at(self, positions: Array) -> Array:
        lines = np.searchsorted(self.starts, positions, side="right") - 1
        return np.stack((self.first_item + lines, positions - self.origins()[lines]), axis=1).astype(np.int32)

    def reaching(self, min_count: int, counts: Array) -> Level:
        cells = np.flatnonzero(counts >= min_count)
        return Level(self.pairs_at(cells), counts[cells].astype(np.int64))

    def origins(self) -> Array:
        return self.starts[:-1] - (self.first_item + np.arange(1, len(self.starts)))


NO_PAIRS = Band.whole(0)


def n_pairs_of(n_items: int) -> int:
    return n_items * (n_items - 1) // 2


def pairs_begun(job: Job, blocks: Iterable[Rows], n_items: int) -> Array:
    """How often each item is the smaller of a pair, on all ranks. Collective."""
    return job.team.sum(accumulate(job, blocks, count_pairs_begun, n_items))


def bands_of(n_items: int, most_pairs: int, n_begun: Array | None = None) -> Iterator[Band]:
    """Given `pairs_begun`, a band is sparse where the same memory and time then reach further."""
    starts, first = Band.whole(n_items).starts, 0
    occurring = None if n_begun is None else np.concatenate(([0], np.maximum(n_begun[:-1], 1).cumsum()))

    def reach(totals: Array, most: int) -> int:
        return int(np.searchsorted(totals, totals[first] + most, side="right")) - 1

    while first < n_items - 1:
        stop, n_occurring = max(reach(starts, most_pairs), first + 1), 0
        if occurring is not None and (further := reach(occurring, most_pairs // CELLS_PER_OCCURRENCE)) > stop:
            stop, n_occurring = further, int(occurring[further] - occurring[first])
        yield Band(first, starts[first : stop + 1] - starts[first], n_occurring)
        first = stop
