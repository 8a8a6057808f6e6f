"""ARMOR's candidates as prefix trees, with what is known of each.

Every rank handles all of them, so each step here costs the same for a node however long the itemsets are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parallel_mining.counting.levels import Level, joined_trees, linked, tree_where
from parallel_mining.kernels.arrays import NO_TREE, Array, Tree
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.kernels.tracking import Standings, Targeted, carry_over, merge_level


class Tracked(NamedTuple):
    """The candidates of one length. The arrays have a place for each leaf."""

    length: int
    tree: Tree
    counts: Array
    missed: Array
    first: Array

    @classmethod
    def unseen(cls, length: int, first: int, tree: Tree = NO_TREE) -> Tracked:
        counts, missed = np.zeros((2, np.count_nonzero(tree.depths == length - 1)), np.int64)
        return cls(length, tree, counts, missed, np.full(len(counts), first, np.int32))

    @classmethod
    def joined(cls, parts: Sequence[Tracked]) -> Tracked:
        """One or more parts that follow each other."""
        if len(parts) == 1:
            return parts[0]
        columns = map(np.concatenate, zip(*(part.standings for part in parts), strict=True))
        return cls(parts[0].length, joined_trees([part.tree for part in parts], parts[0].length), *columns)

    @property
    def standings(self) -> Standings:
        return Standings(self.counts, self.missed, self.first)

    @property
    def bounds(self) -> Array:
        return self.counts + self.missed

    def candidates(self) -> Candidates:
        return linked(self.tree, self.length, len(self.counts))

    def where(self, is_kept: Array) -> Tracked:
        if is_kept.all():
            return self
        columns = (column.compress(is_kept) for column in self.standings)
        return Tracked(self.length, tree_where(self.tree, self.length, is_kept), *columns)

    def level_where(self, is_kept: Array, counts: Array) -> Level:
        return Level(tree_where(self.tree, self.length, is_kept), counts.compress(is_kept), self.length)

    def inherit(self, old: Tracked) -> None:
        """Take over what is known of the candidates that are old ones too."""
        carry_over(old.tree, old.standings, self.tree, self.standings, self.length - 1)


class JointTree(NamedTuple):
    """Candidates of several lengths as one tree. Their weights come back a length after another."""

    candidates: Candidates
    ends: Array

    @classmethod
    def of(cls, levels: Sequence[Tracked]) -> JointTree:
        ends = np.cumsum([len(level.counts) for level in levels], dtype=np.int64)
        joint = Targeted(NO_TREE, np.empty(0, np.int32))
        # The triples are the most, so they are copied least.
        for level, end in zip(levels[::-1], ends[::-1].tolist(), strict=True):
            room = np.empty((3, len(joint.targets) + len(level.tree.depths)), np.int32)
            merged = Targeted(Tree(*room[:2]), room[2])
            n_nodes = merge_level(joint, level.tree, level.length - 1, end - len(level.counts), merged)
            joint = Targeted(Tree(*room[:2, :n_nodes]), room[2, :n_nodes])
        return cls(linked(joint.tree, joint.tree.height, 0)._replace(targets=joint.targets), ends)

    def split(self, weights: Array) -> list[Array]:
        return np.split(weights, self.ends)[:-1]
