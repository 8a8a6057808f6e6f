"""Conditional FP-trees of up to 64 items, in which a node is its path to the root: one bit for each item.

The lowest bit is the node's own item, and clearing it gives the parent. So a path is inserted by adding to its
last node alone, and counts are handed up afterwards. An item's nodes lie together, from
`arena[frame.rows + 2 * item]` up to the word after that; their counts are `frame.width` words further on.
"""

from parallel_mining.kernels.arrays import Int64s
from parallel_mining.kernels.frames import SLOT_BITS, SLOT_MASK, Frame, Workspace
from parallel_mining.kernels.hashing import absorb
from parallel_mining.kernels.intrinsics import (
    LANES,
    WORD_BITS,
    Vector,
    broadcast,
    lane_sum,
    load,
    popcount,
    shift_right,
    store,
    trailing_zeros,
)
from parallel_mining.kernels.segments import Segment
from parallel_mining.kernels.toolchain.calling import inline

MOST_RECENT_BITS = 16
# A tree of so few items is kept complete, with a count for every possible path, and solved on the spot.
FEW_ITEMS = 5


@inline
def holding(paths: Vector, item: int) -> Vector:
    """All ones in the lanes whose path has the item, and zeros in the others."""
    return paths << broadcast(WORD_BITS - 1 - item) >> broadcast(WORD_BITS - 1)


@inline
def tally_words(space: Workspace, frame: Frame, own: int) -> int:
    """Weigh the items above the nodes of `own`. Returns how many were seen."""
    arena = space.arena
    start, stop = arena[frame.rows + 2 * own], arena[frame.rows + 2 * own + 1]
    above = n_seen = 0
    for node in range(start, stop):
        above |= arena[node]
    above &= above - 1
    while above:
        item, sums = trailing_zeros(above), broadcast(0)
        for node in range(start, stop, LANES):
            sums += holding(load(arena, node), item) & load(arena, node + frame.width)
        space.seen[n_seen], space.tallies[item] = item, lane_sum(sums)
        above, n_seen = above & (above - 1), n_seen + 1
    return n_seen


@inline
def renumber_words(arena: Int64s, start: int, n_paths: int, child: Frame, paths: int) -> None:
    """Copy paths to `paths`, with the child's items alone and in its order."""
    for offset in range(0, n_paths, LANES):
        old, new = load(arena, start + offset), broadcast(0)
        for item in range(child.n_extensions):
            new |= holding(old, arena[child.keys + item] & SLOT_MASK) & broadcast(1 << item)
        store(arena, paths + offset, new)


@inline
def recent_bits(n_items: int, n_paths: int) -> int:
    """The logarithm of the size of the table in which nodes are looked up."""
    n_bits = min(n_items, 8)
    while n_bits < min(n_items, MOST_RECENT_BITS) and 1 << n_bits < 8 * n_paths:
        n_bits += 1
    return n_bits


@inline
def add_to_node(arena: Int64s, tree: Frame, recent: int, n_bits: int, path: int, weight: int) -> None:
    """A slot of `recent` is believed only if its node has this path, so it is never cleared.

    After a collision, which takes more items than `n_bits`, a node is in two pieces. That only costs time.
    """
    header = tree.rows + 2 * trailing_zeros(path | 1 << (tree.n_extensions - 1))
    slot = recent + ((path ^ shift_right(absorb(0, shift_right(path, n_bits)), 48)) & ((1 << n_bits) - 1))
    node, stop = arena[slot], arena[header + 1]
    node = node if (arena[header] <= node) & (node < stop) else stop
    arena[stop], arena[stop + tree.width] = path, 0
    node = node if arena[node] == path else stop
    arena[node + tree.width] += weight
    arena[slot], arena[header + 1] = node, stop + (node == stop)


@inline
def count_all_subsets(table: Int64s, paths: Int64s, weights: Int64s) -> None:
    """Give each subset the weight of the paths that hold it."""
    for subset in range(1 << FEW_ITEMS):
        table[subset] = 0
    for number in range(len(paths)):
        table[paths[number]] += weights[number]
    for item in range(FEW_ITEMS):
        for subset in range(1 << FEW_ITEMS):
            if not subset >> item & 1:
                table[subset] += table[subset | 1 << item]


@inline
def report_all_subsets(arena: Int64s, tree: Frame, min_count: int, found: Segment, n_nodes: int) -> int:
    """Append the frequent subsets of a complete tree's items, in preorder. Returns the new number of nodes."""
    (depths, items), counts = found.tree, found.counts
    subset = 1 << tree.n_extensions >> 1
    while subset:
        depths[n_nodes], counts[n_nodes] = tree.depth + popcount(subset) - 1, arena[tree.rows + subset]
        items[n_nodes] = arena[tree.items + trailing_zeros(subset)]
        n_nodes += counts[n_nodes] >= min_count
        # Add the next lower item; after the lowest, drop it and move the one before it down.
        rest = subset & ~1
        last = rest & -rest
        subset = rest + (last >> 1) - last * (subset & 1)
    return n_nodes


@inline
def grow_word_tree(arena: Int64s, paths: int, weights: int, n_paths: int, tree: Frame, free: int) -> int:
    """Build a tree from `free` on. Returns the size that the arena must have; if it is smaller, gives up."""
    n_items, n_bits = tree.n_extensions, recent_bits(tree.n_extensions, n_paths)
    if n_items <= FEW_ITEMS:
        tree.rows = free
        count_all_subsets(arena[free:], arena[paths : paths + n_paths], arena[weights:])
        return 0
    first = stop = free + 2 * n_items
    for item in range(n_items):
        arena[free + 2 * item] = arena[free + 2 * item + 1] = stop
        # The last item also takes the empty paths; nothing reads its nodes.
        stop += LANES + (
            n_paths if item == n_items - 1 else min(n_paths, arena[tree.keys + item] >> SLOT_BITS)
        )
    tree.rows, tree.width, tree.end = free, stop - first, 2 * stop - first
    needed = tree.end + (1 << n_bits)
    if needed > len(arena):
        return needed
    for offset in range(n_paths):
        add_to_node(arena, tree, tree.end, n_bits, arena[paths + offset], arena[weights + offset])
    for item in range(n_items - 1):
        start, stop = arena[free + 2 * item], arena[free + 2 * item + 1]
        store(arena, stop + tree.width, broadcast(0))
        for node in range(start, stop if item < n_items - 2 else start):
            parent = arena[node] & (arena[node] - 1)
            add_to_node(arena, tree, tree.end, n_bits, parent, arena[node + tree.width])
    return needed
