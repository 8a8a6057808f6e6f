"""A level as a prefix tree whose leaves all have one depth, and the step from it to the next level.

Every rank takes this step for the whole level, so it costs the same for each node however long the itemsets
are, and hardly branches.
"""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Bytes, ByteTable, Int32s, Int32Table, Int64s, Tree
from parallel_mining.kernels.candidates import NOT_COUNTED, Candidates, slot_without
from parallel_mining.kernels.hashing import EMPTY_SLOT
from parallel_mining.kernels.runs import copy_items, fill_items
from parallel_mining.kernels.toolchain.calling import inline, kernel


class Known(NamedTuple):
    """The itemsets that a union's subsets must be among: hashed in `slots`, or as pairs marked in a square.

    With neither, any will do.
    """

    itemsets: Int32Table
    slots: Int32s
    square: ByteTable


class Walk(NamedTuple):
    """The items down to the node that joining has reached, and the `first_children` of `draft_node`."""

    path: Int32s
    first_children: Int32s


@kernel
def find_path(tree: Tree, node: int, path: Int32s) -> None:
    """The items down to a node, its own included."""
    for depth in range(tree.depths[node], -1, -1):
        while tree.depths[node] != depth:
            node -= 1
        path[depth] = tree.items[node]


@kernel
def list_leaves(tree: Tree, leaves: Int64s, path: Int32s, itemsets: Int32Table) -> None:
    """A row for each of these leaves, which are given by rising number."""
    length, node, n_passed = len(path), 0, 0
    for row in range(len(leaves)):
        while n_passed <= leaves[row]:
            path[tree.depths[node]] = tree.items[node]
            n_passed, node = n_passed + (tree.depths[node] == length - 1), node + 1
        for position in range(length):
            itemsets[row, position] = path[position]


@kernel
def count_later_siblings(depths: Int32s, length: int, n_later: Int32s) -> int:
    """For each leaf, how many later ones have its parent; 0 for other nodes. Returns the sum."""
    n_following = total = 0
    for node in range(len(depths) - 1, -1, -1):
        is_leaf = depths[node] == length - 1
        n_later[node] = n_following = n_following * is_leaf
        total, n_following = total + n_following, n_following + is_leaf
    return total


@inline
def draft_node(tree: Tree, n_kept: int, first_children: Int32s, depth: int, item: int) -> int:
    """Write the next node of a walk over the drafts that led to no kept leaf. Returns its place.

    `first_children` has, for each depth of the walk's path, the place after the parent.
    """
    node = max(n_kept, first_children[depth])
    tree.depths[node], tree.items[node], first_children[depth + 1] = depth, item, node + 1
    return node


@inline
def keep_known(path: Int32s, last_items: Int32s, known: Known) -> int:
    """Move to the front the last items with which the path has known subsets only. Returns how many they are."""
    n_kept, length = 0, len(path) - 1
    for item in last_items:
        path[length], last_items[n_kept], omitted = item, item, 0
        # The two subsets that were joined need no look-up.
        while omitted < length - 1 and is_known(known, path, omitted):
            omitted += 1
        n_kept += omitted == length - 1
    return n_kept


@inline
def keep_marked(last_items: Int32s, is_marked: Bytes) -> int:
    n_kept = 0
    for item in last_items:
        last_items[n_kept] = item
        n_kept += is_marked[item]
    return n_kept


@inline
def is_known(known: Known, itemset: Int32s, omitted: int) -> bool:
    return known.slots[slot_without(known.itemsets, known.slots, itemset, omitted)] != EMPTY_SLOT


@kernel
def join_siblings(
    level: Tree, n_later: Int32s, known: Known, start: int, enough: int, walk: Walk, joined: Tree
) -> tuple[int, int, int]:
    """Join each leaf from `start` on with its later siblings, until there are `enough` unions.

    `joined` has a vector's room to spare. Returns the next start, and the number of nodes and of unions.
    """
    (path, first_children), length, node = walk, len(walk.path) - 1, start
    n_nodes = n_joined = 0
    for depth in range(level.depths[node]):
        draft_node(joined, 0, first_children, depth, path[depth])
    while node < len(n_later) and n_joined < enough:
        depth, item, n_new = level.depths[node], level.items[node], n_later[node]
        path[depth], node = item, node + 1
        first = draft_node(joined, n_nodes, first_children, depth, item) + 1
        copy_items(level.items, node, node + n_new, joined.items, first)
        fill_items(joined.depths, first, first + n_new, length)
        if len(known.square):
            n_new = keep_marked(joined.items[first : first + n_new], known.square[item])
        elif len(known.slots):
            n_new = keep_known(path, joined.items[first : first + n_new], known)
        n_nodes, n_joined = max(n_nodes, (first + n_new) * (n_new > 0)), n_joined + n_new
    return node, n_nodes, n_joined


@kernel
def link_candidates(candidates: Candidates, n_leaves: int, subtree_sizes: Int32s) -> None:
    """Fill in the ends and targets of a tree. `subtree_sizes` is zeroed, with a place for each depth and one more."""
    (depths, _), ends, targets = candidates
    for node in range(len(depths) - 1, -1, -1):
        depth = depths[node]
        size, subtree_sizes[depth + 1] = subtree_sizes[depth + 1] + 1, 0
        subtree_sizes[depth] += size
        n_leaves -= size == 1
        ends[node], targets[node] = node + size, n_leaves if size == 1 else NOT_COUNTED


@kernel
def keep_reaching(tree: Tree, counts: Int64s, min_count: int, first_children: Int32s) -> tuple[int, int]:
    """Move the leaves that reach `min_count` to the front, with their ancestors. Returns the nodes and leaves kept."""
    leaf_depth, leaf = len(first_children) - 2, 0
    n_nodes = n_leaves = 0
    for node in range(len(tree.depths)):
        depth = tree.depths[node]
        place, is_leaf = (
            draft_node(tree, n_nodes, first_children, depth, tree.items[node]),
            depth == leaf_depth,
        )
        count = counts[n_leaves] = counts[leaf]
        is_kept = is_leaf & (count >= min_count)
        leaf, n_leaves, n_nodes = leaf + is_leaf, n_leaves + is_kept, max(n_nodes, (place + 1) * is_kept)
    return n_nodes, n_leaves
