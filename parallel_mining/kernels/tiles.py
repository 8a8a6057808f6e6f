"""DCI's k-way intersection, on tiles of rows small enough that all their bit vectors stay in the cache."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.candidates import NOT_COUNTED, Candidates
from parallel_mining.kernels.intrinsics import (
    LANES,
    WORD_BITS,
    Vector,
    broadcast,
    lane_sum,
    load,
    popcount,
    store,
)
from parallel_mining.kernels.toolchain.calling import inline, kernel

TILE_WORDS = 64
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
def half_tile(words: Int64s, first: int) -> tuple[Vector, ...]:
    return (
        load(words, first),
        load(words, first + LANES),
        load(words, first + 2 * LANES),
        load(words, first + 3 * LANES),
    )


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
    prefix = half_tile(prefixes, depth * TILE_WORDS) + half_tile(
        prefixes, depth * TILE_WORDS + TILE_WORDS // 2
    )
    while node < stop and depths[node] == depth and ends[node] == node + 1:
        own, sums = starts[items[node]], broadcast(0)
        for part in range(len(prefix)):
            sums += popcount(prefix[part] & load(tile, own + part * LANES))
        weights[targets[node]] += lane_sum(sums)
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
        own, prefix = starts[items[node]], depths[node] * TILE_WORDS
        sums = broadcast(0)
        for word in range(0, TILE_WORDS, LANES):
            both = load(prefixes, prefix + word) & load(tile, own + word)
            store(prefixes, prefix + TILE_WORDS + word, both)
            sums += popcount(both)
        count = lane_sum(sums)
        if targets[node] != NOT_COUNTED:
            weights[targets[node]] += count
        elif count == 0:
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
