"""Generating a level's candidates, and arranging itemsets as the prefix tree that counters walk."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int32Table, Int64s, Rows, Tree
from parallel_mining.kernels.hashing import EMPTY_SLOT, MULTIPLIER, absorb, slot_of
from parallel_mining.kernels.toolchain.calling import inline, kernel

NOT_COUNTED = -1
NO_NODE = -1


class Candidates(NamedTuple):
    """Itemsets of any lengths. A node's subtree ends before `ends[node]`.

    Its weight is wanted at position `targets[node]`, unless it is only a prefix and `NOT_COUNTED`.
    """

    tree: Tree
    ends: Int32s
    targets: Int32s


@kernel
def build_tree(itemsets: Rows, candidates: Candidates, path: Int32s) -> int:
    """Arrange distinct, non-empty itemsets that come in lexicographic order. Returns the number of nodes."""
    (depths, items), ends, targets = candidates
    n_nodes = height = 0
    for row in range(len(itemsets.offsets) - 1):
        itemset = itemsets.items[itemsets.offsets[row] : itemsets.offsets[row + 1]]
        n_shared = 0
        while n_shared < height and items[path[n_shared]] == itemset[n_shared]:
            n_shared += 1
        for depth in range(n_shared, height):
            ends[path[depth]] = n_nodes
        height = len(itemset)
        for depth in range(n_shared, height):
            depths[n_nodes], items[n_nodes], targets[n_nodes], path[depth] = (
                depth,
                itemset[depth],
                NOT_COUNTED,
                n_nodes,
            )
            n_nodes += 1
        targets[n_nodes - 1] = row
    for depth in range(height):
        ends[path[depth]] = n_nodes
    return n_nodes


@inline
def slot_without(level: Int32Table, slots: Int32s, itemset: Int32s, omitted: int) -> int:
    """The slot that holds the itemset less one position, or the empty one where it would go."""
    length, state = level.shape[1], MULTIPLIER
    for position in range(length):
        state = absorb(state, itemset[position + (position >= omitted)])
    slot = slot_of(state, len(slots))
    while slots[slot] != EMPTY_SLOT:
        present, differences = level[slots[slot]], 0
        for position in range(length):
            differences |= present[position] ^ itemset[position + (position >= omitted)]
        if not differences:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def index_level(level: Int32Table, slots: Int32s, family_ends: Int32s) -> None:
    """Hash a sorted level, and note for each itemset where those that share all but its last item end."""
    n_itemsets, length = level.shape
    for row in range(n_itemsets - 1, -1, -1):
        slots[slot_without(level, slots, level[row], length)] = row
        differences = row == n_itemsets - 1
        for position in range(length - 1):
            differences |= level[row, position] != level[min(row + 1, n_itemsets - 1), position]
        family_ends[row] = row + 1 if differences else family_ends[row + 1]


@kernel
def join_siblings(
    level: Int32Table, slots: Int32s, family_ends: Int32s, place: Int64s, joined: Int32Table
) -> int:
    """Fill `joined` with the next unions of two siblings all of whose subsets are in the level.

    `place` holds the next two rows to join. Returns how many unions were made: 0 at the end.
    """
    length, row, sibling, n_joined = level.shape[1], place[0], place[1], 0
    while row < len(level) and n_joined < len(joined):
        if sibling >= family_ends[row]:
            row, sibling = row + 1, row + 2
            continue
        union = joined[n_joined]
        for position in range(length):
            union[position] = level[row, position]
        union[length] = level[sibling, length - 1]
        omitted = 0
        while omitted < length - 1 and slots[slot_without(level, slots, union, omitted)] != EMPTY_SLOT:
            omitted += 1
        n_joined, sibling = n_joined + (omitted == length - 1), sibling + 1
    place[0], place[1] = row, sibling
    return n_joined
