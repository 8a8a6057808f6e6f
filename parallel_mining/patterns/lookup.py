"""The counts of given itemsets, from a result's segments."""

from collections.abc import Sequence

import numpy as np

from parallel_mining.cluster.spool import Spool
from parallel_mining.kernels.arrays import Array, Rows, nbytes
from parallel_mining.kernels.lookup import TreeIndex, index_tree, look_up
from parallel_mining.kernels.segments import Segment


class Lookup:
    """Indexes each segment when it is first searched, and keeps the indexes that `allowance` has room for."""

    def __init__(self, segments: Sequence[Segment] | Spool[Segment], n_items: int, allowance: int) -> None:
        self._segments, self._n_items, self._allowance = segments, n_items, allowance
        self._indexes: dict[int, TreeIndex] = {}

    def counts_of(self, itemsets: Rows) -> Array:
        """Each itemset's count, or 0 if no segment has it. The ids of each must rise."""
        counts = np.zeros(itemsets.n_rows, np.int64)
        is_wanted = np.zeros(self._n_items, np.uint8)
        for number, segment in enumerate(self._segments):
            stack = np.empty(len(segment.counts) + 1, np.int64)
            look_up(segment, self._index(number, segment), itemsets, is_wanted, stack, counts)
        return counts

    def _index(self, number: int, segment: Segment) -> TreeIndex:
        if number in self._indexes:
            return self._indexes[number]
        n_nodes = len(segment.counts)
        index = TreeIndex(np.zeros(n_nodes + 2, np.int32), *np.empty((2, n_nodes), np.int64))
        index_tree(segment, np.empty(n_nodes + 1, np.int32), np.empty(n_nodes, np.int32), index)
        if nbytes(index) <= self._allowance:
            self._allowance -= nbytes(index)
            self._indexes[number] = index
        return index
