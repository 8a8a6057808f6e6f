"""Dropping items and rows that no longer matter."""

from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.toolchain.calling import kernel


@kernel
def keep_from(rows: Rows, first_item: int, shortest: int, kept: Rows) -> tuple[int, int]:
    """Copy the items from `first_item` on, renumbered from 0, of the rows that have `shortest` of them.

    Returns the number of rows kept, and of the pairs in them.
    """
    offsets, items = rows
    n_rows = n_entries = n_pairs = kept.offsets[0] = 0
    for row in range(len(offsets) - 1):
        stop = n_entries
        for position in range(offsets[row], offsets[row + 1]):
            kept.items[stop] = items[position] - first_item
            stop += items[position] >= first_item
        length = (stop - n_entries) * (stop - n_entries >= shortest)
        n_rows, n_entries, n_pairs = n_rows + (length > 0), n_entries + length, n_pairs + length * (length - 1) // 2
        kept.offsets[n_rows] = n_entries
    return n_rows, n_pairs
