"""Arranging itemsets as the prefix tree that counters walk, and as a hash table."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int32Table, Rows, Tree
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
def home_slot(slots: Int32s, itemset: Int32s, length: int, omitted: int) -> int:
    """Where probing starts for `length` of the items, less the one at a position."""
    state = MULTIPLIER
    for position in range(length):
        state = absorb(state, itemset[position + (position >= omitted)])
    return slot_of(state, len(slots))


@inline
def slot_without(level: Int32Table, slots: Int32s, itemset: Int32s, omitted: int) -> int:
    """The slot that holds the itemset less one position, or the empty one where it would go."""
    length = level.shape[1]
    slot = home_slot(slots, itemset, length, omitted)
    while slots[slot] != EMPTY_SLOT:
        present, differences = level[slots[slot]], 0
        for position in range(length):
            differences |= present[position] ^ itemset[position + (position >= omitted)]
        if not differences:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def hash_level(level: Int32Table, slots: Int32s) -> None:
    """The rows are distinct, so none is compared."""
    length = level.shape[1]
    for row in range(len(level)):
        slot = home_slot(slots, level[row], length, length)
        while slots[slot] != EMPTY_SLOT:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = row
