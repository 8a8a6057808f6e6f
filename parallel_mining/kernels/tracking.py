"""Arranging given itemsets for the Oracle, and following ARMOR's candidates from round to round."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int32Table, Int64s, Rows, Tree
from parallel_mining.kernels.candidates import NOT_COUNTED, slot_without
from parallel_mining.kernels.hashing import EMPTY_SLOT
from parallel_mining.kernels.ordering import merge_sort
from parallel_mining.kernels.sorting import sort_run
from parallel_mining.kernels.toolchain.calling import inline, kernel

ABSENT = -1
ITEM_SPAN = 1 << 31


class Standings(NamedTuple):
    """For each candidate: its weight from its `first` round on, and a bound on what it `missed` before."""

    counts: Int64s
    missed: Int64s
    first: Int32s


class Targeted(NamedTuple):
    """`Candidates` without their ends."""

    tree: Tree
    targets: Int32s


@inline
def row_precedes(rows: Rows, first: int, second: int) -> bool:
    offsets, items = rows
    left, right = offsets[first], offsets[second]
    left_length, right_length = offsets[first + 1] - left, offsets[second + 1] - right
    for position in range(min(left_length, right_length)):
        if items[left + position] != items[right + position]:
            return items[left + position] < items[right + position]
    return left_length < right_length


@kernel
def sort_within_rows(rows: Rows) -> None:
    for row in range(len(rows.offsets) - 1):
        sort_run(rows.items, rows.offsets[row], rows.offsets[row + 1])


@kernel
def sort_distinct(rows: Rows, order: Int64s, places: Int64s, distinct: Rows) -> int:
    """Copy the rows listed in `order` lexicographically, each once, noting where. Returns how many there are."""
    merge_sort(rows, row_precedes, order, places)
    n_rows = n_entries = distinct.offsets[0] = 0
    for position in range(len(order)):
        row = order[position]
        if position == 0 or row_precedes(rows, order[position - 1], row):
            for item in rows.items[rows.offsets[row] : rows.offsets[row + 1]]:
                distinct.items[n_entries] = item
                n_entries += 1
            n_rows += 1
            distinct.offsets[n_rows] = n_entries
        places[row] = n_rows - 1
    return n_rows


@inline
def turn_of(tree: Tree, node: int) -> int:
    """When two trees are walked side by side, the node with the lower turn is next: the deeper, or the lesser item."""
    return tree.items[node] - tree.depths[node] * ITEM_SPAN if node < len(tree.depths) else ITEM_SPAN


@kernel
def carry_over(old_tree: Tree, old: Standings, tree: Tree, new: Standings, leaf_depth: int) -> None:
    """Copy the standings of the leaves that both trees have."""
    old_node = old_leaf = leaf = 0
    for node in range(len(tree.depths)):
        turn = turn_of(tree, node)
        while turn_of(old_tree, old_node) < turn:
            old_leaf, old_node = old_leaf + (old_tree.depths[old_node] == leaf_depth), old_node + 1
        is_leaf = tree.depths[node] == leaf_depth
        if turn_of(old_tree, old_node) == turn:
            if is_leaf:
                new.counts[leaf], new.missed[leaf] = old.counts[old_leaf], old.missed[old_leaf]
                new.first[leaf] = old.first[old_leaf]
            old_leaf, old_node = old_leaf + is_leaf, old_node + 1
        leaf += is_leaf


@kernel
def merge_level(joint: Targeted, level: Tree, leaf_depth: int, next_target: int, merged: Targeted) -> int:
    """Add a level of another length, whose leaves take the next targets. Returns the number of nodes."""
    (depths, items), targets = merged
    joint_node = node = n_nodes = 0
    while joint_node < len(joint.targets) or node < len(level.depths):
        lead, targets[n_nodes] = turn_of(joint.tree, joint_node) - turn_of(level, node), NOT_COUNTED
        if lead <= 0:
            depths[n_nodes], items[n_nodes] = joint.tree.depths[joint_node], joint.tree.items[joint_node]
            targets[n_nodes], joint_node = joint.targets[joint_node], joint_node + 1
        if lead >= 0:
            depths[n_nodes], items[n_nodes], node = level.depths[node], level.items[node], node + 1
            if depths[n_nodes] == leaf_depth:
                targets[n_nodes], next_target = next_target, next_target + 1
        n_nodes += 1
    return n_nodes


@kernel
def least_of_subsets(
    level: Int32Table, slots: Int32s, values: Int64s, itemsets: Int32Table, least: Int64s
) -> None:
    """The least value among each itemset's subsets of one item less: `ABSENT` if one is not in the level."""
    for row in range(len(itemsets)):
        for omitted in range(itemsets.shape[1]):
            subset = slots[slot_without(level, slots, itemsets[row], omitted)]
            value = ABSENT if subset == EMPTY_SLOT else values[subset]
            least[row] = min(least[row], value) if omitted else value
            if value == ABSENT:
                break
