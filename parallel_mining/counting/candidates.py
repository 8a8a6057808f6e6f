"""Levels of frequent itemsets, and the candidates that extend them, in batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from parallel_mining.kernels.arrays import Array, Rows, Tree
from parallel_mining.kernels.candidates import (
    NOT_COUNTED,
    Candidates,
    build_tree,
    count_later_siblings,
    hash_level,
    join_siblings,
)
from parallel_mining.kernels.hashing import empty_slots
from parallel_mining.kernels.segments import Segment
from parallel_mining.kernels.tracking import least_of_subsets, sort_distinct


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


@dataclass(frozen=True, eq=False)
class Level:
    """Itemsets of one length, a row each in lexicographic order, with their counts. All ranks hold the same."""

    itemsets: Array
    counts: Array

    @classmethod
    def of_items(cls, counts: Array) -> "Level":
        return cls(np.arange(len(counts), dtype=np.int32).reshape(-1, 1), counts)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def length(self) -> int:
        return self.itemsets.shape[1]

    def take(self, rows: Array) -> "Level":
        rows = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        return Level(self.itemsets.take(rows, axis=0), self.counts.take(rows))

    def in_order(self) -> "Level":
        """Restore the order of itemsets that were gathered without it. Big-endian rows sort as bytes."""
        return self.take(np.argsort(self.itemsets.astype(">i4").view(f"S{4 * self.length}")[:, 0]))

    @cached_property
    def slots(self) -> Array:
        """A hash table of the rows."""
        slots = empty_slots(len(self))
        hash_level(self.itemsets, slots)
        return slots

    def segment(self, part: range) -> Segment:
        tree, _, targets = candidates_of(rows_of(self.itemsets[part.start : part.stop]))
        counts = np.where(targets == NOT_COUNTED, 0, self.counts[part.start + targets])
        return Segment(tree, counts, self.length, self.length)

    def live_items(self, n_items: int) -> Array:
        """DCI's global pruning: an item of a frequent set one longer is in as many of these as they are long."""
        n_holding = np.bincount(self.itemsets.reshape(-1), minlength=n_items)
        return np.flatnonzero(n_holding >= self.length).astype(np.int32)

    @cached_property
    def n_siblings_after(self) -> Array:
        """For each itemset, how many unions with a later sibling it makes before they are pruned."""
        n_later = np.empty(len(self), np.int32)
        count_later_siblings(self.itemsets, n_later)
        return n_later

    def extensions(
        self, batch_size: int, checked: bool = True, among: "Level | None" = None
    ) -> Iterator[Array]:
        """Tables of the itemsets one longer all of whose subsets are here, or `among` others, in lexicographic order.

        Unless `checked`, two subsets are enough.
        """
        place, known = np.array([0, 1]), among or self
        slots = known.slots if checked else np.empty(0, np.int32)
        while True:
            joined = np.empty((min(batch_size, self.n_siblings_after.sum()), self.length + 1), np.int32)
            if not (
                n_joined := join_siblings(
                    self.itemsets, self.n_siblings_after, known.itemsets, slots, place, joined
                )
            ):
                return
            yield joined[:n_joined]

    def least_of_subsets(self, itemsets: Array) -> Array:
        """For itemsets one longer, the least count of their subsets, or `ABSENT` if one of these is not here."""
        least = np.empty(len(itemsets), np.int64)
        if len(itemsets):
            least_of_subsets(self.itemsets, self.slots, self.counts, itemsets, least)
        return least
