"""Weighing fuzzy itemsets: on tiles of byte vectors, or row by row.

The rounded product is not associative, so every kernel folds an itemset's bytes in the order of its items.
"""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Bytes, Int32s, Int64s
from parallel_mining.kernels.candidates import NOT_COUNTED, Candidates
from parallel_mining.kernels.intrinsics import (
    VECTOR_BITS,
    Vector,
    broadcast,
    byte_excess,
    byte_minimum,
    byte_product,
    lane_sum,
    load,
    store,
)
from parallel_mining.kernels.toolchain.calling import inline, kernel

FULL = 255
T_NORMS = ("min", "product", "lukasiewicz")
MINIMUM, PRODUCT = 0, 1
# A tile's bytes are added up in fields of 16 bits, which this many rows cannot overflow.
TILE_ROWS = 2048
VECTOR_ROWS = VECTOR_BITS // 8
EVEN_BYTES, EVEN_FIELDS, LOW_HALF = 0x00FF00FF00FF00FF, 0x0000FFFF0000FFFF, 0xFFFFFFFF


class Arrangement(NamedTuple):
    """Each `stride` bytes are one tile, or one row. In it, item i's memberships start at `starts[i]`."""

    starts: Int64s
    stride: int
    columns: Int32s
    t_norm: int


class Pairs(NamedTuple):
    """A band of the triangle. Two items of one column are no itemset, and keep the weight 0."""

    first_item: int
    origins: Int64s
    weights: Int64s


@inline
def vectors_joined(t_norm: int, left: Vector, right: Vector) -> Vector:
    if t_norm == MINIMUM:
        return byte_minimum(left, right)
    if t_norm == PRODUCT:
        return byte_product(left, right)
    return byte_excess(left, right ^ broadcast(-1))


@inline
def bytes_joined(t_norm: int, left: int, right: int) -> int:
    if t_norm == MINIMUM:
        return min(left, right)
    if t_norm == PRODUCT:
        return (left * right + FULL // 2) // FULL
    return max(left + right - FULL, 0)


@inline
def intersect(t_norm: int, left: Bytes, right: Bytes, both: Bytes) -> int:
    """Join the vectors at the start of two arrays, and return the sum of the result."""
    sums, even = broadcast(0), broadcast(EVEN_BYTES)
    for row in range(0, TILE_ROWS, VECTOR_ROWS):
        joined = vectors_joined(t_norm, load(left, row), load(right, row))
        store(both, row, joined)
        sums += (joined & even) + ((joined >> broadcast(8)) & even)
    halves = lane_sum((sums & broadcast(EVEN_FIELDS)) + ((sums >> broadcast(16)) & broadcast(EVEN_FIELDS)))
    return (halves & LOW_HALF) + (halves >> 32)


@kernel
def weigh_tiles(
    tiles: Bytes,
    arrangement: Arrangement,
    pairs: Pairs,
    candidates: Candidates,
    prefixes: Bytes,
    weights: Int64s,
) -> None:
    """`prefixes` starts with a vector of full memberships, and caches one more for each depth of the path."""
    starts, stride, columns, t_norm = arrangement
    (depths, items), ends, targets = candidates
    for start in range(0, len(tiles), stride):
        tile = tiles[start:]
        for line in range(len(pairs.origins)):
            first = pairs.first_item + line
            for second in range(first + 1, len(starts)):
                if columns[first] != columns[second]:
                    pairs.weights[pairs.origins[line] + second] += intersect(
                        t_norm, tile[starts[first] :], tile[starts[second] :], prefixes[TILE_ROWS:]
                    )
        node = 0
        while node < len(ends):
            prefix = prefixes[depths[node] * TILE_ROWS :]
            weight = intersect(t_norm, prefix, tile[starts[items[node]] :], prefix[TILE_ROWS:])
            if targets[node] != NOT_COUNTED:
                weights[targets[node]] += weight
            node = node + 1 if weight else ends[node]


@kernel
def weigh_rows(
    rows: Bytes,
    arrangement: Arrangement,
    pairs: Pairs,
    candidates: Candidates,
    prefixes: Bytes,
    weights: Int64s,
) -> None:
    """The same for single rows. Each skips the itemsets that start with what it lacks."""
    starts, stride, columns, t_norm = arrangement
    (depths, items), ends, targets = candidates
    for start in range(0, len(rows), stride):
        row = rows[start:]
        for line in range(len(pairs.origins)):
            first = pairs.first_item + line
            for second in range(first + 1, len(starts) if row[starts[first]] else 0):
                if columns[first] != columns[second]:
                    pairs.weights[pairs.origins[line] + second] += bytes_joined(
                        t_norm, int(row[starts[first]]), int(row[starts[second]])
                    )
        node = 0
        while node < len(ends):
            weight = bytes_joined(t_norm, int(prefixes[depths[node]]), int(row[starts[items[node]]]))
            prefixes[depths[node] + 1] = weight
            if targets[node] != NOT_COUNTED:
                weights[targets[node]] += weight
            node = node + 1 if weight else ends[node]
