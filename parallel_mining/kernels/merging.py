"""Merging batches of itemsets that are in the fixed order."""

from parallel_mining.kernels.arrays import Int64s
from parallel_mining.kernels.listing import Batch
from parallel_mining.kernels.ordering import copy_itemset, ranks_before
from parallel_mining.kernels.toolchain.calling import inline, kernel

LEFT, RIGHT, MERGED = range(3)


@inline
def move_next(source: Batch, side: int, merged: Batch, places: Int64s) -> bool:
    """Returns whether there was room."""
    row, merged_row = places[side], places[MERGED]
    stop = merged.rows.offsets[merged_row] + source.rows.offsets[row + 1] - source.rows.offsets[row]
    if merged_row == len(merged.counts) or stop > len(merged.rows.items):
        return False
    copy_itemset(source, row, merged, merged_row)
    places[side], places[MERGED] = row + 1, merged_row + 1
    return True


@kernel
def merge_itemsets(left: Batch, right: Batch, merged: Batch, places: Int64s) -> int:
    """Merge from the three `places` on, and move them. Returns which of the batches came to its end."""
    while places[LEFT] < len(left.counts) and places[RIGHT] < len(right.counts):
        if ranks_before(right, places[RIGHT], left, places[LEFT]):
            had_room = move_next(right, RIGHT, merged, places)
        else:
            had_room = move_next(left, LEFT, merged, places)
        if not had_room:
            return MERGED
    return LEFT if places[LEFT] == len(left.counts) else RIGHT
