"""The negative border: the infrequent itemsets all of whose subsets are frequent."""

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.counting.candidates import rows_of
from parallel_mining.counting.pairs import Band
from parallel_mining.data.transactions import Catalogue
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.listing import Batch
from parallel_mining.patterns.listing import BATCH_ITEMSETS


class Border:
    """Every rank adds the same candidates, with their exact counts. The root keeps the infrequent ones.

    `batches` wait in scratch space, and have the catalogue's ids where the candidates had the miner's.
    """

    def __init__(self, job: Job, catalogue: Catalogue, min_count: int) -> None:
        self._is_kept, self._min_count = job.team.is_root, min_count
        self._first_frequent = int(np.searchsorted(catalogue.item_counts, min_count))
        self.batches: Spool[Batch] = Spool(0)
        items = np.arange(catalogue.n_items, dtype=np.int32) - self._first_frequent
        self.add(items.reshape(-1, 1), catalogue.item_counts)

    def add(self, itemsets: Array, counts: Array) -> None:
        for start in range(0, len(counts) * self._is_kept, BATCH_ITEMSETS):
            if len(rows := start + np.flatnonzero(counts[start : start + BATCH_ITEMSETS] < self._min_count)):
                infrequent = rows_of(itemsets[rows] + self._first_frequent)
                self.batches.append(Batch(infrequent, counts[rows].astype(np.int64)))

    def add_pairs(self, band: Band, counts: Array) -> None:
        for start in range(0, len(counts) * self._is_kept, BATCH_ITEMSETS):
            cells = np.arange(start, min(start + BATCH_ITEMSETS, len(counts)))
            self.add(band.pairs_at(cells), counts[cells])
