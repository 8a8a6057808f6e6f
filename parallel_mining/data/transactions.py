"""Baskets as the miners see them, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.team import Team
from parallel_mining.data.basket_ids import BasketIds
from parallel_mining.data.labels import Labels
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, Rows

# Counts and item ids are 32-bit inside kernels.
MOST_ROWS = 2**31 - 1
MOST_ITEMS = 100_000_000
# A block is the unit of reading and of threading: large enough to hide Python, small enough for the cache.
BLOCK_ENTRIES = 1 << 18


@dataclass(frozen=True, eq=False)
class Catalogue:
    """What is known of the baskets without reading them.

    Items are numbered by rising count, then by the label's hash, so the frequent ones come last.
    """

    n_rows: int
    item_counts: Array
    labels: Labels
    fingerprint: str

    @property
    def n_items(self) -> int:
        return len(self.item_counts)

    @property
    def n_entries(self) -> int:
        return int(self.item_counts.sum())


class Transactions(ABC):
    """Baskets. Each row holds distinct item ids in rising order."""

    name: str
    catalogue: Catalogue
    # Whether reading these rows is a pass over the user's data.
    is_input = True
    # How the input was read, and what was left out of it.
    form = "baskets"
    ids: BasketIds | None = None
    columns: tuple[str, ...] = ()

    def __len__(self) -> int:
        return self.catalogue.n_rows

    def __repr__(self) -> str:
        return f"<Transactions {self.name}: {len(self):,} baskets, {self.catalogue.n_items:,} items>"

    def ids_of(self, rows: Any) -> Any:
        """An Arrow array of these baskets' ids: text, or the row numbers, from 0, if the input had no ids.

        Not collective. Unless the baskets are in a store, only rank 0 has their ids.
        """
        import pyarrow as pa

        rows = np.ascontiguousarray(rows, np.int64)
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self):
            raise InputError(f"the baskets of {self.name} are numbered from 0 to {len(self) - 1:,}")
        if self.ids:
            return self.ids.take(rows)
        return pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(rows)])

    def read(self, job: Job) -> Iterator[Rows]:
        """The partition, recorded in the journal as one pass."""
        job.journal.passes += self.is_input
        activity, n_read = job.journal.activity, 0
        n_expected = max(self.catalogue.n_entries / job.team.size, 1)
        for block in job.journal.timed_reading(self.partition(job)):
            n_read += len(block.items)
            job.journal.show(activity, min(n_read / n_expected, 1))
            yield block

    def read_on_root(self, job: Job) -> Iterable[Rows]:
        """All rows in order on the root, and none elsewhere. The call is collective, and the reading is not."""
        return self.read(replace(job, team=Team())) if job.team.is_root else ()

    @abstractmethod
    def partition(self, job: Job) -> Iterator[Rows]:
        """This rank's rows in blocks: together the ranks read every row once. Collective; exhaust it."""
