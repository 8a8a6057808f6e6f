"""A view of some transactions: the baskets that hold given items, with fewer items in them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data.transactions import Catalogue, Transactions
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.pruning import DROPPED
from parallel_mining.kernels.selecting import keep_holders


class Selection(Transactions):
    """The baskets that hold all `required` items, without these and the `dropped` ones.

    Its item `i` is item `source_ids[i]` of the source. Making one is collective; with `required` items it
    takes a pass, to count the others afresh.
    """

    def __init__(
        self, job: Job, source: Transactions, required: Sequence[int], dropped: Sequence[int] = ()
    ) -> None:
        whole, self.is_input = source.catalogue, source.is_input
        self.name, self.source, self._required = source.name, source, required
        n_rows, counts = self._tally(job) if required else (whole.n_rows, whole.item_counts.copy())
        counts[[*required, *dropped]] = 0
        self.source_ids = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
        self._new_ids = np.full(whole.n_items, DROPPED, np.int32)
        self._new_ids[self.source_ids] = np.arange(len(self.source_ids))
        identity = repr((whole.fingerprint, sorted(required), sorted(dropped))).encode()
        self.catalogue = Catalogue(
            n_rows,
            counts[self.source_ids],
            whole.labels.take(self.source_ids),
            hashlib.sha256(identity).hexdigest()[: len(whole.fingerprint)],
        )

    def partition(self, job: Job) -> Iterator[Rows]:
        return self.among(self.source.partition(job))

    def among(self, blocks: Iterable[Rows]) -> Iterator[Rows]:
        """What it takes of some rows of the source."""
        selected = (holders_in(rows, self._required, self._new_ids) for rows in blocks)
        return (rows for rows in selected if rows.n_rows)

    def _tally(self, job: Job) -> tuple[int, Array]:
        counts = np.zeros(self.source.catalogue.n_items, np.int64)
        same_ids = np.arange(len(counts), dtype=np.int32)
        with job.journal.phase("selecting"):
            for rows in self.source.read(job):
                np.add.at(counts, holders_in(rows, self._required, same_ids).items, 1)
            counts = job.team.sum(counts)
        return int(counts[self._required[0]]), counts


def holders_in(rows: Rows, required: Sequence[int], new_ids: Array) -> Rows:
    """The rows that hold all required items, under new ids in any order."""
    kept = Rows(np.empty_like(rows.offsets), np.empty_like(rows.items))
    n_rows = keep_holders(rows, np.array(required, np.int32), new_ids, kept)
    kept.offsets.resize(n_rows + 1, refcheck=False)
    kept.items.resize(kept.offsets[n_rows], refcheck=False)
    return kept
