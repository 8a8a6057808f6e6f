"""The triangle of all pairs, in bands that fit a budget."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.counting.candidates import Level
from parallel_mining.counting.counter import accumulate
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.pairs import count_pairs


@dataclass(frozen=True, eq=False)
class Band:
    """The pairs whose smaller item is `first_item` or one of the next few; `starts` has a place for each."""

    first_item: int
    starts: Array

    @classmethod
    def whole(cls, n_items: int) -> "Band":
        return cls(0, np.concatenate(([0], np.arange(n_items - 1, 0, -1).cumsum())))

    def __len__(self) -> int:
        return int(self.starts[-1])

    def count(self, job: Job, blocks: Iterable[Rows]) -> Array:
        """The pairs' counts in this rank's blocks. No count passes the limit on rows, so 32 bits hold it."""
        origins = self.origins()
        return accumulate(
            job,
            blocks,
            lambda rows, counts: count_pairs(rows, self.first_item, origins, counts),
            len(self),
            np.int32,
        )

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


def bands_of(n_items: int, most_pairs: int) -> Iterator[Band]:
    starts, first = Band.whole(n_items).starts, 0
    while first < n_items - 1:
        stop = max(int(np.searchsorted(starts, starts[first] + most_pairs, side="right")) - 1, first + 1)
        yield Band(first, starts[first : stop + 1] - starts[first])
        first = stop
