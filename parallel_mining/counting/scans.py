"""Apriori's counter, which keeps no rows: every count is a scan of the data."""

from collections.abc import Iterator

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.counting.direct import pruned
from parallel_mining.counting.tallies import Tallies, tally
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.kernels.pruning import DROPPED


class ScanCounter:
    """The candidates of one count have one length. Unlike other counters it is collective, as reading is."""

    def __init__(self, job: Job, transactions: Transactions, new_ids: Array, counts: Array) -> None:
        self._job, self._transactions, self._new_ids = job, transactions, new_ids
        self.n_items, self.n_rows = len(counts), len(transactions)
        self.tallies = Tallies.of_share(job, self.n_rows, counts)

    @property
    def blocks(self) -> Iterator[Rows]:
        return self._job.map(
            lambda rows: pruned(rows, self._new_ids, 2)[0], self._transactions.read(self._job)
        )

    def count(self, candidates: Candidates) -> Array:
        new_ids = np.where(np.isin(self._new_ids, candidates.tree.items), self._new_ids, np.int32(DROPPED))
        blocks, length = self._transactions.read(self._job), candidates.tree.height
        starts = [self.tallies.of_tree(candidates)]
        return tally(self._job, blocks, starts, lambda rows: pruned(rows, new_ids, length)[0])[0]
