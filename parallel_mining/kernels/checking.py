"""Checking rows that come from a file, since other kernels trust their ids."""

from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.toolchain.calling import kernel


@kernel
def count_misplaced(rows: Rows, n_items: int) -> int:
    """How many entries are out of range, or no larger than the one before them in their row."""
    offsets, items = rows
    n_misplaced = 0
    for position in range(len(items)):
        n_misplaced += (items[position] < 0) | (items[position] >= n_items)
    # One flat pass vectorises; then the falls from the end of a row to the next one's start are forgiven.
    for position in range(1, len(items)):
        n_misplaced += items[position] <= items[position - 1]
    for row in range(len(offsets) - 1):
        start = offsets[row]
        if 0 < start < offsets[row + 1]:
            n_misplaced -= items[start] <= items[start - 1]
    return n_misplaced
