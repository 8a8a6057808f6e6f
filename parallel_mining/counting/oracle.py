"""The Oracle: exact counts of given itemsets in one pass, with arrays for items and pairs and a tree for the rest."""

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.counting.candidates import arranged
from parallel_mining.counting.direct import pruned
from parallel_mining.counting.pairs import Band, n_pairs_of
from parallel_mining.counting.tallies import Tallies, tally
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.pruning import DROPPED

# The triangle is used if it is this small, or if it has no more cells than this for each pair that is asked for.
FEW_CELLS = 1 << 20
CELLS_OF_PAIR = 4


class Oracle:
    """`itemsets` are sets of the transactions' items, with rising ids, in any order. An empty one counts 0."""

    def __init__(self, job: Job, transactions: Transactions, itemsets: Rows) -> None:
        self._job, self._transactions, self._itemsets = job, transactions, itemsets
        catalogue, lengths = transactions.catalogue, itemsets.lengths
        live = np.flatnonzero(np.bincount(itemsets.where(lengths > 1).items))
        self._new_ids = np.full(catalogue.n_items, DROPPED, np.int32)
        self._new_ids[live] = np.arange(len(live))
        renumbered = Rows(itemsets.offsets, self._new_ids[itemsets.items])
        tallies = Tallies.of_share(job, catalogue.n_rows, catalogue.item_counts[live])
        self._parts = []
        is_pair, is_longer = lengths == 2, lengths > 2
        n_pairs = int(np.count_nonzero(is_pair))
        # A handful of pairs is quicker in a tree than among all the pairs of a row.
        if n_pairs > len(live) and n_pairs_of(len(live)) <= max(FEW_CELLS, CELLS_OF_PAIR * n_pairs):
            band, (firsts, seconds) = Band.whole(len(live)), renumbered.where(is_pair).items.reshape(-1, 2).T
            self._parts.append((is_pair, tallies.of_band(band), band.origins()[firsts] + seconds))
            is_pair = np.zeros_like(is_pair)
        for is_asked in filter(np.any, (is_pair, is_longer)):
            candidates, places = arranged(renumbered.where(is_asked))
            self._parts.append((is_asked, tallies.of_tree(candidates), places))

    def count(self) -> Array:
        """The itemsets' counts, in their order. Single items need no pass: the catalogue has them. Collective."""
        offsets, items = self._itemsets
        counts, is_single = np.zeros(len(offsets) - 1, np.int64), self._itemsets.lengths == 1
        counts[is_single] = self._transactions.catalogue.item_counts[items[offsets[:-1][is_single]]]
        if self._parts:
            blocks, starts = self._transactions.read(self._job), [start for _, start, _ in self._parts]
            tallied = tally(self._job, blocks, starts, lambda rows: pruned(rows, self._new_ids, 2)[0])
            for (is_asked, _, places), weights in zip(self._parts, tallied, strict=True):
                counts[is_asked] = self._job.team.sum(weights)[places]
        return counts
