"""Apriori's counter, which keeps no rows: every count is a scan of the data."""

from collections.abc import Iterator

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.counting.counter import accumulate, height_of, n_counted, nodes_of_first_items
from parallel_mining.counting.direct import pruned
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import Array, Rows, aligned_words
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.kernels.intrinsics import LANES
from parallel_mining.kernels.pruning import DROPPED
from parallel_mining.kernels.subsets import Party, count_subsets


class ScanCounter:
    """The candidates of one count have one length. Unlike other counters it is collective, as reading is."""

    def __init__(self, job: Job, transactions: Transactions, new_ids: Array, n_items: int) -> None:
        self._job, self._transactions, self._new_ids = job, transactions, new_ids
        self.n_items, self.n_rows = n_items, len(transactions)

    @property
    def blocks(self) -> Iterator[Rows]:
        return self._job.map(
            lambda rows: pruned(rows, self._new_ids, 2)[0], self._transactions.read(self._job)
        )

    def count(self, candidates: Candidates) -> Array:
        first_nodes, height = nodes_of_first_items(candidates, self.n_items), height_of(candidates)
        new_ids = np.where(np.isin(self._new_ids, candidates.tree.items), self._new_ids, np.int32(DROPPED))

        def add(rows: Rows, weights: Array) -> None:
            party = Party(
                aligned_words(LANES * self.n_items),
                aligned_words(LANES * height),
                *np.zeros((2, self.n_items + 1), np.int32),
            )
            count_subsets(pruned(rows, new_ids, height)[0], candidates, first_nodes, party, weights)

        return accumulate(self._job, self._transactions.read(self._job), add, n_counted(candidates))
