"""Itemsets arranged as the prefix tree that counters walk."""

import numpy as np

from parallel_mining.kernels.arrays import Array, Rows, Tree
from parallel_mining.kernels.candidates import Candidates, build_tree
from parallel_mining.kernels.tracking import sort_distinct


def candidates_of(itemsets: Rows) -> Candidates:
    """The tree of distinct, non-empty itemsets in lexicographic order. Weights come back in that order."""
    columns = [np.empty(len(itemsets.items), np.int32) for _ in range(4)]
    path = np.empty(itemsets.lengths.max(initial=0), np.int32)
    n_nodes = build_tree(itemsets, Candidates(Tree(*columns[:2]), *columns[2:]), path)
    depths, items, ends, targets = (column[:n_nodes].copy() for column in columns)
    return Candidates(Tree(depths, items), ends, targets)


def arranged(itemsets: Rows) -> tuple[Candidates, Array]:
    """The tree of non-empty itemsets in any order, repeated or not, and where each one's weight comes back."""
    distinct = Rows(np.empty_like(itemsets.offsets), np.empty_like(itemsets.items))
    places = np.empty(itemsets.n_rows, np.int64)
    n_distinct = sort_distinct(itemsets, np.arange(itemsets.n_rows), places, distinct)
    return candidates_of(distinct.between(0, n_distinct)), places


def rows_of(itemsets: Array) -> Rows:
    """A table of itemsets of one length, as rows."""
    return Rows(np.arange(len(itemsets) + 1) * itemsets.shape[1], itemsets.reshape(-1))
