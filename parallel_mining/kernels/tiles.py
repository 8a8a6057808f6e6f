"""DCI's k-way intersection, on tiles of rows small enough that all their bit vectors stay in the cache."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.candidates import NOT_COUNTED, Candidates
from parallel_mining.kernels.intrinsics import (
    LANES,
    WORD_BITS,
    Vector,
    lane_sum,
    load,
    popcount,
    store,
)
from parallel_mining.kernels.lanes import eight_zeros, turned
from parallel_mining.kernels.strides import count_bits
from parallel_mining.kernels.toolchain.calling import inline, kernel

TILE_WORDS = 8 * LANES
TILE_ROWS = TILE_WORDS * WORD_BITS


class Tiles(NamedTuple):
    """Tile after tile of `tile_words`. In each, item i's bit vector starts at word `starts[i]`.

    Items that are out of play share one last vector, which nothing reads.
    """

    words: Int64s
    starts: Int32s
    tile_words: int


@inline
def set_row(rows: Rows, row: int, tile: Int64s, starts: Int32s, column: int) -> None:
    word, bit = column >> 6, 1 << (column & (WORD_BITS - 1))
    for position in range(rows.offsets[row], rows.offsets[row + 1]):
        tile[starts[rows.items[position]] + word] |= bit


@kernel
def set_bits(rows: Rows, tiles: Tiles, first_row: int) -> None:
    for row in range(len(rows.offsets) - 1):
        tile = tiles.words[(first_row + row) // TILE_ROWS * tiles.tile_words :]
        set_row(rows, row, tile, tiles.starts, (first_row + row) % TILE_ROWS)


@inline
def load_bits(words: Int64s, first: int) -> tuple[Vector, ...]:
    """One bit vector of a tile, in registers."""
    parts = eight_zeros()
    for word in range(0, TILE_WORDS, LANES):
        parts = turned(parts, load(words, first + word))
    return parts


@inline
def meet_bits(parts: tuple[Vector, ...], words: Int64s, first: int) -> tuple[Vector, ...]:
    for word in range(0, TILE_WORDS, LANES):
        parts = turned(parts, parts[0] & load(words, first + word))
    return parts


@inline
def is_empty(parts: tuple[Vector, ...]) -> bool:
    either = parts[0]
    for part in range(1, len(parts)):
        either |= parts[part]
    return lane_sum(popcount(either)) == 0


@inline
def count_leaves(
    tile: Int64s,
    starts: Int32s,
    candidates: Candidates,
    node: int,
    stop: int,
    prefixes: Int64s,
    weights: Int64s,
) -> int:
    """Count a run of siblings that have no children, with their prefix in registers. Returns the next node."""
    (depths, items), ends, targets = candidates
    depth = depths[node]
    prefix = load_bits(prefixes, depth * TILE_WORDS)
    while node < stop and depths[node] == depth and ends[node] == node + 1:
        weights[targets[node]] += count_bits(meet_bits(prefix, tile, starts[items[node]]))
        node += 1
    return node


@inline
def count_in_tile(
    tile: Int64s,
    starts: Int32s,
    candidates: Candidates,
    node: int,
    stop: int,
    prefixes: Int64s,
    weights: Int64s,
) -> None:
    """Add to the weights of a run of subtrees. `prefixes` caches the intersection at each depth of the path."""
    (depths, items), ends, targets = candidates
    while node < stop:
        if ends[node] == node + 1:
            node = count_leaves(tile, starts, candidates, node, stop, prefixes, weights)
            continue
        prefix = depths[node] * TILE_WORDS
        both = meet_bits(load_bits(prefixes, prefix), tile, starts[items[node]])
        for part in range(len(both)):
            store(prefixes, prefix + TILE_WORDS + part * LANES, both[part])
        if targets[node] != NOT_COUNTED:
            weights[targets[node]] += count_bits(both)
        elif is_empty(both):
            node = ends[node]
            continue
        node += 1


@kernel
def count_in_tiles(tiles: Tiles, candidates: Candidates, prefixes: Int64s, weights: Int64s) -> None:
    prefixes[:TILE_WORDS] = -1
    for first in range(0, len(tiles.words), tiles.tile_words):
        count_in_tile(
            tiles.words[first:], tiles.starts, candidates, 0, len(candidates.ends), prefixes, weights
        )
