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
def intersect(t_norm: int, width: int, prefixes: Bytes, prefix: int, tiles: Bytes, own: int) -> int:
    """Join `width` memberships of a prefix and an item, put them after the prefix, and return their sum."""
    if width == 1:
        prefixes[prefix + 1] = weight = bytes_joined(t_norm, int(prefixes[prefix]), int(tiles[own]))
        return weight
    sums, even = broadcast(0), broadcast(EVEN_BYTES)
    for row in range(0, width, VECTOR_ROWS):
        joined = vectors_joined(t_norm, load(prefixes, prefix + row), load(tiles, own + row))
        store(prefixes, prefix + width + row, joined)
        sums += (joined & even) + ((joined >> broadcast(8)) & even)
    halves = lane_sum((sums & broadcast(EVEN_FIELDS)) + ((sums >> broadcast(16)) & broadcast(EVEN_FIELDS)))
    return (halves & LOW_HALF) + (halves >> 32)


@inline
def weigh(
    width: int,
    tiles: Bytes,
    arrangement: Arrangement,
    pairs: Pairs,
    candidates: Candidates,
    prefixes: Bytes,
    weights: Int64s,
) -> None:
    """Tiles have `width` rows. `prefixes` starts with that many full memberships, and caches each depth's."""
    starts, stride, columns, t_norm = arrangement
    (depths, items), ends, targets = candidates
    for tile in range(0, len(tiles), stride):
        for line in range(len(pairs.origins)):
            first = pairs.first_item + line
            if not intersect(t_norm, width, prefixes, 0, tiles, tile + starts[first]):
                continue
            for second in range(first + 1, len(starts)):
                if columns[first] != columns[second]:
                    pairs.weights[pairs.origins[line] + second] += intersect(
                        t_norm, width, prefixes, width, tiles, tile + starts[second]
                    )
        node = 0
        while node < len(ends):
            prefix, own = depths[node] * width, tile + starts[items[node]]
            weight = intersect(t_norm, width, prefixes, prefix, tiles, own)
            if targets[node] != NOT_COUNTED:
                weights[targets[node]] += weight
            node = node + 1 if weight else ends[node]


@kernel
def weigh_tiles(
    tiles: Bytes,
    arrangement: Arrangement,
    pairs: Pairs,
    candidates: Candidates,
    prefixes: Bytes,
    weights: Int64s,
) -> None:
    weigh(TILE_ROWS, tiles, arrangement, pairs, candidates, prefixes, weights)


@kernel
def weigh_rows(
    rows: Bytes,
    arrangement: Arrangement,
    pairs: Pairs,
    candidates: Candidates,
    prefixes: Bytes,
    weights: Int64s,
) -> None:
    weigh(1, rows, arrangement, pairs, candidates, prefixes, weights)
