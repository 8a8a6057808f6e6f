"""Dropping items and rows that no longer matter."""

from parallel_mining.kernels.arrays import Int32s, Rows
from parallel_mining.kernels.toolchain.calling import kernel

DROPPED = -1


@kernel
def keep_items(rows: Rows, new_ids: Int32s, shortest: int, kept: Rows) -> tuple[int, int]:
    """Copy the rows that have `shortest` items once these are renumbered and the `DROPPED` ones are gone.

    Returns the number of rows kept, and of the pairs in them.
    """
    offsets, items = rows
    n_rows = n_entries = n_pairs = kept.offsets[0] = 0
    for row in range(len(offsets) - 1):
        stop = n_entries
        for position in range(offsets[row], offsets[row + 1]):
            item = kept.items[stop] = new_ids[items[position]]
            stop += item != DROPPED
        length = (stop - n_entries) * (stop - n_entries >= shortest)
        n_rows, n_entries = n_rows + (length > 0), n_entries + length
        n_pairs += length * (length - 1) >> 1
        kept.offsets[n_rows] = n_entries
    return n_rows, n_pairs
