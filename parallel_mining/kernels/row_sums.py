"""Counting pairs by adding up rows: an item's line of the triangle is the sum of the rows that hold it.

A row has a bit for each item, and a sum has a plane for each binary digit. So a few logical operations add a row
to the counts of a whole stripe of items. What the planes cannot hold goes to the triangle.
"""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.intrinsics import (
    LANES,
    VECTOR_BITS,
    WORD_BITS,
    Vector,
    broadcast,
    bytes_equal,
    load,
    store,
    trailing_zeros,
)
from parallel_mining.kernels.pairs import Triangle
from parallel_mining.kernels.runs import fill_items
from parallel_mining.kernels.toolchain.calling import inline, kernel

N_PLANES = 8
# A sum is its planes, and then a place for their overflow.
SUM_WORDS = (N_PLANES + 1) * LANES
# No more rows are added in a run than can overflow a count once.
ROWS_AT_ONCE, LONGEST_RUN = 8, 1 << N_PLANES
# A stripe of this many rows stays in the cache. After them comes an empty row.
STRIPE_ROWS = 4096
EMPTY_ROW = STRIPE_ROWS * LANES
STRIPE_WORDS = EMPTY_ROW + LANES


class Holders(NamedTuple):
    """For each item, where the rows that hold it are in a stripe. `EMPTY_ROW` pads a list to `ROWS_AT_ONCE`."""

    places: Int32s
    starts: Int32s
    ends: Int32s


@inline
def list_holders(rows: Rows, first_row: int, stop_row: int, holders: Holders) -> None:
    (offsets, items), (places, starts, ends) = rows, holders
    ends[:] = 0
    for position in range(offsets[first_row], offsets[stop_row]):
        ends[items[position]] += 1
    start = 0
    for item in range(len(ends)):
        stop = start + ends[item]
        fill_items(places, stop, stop + ROWS_AT_ONCE, EMPTY_ROW)
        starts[item] = ends[item] = start
        start = (stop + ROWS_AT_ONCE - 1) & -ROWS_AT_ONCE
    for row in range(first_row, stop_row):
        for position in range(offsets[row], offsets[row + 1]):
            item = items[position]
            end = ends[item]
            places[end], ends[item] = (row - first_row) * LANES, end + 1


@inline
def add_two(plane: Vector, left: Vector, right: Vector) -> tuple[Vector, Vector]:
    """The new plane, and its carry."""
    either = left ^ right
    return plane ^ either, (left & right) | (plane & either)


@inline
def add_four(ones: Vector, twos: Vector, stripe: Int64s, places: Int32s) -> tuple[Vector, Vector, Vector]:
    ones, left = add_two(ones, load(stripe, places[0]), load(stripe, places[1]))
    ones, right = add_two(ones, load(stripe, places[2]), load(stripe, places[3]))
    twos, carry = add_two(twos, left, right)
    return ones, twos, carry


@inline
def add_run(planes: Int64s, stripe: Int64s, places: Int32s, start: int, stop: int) -> bool:
    """Add these rows to a sum, and say whether it has overflowed."""
    ones, twos, fours, overflow = load(planes, 0), load(planes, LANES), load(planes, 2 * LANES), broadcast(0)
    for first in range(start, stop, ROWS_AT_ONCE):
        ones, twos, left = add_four(ones, twos, stripe, places[first:])
        ones, twos, right = add_four(ones, twos, stripe, places[first + 4 :])
        fours, carry = add_two(fours, left, right)
        for position in range(3 * LANES, N_PLANES * LANES, LANES):
            plane = load(planes, position)
            store(planes, position, plane ^ carry)
            carry &= plane
        overflow |= carry
    store(planes, 0, ones)
    store(planes, LANES, twos)
    store(planes, 2 * LANES, fours)
    store(planes, N_PLANES * LANES, overflow)
    return bytes_equal(overflow, 0) != -1


@inline
def carry_over(planes: Int64s, plane: int, counts: Int32s, first_cell: int) -> None:
    for word in range(LANES):
        bits = planes[plane * LANES + word]
        while bits:
            counts[first_cell + word * WORD_BITS + trailing_zeros(bits)] += 1 << plane
            bits &= bits - 1


@inline
def add_stripe(holders: Holders, stripe: Int64s, lowest: int, sums: Int64s, triangle: Triangle) -> None:
    """Count the pairs whose later item is in the stripe that starts with `lowest`.

    The items take turns from the last, and join the rows after their turn. So each meets only later ones.
    """
    (places, starts, ends), (first_item, origins, counts) = holders, triangle
    stripe[:] = 0
    for item in range(lowest + VECTOR_BITS - 1, first_item - 1, -1):
        line = item - first_item
        if line < len(origins):
            planes = sums[line * SUM_WORDS :]
            for start in range(starts[item], ends[item], LONGEST_RUN):
                if add_run(planes, stripe, places, start, min(start + LONGEST_RUN, ends[item])):
                    carry_over(planes, N_PLANES, counts, origins[line] + lowest)
        if item >= lowest:
            word, bit = (item - lowest) >> 6, 1 << ((item - lowest) & (WORD_BITS - 1))
            for position in range(starts[item], ends[item]):
                stripe[places[position] + word] |= bit


@kernel
def sum_rows(rows: Rows, holders: Holders, stripe: Int64s, sums: Int64s, triangle: Triangle) -> None:
    """Count as `count_pairs` does, but partly in `sums`: each stripe has one for each line.

    Stripes go back from the last item, since the commonest items come last and then need only one.
    """
    n_rows, n_items, n_words = len(rows.offsets) - 1, len(holders.ends), len(triangle.origins) * SUM_WORDS
    for first_row in range(0, n_rows, STRIPE_ROWS):
        list_holders(rows, first_row, min(first_row + STRIPE_ROWS, n_rows), holders)
        for number in range(len(sums) // n_words):
            lowest = n_items - (number + 1) * VECTOR_BITS
            add_stripe(holders, stripe, lowest, sums[number * n_words :], triangle)


@kernel
def empty_sums(sums: Int64s, n_items: int, triangle: Triangle) -> None:
    """Complete the triangle with what `sum_rows` has left in the planes. Call it once, at the end."""
    first_item, origins, counts = triangle
    for number in range(len(sums) // (len(origins) * SUM_WORDS)):
        lowest = n_items - (number + 1) * VECTOR_BITS
        for line in range(min(len(origins), lowest + VECTOR_BITS - first_item)):
            planes = sums[(number * len(origins) + line) * SUM_WORDS :]
            for plane in range(N_PLANES):
                carry_over(planes, plane, counts, origins[line] + lowest)
