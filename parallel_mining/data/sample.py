"""A share of some baskets, evenly spaced so that sorted data gives a fair sample."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import Rows


class Sample(Transactions):
    """Only for converting, which counts the items afresh: the catalogue is still that of all the baskets."""

    def __init__(self, whole: Transactions, share: Fraction) -> None:
        self.name, self.catalogue = whole.name, whole.catalogue
        self._whole, self._share = whole, share

    def partition(self, job: Job) -> Iterator[Rows]:
        n_seen = 0
        for rows in self._whole.partition(job):
            n_due = np.ceil(np.arange(n_seen, n_seen + rows.n_rows + 1) * float(self._share))
            is_taken = np.diff(n_due) > 0
            n_seen += rows.n_rows
            yield Rows.from_lengths(rows.lengths[is_taken], rows.items[is_taken.repeat(rows.lengths)])
