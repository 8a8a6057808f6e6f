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
def hash_level(level: Int32Table, slots: Int32s) -> None:
    for row in range(len(level)):
        slots[slot_without(level, slots, level[row], level.shape[1])] = row


@inline
def begins_with(itemset: Int32s, prefix: Int32s) -> bool:
    differences = 0
    for position in range(len(prefix)):
        differences |= itemset[position] ^ prefix[position]
    return not differences


@kernel
def count_later_siblings(level: Int32Table, n_later: Int32s) -> None:
    """For each itemset of a sorted level, how many of the next ones share all but its last item."""
    n_later[:] = 0
    for row in range(len(level) - 2, -1, -1):
        has_sibling = begins_with(level[row + 1], level[row][: level.shape[1] - 1])
        n_later[row] = n_later[row + 1] + 1 if has_sibling else 0


@kernel
def join_siblings(
    level: Int32Table, n_later: Int32s, known: Int32Table, slots: Int32s, place: Int64s, joined: Int32Table
) -> int:
    """Fill `joined` with the next unions of two siblings; given its `slots`, only those with all subsets `known`.

    `place` holds the next two rows to join. Returns how many unions were made: 0 at the end.
    """
    length, row, sibling, n_joined = level.shape[1], place[0], place[1], 0
    n_checks = length - 1 if len(slots) else 0
    while row < len(level) and n_joined < len(joined):
        if sibling > row + n_later[row]:
            row, sibling = row + 1, row + 2
            continue
        union, itemset = joined[n_joined], level[row]
        for position in range(length):
            union[position] = itemset[position]
        union[length] = level[sibling][length - 1]
        omitted = 0
        while omitted < n_checks and slots[slot_without(known, slots, union, omitted)] != EMPTY_SLOT:
            omitted += 1
        n_joined, sibling = n_joined + (omitted == n_checks), sibling + 1
    place[0], place[1] = row, sibling
    return n_joined
