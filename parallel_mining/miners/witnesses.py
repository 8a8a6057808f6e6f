"""What generators with included items need from the baskets that a selection leaves out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.counting.candidates import candidates_of, rows_of
from parallel_mining.counting.direct import DirectCounter
from parallel_mining.counting.levels import Level
from parallel_mining.data.selection import Selection, holders_in
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.pruning import DROPPED


class Witnesses:
    """For each included item, the baskets that hold all the others. `sizes` has their numbers.

    An itemset is a generator only if its count rises without any one of its items, the included ones too.
    Its other items are numbered by their places in `items`.
    """

    def __init__(self, job: Job, source: Transactions, include: Sequence[int], items: Array) -> None:
        self._team, self._item_counts = job.team, source.catalogue.item_counts[items]
        self._counters: list[DirectCounter] = []
        self.sizes: list[int] = []
        for left_out in include:
            others = [item for item in include if item != left_out]
            new_ids = np.full(source.catalogue.n_items, DROPPED, np.int32)
            new_ids[items] = np.arange(len(items))
            counter = DirectCounter(replace(job, memory=job.memory // (2 * len(include))), len(items))
            counter.fill(source.read(job), partial(_holders, others, new_ids))
            self._counters.append(counter)
            self.sizes.append(len(Selection(job, source, others)))

    def vet(self, own: Level) -> Level:
        """Those of this rank's itemsets whose counts rise without each included item. Collective."""
        if own.length == len(self._counters) == 1:
            return own.take(self._item_counts[own.itemsets[:, 0]] > own.counts)
        for counter in self._counters:
            counts = [
                self._team.sum(counter.count(candidates_of(rows_of(table))))
                for table in self._team.gather(own.itemsets)
            ]
            own = own.take(counts[self._team.rank] > own.counts)
        return own


def _holders(required: Sequence[int], new_ids: Array, rows: Rows) -> tuple[Rows, int]:
    return holders_in(rows, required, new_ids), 0
