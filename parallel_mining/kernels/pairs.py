"""Counting every pair in a triangular array."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.toolchain.calling import kernel


class Triangle(NamedTuple):
    """A band of it, with a line for each smaller item: the pair (a, b) is at `origins[a - first_item] + b`."""

    first_item: int
    origins: Int64s
    counts: Int32s


@kernel
def count_pairs(rows: Rows, triangle: Triangle) -> None:
    (offsets, items), (first_item, origins, counts) = rows, triangle
    for row in range(len(offsets) - 1):
        stop = offsets[row + 1]
        for position in range(offsets[row], stop - 1):
            line = items[position] - first_item
            if 0 <= line < len(origins):
                origin = origins[line]
                for later in range(position + 1, stop):
                    counts[origin + items[later]] += 1
