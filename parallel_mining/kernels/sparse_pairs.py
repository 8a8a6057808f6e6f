"""Listing the pairs that occur, where they are few beside the triangle of all pairs."""

from parallel_mining.kernels.arrays import Int64s, Rows
from parallel_mining.kernels.toolchain.calling import kernel


@kernel
def count_pairs_begun(rows: Rows, n_begun: Int64s) -> None:
    """Add, for each item, the pairs in these rows whose smaller item it is."""
    offsets, items = rows
    for row in range(len(offsets) - 1):
        for position in range(offsets[row], offsets[row + 1]):
            n_begun[items[position]] += offsets[row + 1] - position - 1


@kernel
def list_pairs(rows: Rows, first_item: int, origins: Int64s, cells: Int64s, n_listed: int) -> int:
    """Append each pair's cell in a band of the triangle, as often as it occurs. Returns the new length."""
    offsets, items = rows
    for row in range(len(offsets) - 1):
        for position in range(offsets[row], offsets[row + 1] - 1):
            line = items[position] - first_item
            if 0 <= line < len(origins):
                for later in range(position + 1, offsets[row + 1]):
                    cells[n_listed] = origins[line] + items[later]
                    n_listed += 1
    return n_listed
