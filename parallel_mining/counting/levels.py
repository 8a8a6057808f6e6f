"""Levels of frequent itemsets, and the candidates that extend them, in batches."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from parallel_mining.cluster.team import Team
from parallel_mining.counting.candidates import candidates_of, rows_of
from parallel_mining.kernels.arrays import NO_TREE, Array, Tree
from parallel_mining.kernels.candidates import Candidates, hash_level
from parallel_mining.kernels.hashing import empty_slots
from parallel_mining.kernels.intrinsics import VECTOR_CELLS
from parallel_mining.kernels.levels import (
    Known,
    Walk,
    count_later_siblings,
    find_path,
    join_siblings,
    keep_reaching,
    link_candidates,
    list_leaves,
)
from parallel_mining.kernels.segments import Segment
from parallel_mining.kernels.tracking import least_of_subsets

SEGMENT_NODES = 1 << 18
# Far more doublings than any run could afford, and far fewer than overflow a float.
MOST_EXPONENT = 100
UNCHECKED = Known(np.empty((0, 0), np.int32), np.empty(0, np.int32), np.empty((0, 0), np.uint8))
# Triples are most of the unions that are checked, and a square this wide answers several times quicker than hashing.
MOST_SQUARED_ITEMS = 2048


class Level:
    """Itemsets of one length in lexicographic order, with their counts. All ranks hold the same.

    They come as a table with a row each, or as a prefix tree. The other form is made when it is needed.
    """

    def __init__(self, itemsets: Array | Tree, counts: Array, length: int = 0) -> None:
        """A tree comes with its `length`."""
        self._given, self.counts = itemsets, counts
        self.length = length if isinstance(itemsets, Tree) else itemsets.shape[1]

    @classmethod
    def of_items(cls, counts: Array) -> Level:
        return cls(np.arange(len(counts), dtype=np.int32).reshape(-1, 1), counts)

    @classmethod
    def of_branch(cls, branch: Tree) -> Level:
        """It has no counts, so it is good for its `extensions` only."""
        return cls(branch, np.empty(0, np.int64), int(branch.depths[-1]) + 1)

    @classmethod
    def reaching(cls, min_count: int, candidates: Candidates, counts: Array) -> Level:
        """The frequent ones of a batch of `extensions`. The batch and its counts are used up."""
        length = int(candidates.tree.depths[-1]) + 1
        return cls(*_reaching(min_count, candidates.tree, length, counts), length)

    @classmethod
    def joined(cls, parts: Sequence[Level], length: int) -> Level:
        """Parts that follow each other."""
        parts = [part for part in parts if len(part)]
        if len(parts) < 2:
            return parts[0] if parts else cls(NO_TREE, np.empty(0, np.int64), length)
        tree = joined_trees([part.tree for part in parts], length)
        return cls(tree, np.concatenate([part.counts for part in parts]), length)

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def itemsets(self) -> Array:
        return leaves_of(self._given, self.length) if isinstance(self._given, Tree) else self._given

    @cached_property
    def tree(self) -> Tree:
        return self._given if isinstance(self._given, Tree) else candidates_of(rows_of(self._given)).tree

    def take(self, rows: Array) -> Level:
        rows = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        return Level(self.itemsets.take(rows, axis=0), self.counts.take(rows))

    def in_order(self) -> Level:
        """Restore the order of itemsets that were gathered without it. Big-endian rows sort as bytes."""
        return self.take(np.argsort(self.itemsets.astype(">i4").view(f"S{4 * self.length}")[:, 0]))

    @cached_property
    def slots(self) -> Array:
        """A hash table of the rows."""
        slots = empty_slots(len(self))
        hash_level(self.itemsets, slots)
        return slots

    def segments(self, team: Team) -> Iterator[Segment]:
        """This rank's share of the level."""
        depths, length = self.tree.depths, self.length
        share = team.share_of(len(depths))
        leaf = np.count_nonzero(depths[: share.start] == length - 1)
        for start in share[::SEGMENT_NODES]:
            tree = _subtree(self.tree, start, min(start + SEGMENT_NODES, share.stop))
            leaves, counts = np.flatnonzero(tree.depths == length - 1), np.zeros(len(tree.depths), np.int64)
            counts[leaves] = self.counts[leaf : leaf + len(leaves)]
            leaf += len(leaves)
            yield Segment(tree, counts, length, length)

    def branches(self, n_joins: int) -> list[Tree]:
        """Parts with about this many unions each, which keep siblings together."""
        n_later, n_all_joins = self._later_siblings
        if n_all_joins <= n_joins:
            return [self.tree] if n_all_joins else []
        marks = np.linspace(0, n_all_joins, n_all_joins // n_joins + 2)[1:]
        leaves = np.searchsorted(n_later.cumsum(), marks)
        cuts = dict.fromkeys([0, *(leaves + n_later[leaves] + 1).tolist()])
        return [_subtree(self.tree, start, stop) for start, stop in itertools.pairwise(cuts)]

    def live_items(self, n_items: int) -> Array:
        """DCI's global pruning: an item of a frequent set one longer is in as many of these as they are long."""
        n_holding = np.bincount(self.itemsets.reshape(-1), minlength=n_items)
        return np.flatnonzero(n_holding >= self.length).astype(np.int32)

    @property
    def n_joins(self) -> int:
        """How many unions of two siblings there are, before they are pruned."""
        return self._later_siblings[1]

    @property
    def most_descendants(self) -> float:
        """A bound, unless it is astronomical: a longer itemset is one of these with some of its later siblings."""
        n_leaves = np.bincount(self._later_siblings[0])[:MOST_EXPONENT]
        return float(n_leaves @ (2.0 ** np.arange(len(n_leaves)) - 1))

    @property
    def joins_of_each(self) -> Array:
        """How many of these each itemset begins."""
        return self._later_siblings[0][self.tree.depths == self.length - 1]

    @cached_property
    def _later_siblings(self) -> tuple[Array, int]:
        n_later = np.empty_like(self.tree.depths)
        return n_later, count_later_siblings(self.tree.depths, self.length, n_later)

    def extensions(
        self, batch_size: int, checked: bool = True, among: Level | None = None
    ) -> Iterator[Candidates]:
        """The `unions`, ready to be counted."""
        for tree, n_unions in self.unions(batch_size, checked, among):
            yield linked(tree, self.length + 1, n_unions)

    def unions(
        self, batch_size: int, checked: bool, among: Level | None = None
    ) -> Iterator[tuple[Tree, int]]:
        """The itemsets one longer all of whose subsets are here, or `among` others, in lexicographic order.

        Unless `checked`, two subsets are enough. A batch ends with the itemset whose unions fill it, and comes
        with their number.
        """
        known, length = self._known(among or self) if checked else UNCHECKED, self.length + 1
        (n_later, n_joins), path, node = self._later_siblings, np.empty(length, np.int32), 0
        room = min(len(n_later) + n_joins, (batch_size + 1) * length + int(n_later.max(initial=0)))
        while node < len(n_later):
            tree, walk = (
                Tree(*np.empty((2, room + VECTOR_CELLS + 1), np.int32)),
                Walk(path, _by_depth(length)),
            )
            node, n_nodes, n_joined = join_siblings(self.tree, n_later, known, node, batch_size, walk, tree)
            if n_joined:
                yield Tree(tree.depths[:n_nodes], tree.items[:n_nodes]), n_joined

    def _known(self, subsets: Level) -> Known:
        if self.length == 2:
            n_items = max(self.tree.items.max(initial=0), subsets.itemsets.max(initial=0)) + 1
            if n_items <= MOST_SQUARED_ITEMS:
                square = np.zeros((n_items, n_items), np.uint8)
                square[*subsets.itemsets.T] = True
                return UNCHECKED._replace(square=square)
        return UNCHECKED._replace(itemsets=subsets.itemsets, slots=subsets.slots)

    def least_of_subsets(self, itemsets: Array) -> Array:
        """For itemsets one longer, the least count of their subsets, or `ABSENT` if one of these is not here."""
        least = np.empty(len(itemsets), np.int64)
        if len(itemsets):
            least_of_subsets(self.itemsets, self.slots, self.counts, itemsets, least)
        return least


def leaves_of(tree: Tree, length: int, leaves: Array | None = None) -> Array:
    """The table of a level's itemsets or of a batch of its extensions; or of some, by rising number."""
    if leaves is None:
        leaves = np.arange(np.count_nonzero(tree.depths == length - 1))
    itemsets = np.empty((len(leaves), length), np.int32)
    list_leaves(tree, leaves, np.empty(length, np.int32), itemsets)
    return itemsets


def linked(tree: Tree, length: int, n_leaves: int) -> Candidates:
    """A tree whose leaves are counted, in their order."""
    candidates = Candidates(tree, *np.empty((2, len(tree.depths)), np.int32))
    link_candidates(candidates, n_leaves, _by_depth(length))
    return candidates


def joined_trees(parts: Sequence[Tree], length: int) -> Tree:
    """Parts of a level that follow each other. The prefix that two of them share is kept once."""
    trees, last = [NO_TREE], np.full(length, -1)
    for part in (part for part in parts if len(part.depths)):
        n_shared = (part.items[:length] != last).argmax()
        trees.append(Tree(*(column[n_shared:] for column in part)))
        last = _path_to(part, len(part.depths) - 1)
    return Tree.joined(trees)


def tree_where(tree: Tree, length: int, is_kept: Array) -> Tree:
    """Some of a level's leaves, with their ancestors."""
    if is_kept.all():
        return tree
    return _reaching(1, Tree(*map(np.copy, tree)), length, is_kept.astype(np.int64))[0]


def _reaching(min_count: int, tree: Tree, length: int, counts: Array) -> tuple[Tree, Array]:
    """The tree and the counts are used up."""
    n_nodes, n_kept = keep_reaching(tree, counts, min_count, _by_depth(length))
    kept = tree.depths[:n_nodes], tree.items[:n_nodes], counts[:n_kept]
    # Views hold on to the whole tree, and copies take new memory.
    depths, items, counts = map(np.copy, kept) if 2 * n_nodes < len(tree.depths) else kept
    return Tree(depths, items), counts


def _subtree(tree: Tree, start: int, stop: int) -> Tree:
    """A run of nodes, under the ancestors of the first."""
    above = _path_to(tree, start)[:-1]
    stem = Tree(np.arange(len(above), dtype=np.int32), above)
    return Tree.joined((stem, Tree(tree.depths[start:stop], tree.items[start:stop])))


def _path_to(tree: Tree, node: int) -> Array:
    path = np.empty(tree.depths[node] + 1, np.int32)
    find_path(tree, node, path)
    return path


def _by_depth(length: int) -> Array:
    return np.zeros(length + 1, np.int32)
