"""Comparing itemsets with their subsets of one item fewer."""

from parallel_mining.kernels.arrays import Int32s, Int32Table, Int64s
from parallel_mining.kernels.candidates import slot_without
from parallel_mining.kernels.hashing import EMPTY_SLOT
from parallel_mining.kernels.toolchain.calling import kernel


@kernel
def note_supersets(
    level: Int32Table, slots: Int32s, longer: Int32Table, counts: Int64s, highest: Int64s
) -> None:
    """Raise `highest`, for each itemset of the level, to the counts of its supersets among `longer`."""
    for row in range(len(longer)):
        for omitted in range(longer.shape[1]):
            subset = slots[slot_without(level, slots, longer[row], omitted)]
            if subset != EMPTY_SLOT:
                highest[subset] = max(highest[subset], counts[row])


@kernel
def count_commoner_subsets(
    level: Int32Table, slots: Int32s, level_counts: Int64s, longer: Int32Table, counts: Int64s, found: Int64s
) -> None:
    """Add to `found`, for each itemset of `longer`, how many of its subsets the level has with a higher count."""
    for row in range(len(longer)):
        for omitted in range(longer.shape[1]):
            subset = slots[slot_without(level, slots, longer[row], omitted)]
            found[row] += subset != EMPTY_SLOT and level_counts[subset] > counts[row]
