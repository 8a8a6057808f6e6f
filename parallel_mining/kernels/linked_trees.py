"""FP-trees whose nodes point to their parents: the tree of the rows, and conditional trees of many items.

A node is three cells. The root comes first, and commoner items, which have the larger ids, lie nearer to it.
A new branch is written in one piece, so a walk towards the root mostly stays within a cache line.
"""

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.hashing import EMPTY_SLOT, MULTIPLIER, absorb, slot_of
from parallel_mining.kernels.toolchain.calling import inline, kernel

# `UP` is the distance to the parent, so a tree can be moved.
# The root's is 0, and so is its item: item 0 is above no node, so nothing is confused with it.
ITEM, UP, COUNT = range(3)
NODE_CELLS = 3


@inline
def plant(tree: Int32s, branches: Int32s) -> int:
    """Start an empty tree. Returns its number of cells."""
    tree[ITEM], tree[UP], tree[COUNT] = 0, 0, 0
    branches[:] = EMPTY_SLOT
    return NODE_CELLS


@inline
def is_child(tree: Int32s, node: int, parent: int, item: int) -> bool:
    return (tree[node + ITEM] == item) & (node - tree[node + UP] == parent)


@inline
def insert_path(tree: Int32s, n_cells: int, branches: Int32s, path: Int32s, weight: int) -> int:
    """Add a path of rising items. Returns the new number of cells.

    `branches` hashes the first node of each branch by its parent and item: at most one for each path.
    """
    node, n_left = 0, len(path)
    while n_left and node + NODE_CELLS < n_cells:
        item, child = path[n_left - 1], node + NODE_CELLS
        if not is_child(tree, child, node, item):
            slot = slot_of(absorb(absorb(MULTIPLIER, node), item), len(branches))
            while branches[slot] != EMPTY_SLOT and not is_child(tree, branches[slot], node, item):
                slot = (slot + 1) & (len(branches) - 1)
            if branches[slot] == EMPTY_SLOT:
                branches[slot] = n_cells
                break
            child = branches[slot]
        tree[child + COUNT] += weight
        node, n_left = child, n_left - 1
    for position in range(n_left - 1, -1, -1):
        tree[n_cells + ITEM], tree[n_cells + UP], tree[n_cells + COUNT] = (
            path[position],
            n_cells - node,
            weight,
        )
        node, n_cells = n_cells, n_cells + NODE_CELLS
    return n_cells


@inline
def link_nodes(tree: Int32s, firsts: Int64s, links: Int32s) -> None:
    """The header table and the node-links: an item's nodes are `links[firsts[item]:firsts[item + 1]]`."""
    firsts[:] = 0
    for node in range(NODE_CELLS, len(tree), NODE_CELLS):
        firsts[tree[node + ITEM]] += 1
    for item in range(1, len(firsts)):
        firsts[item] += firsts[item - 1]
    for node in range(len(tree) - NODE_CELLS, 0, -NODE_CELLS):
        firsts[tree[node + ITEM]] -= 1
        links[firsts[tree[node + ITEM]]] = node


@kernel
def insert_rows(rows: Rows, tree: Int32s, n_cells: int, branches: Int32s) -> int:
    """Add rows to a tree of `n_cells`, which is 0 at first. Returns the new number."""
    n_cells = n_cells or plant(tree, branches)
    for row in range(len(rows.offsets) - 1):
        n_cells = insert_path(
            tree, n_cells, branches, rows.items[rows.offsets[row] : rows.offsets[row + 1]], 1
        )
    return n_cells


@kernel
def index_tree(tree: Int32s, firsts: Int64s, links: Int32s) -> None:
    link_nodes(tree, firsts, links)
