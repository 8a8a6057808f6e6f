"""DCI's k-way intersection, on tiles of rows small enough that all their bit vectors stay in the cache."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.candidates import NOT_COUNTED, Candidates
from parallel_mining.kernels.intrinsics import LANES, WORD_BITS, broadcast, lane_sum, load, popcount, store
from parallel_mining.kernels.toolchain.calling import inline, kernel

TILE_WORDS = 64
TILE_ROWS = TILE_WORDS * WORD_BITS


class Tiles(NamedTuple):
    """Tile after tile, each `n_vectors` bit vectors of `TILE_WORDS` words. Item i has number `vector_of[i]`.

    Items that are out of play share one last vector, which nothing reads.
    """

    words: Int64s
    vector_of: Int32s
    n_vectors: int
    n_rows: int


@inline
def first_word(tiles: Tiles, row: int) -> int:
    """The word of vector 0 that holds this row."""
    return row // TILE_ROWS * tiles.n_vectors * TILE_WORDS + row % TILE_ROWS // WORD_BITS


@kernel
def set_bits(rows: Rows, tiles: Tiles, first_row: int) -> None:
    offsets, items = rows
    for row in range(len(offsets) - 1):
        word, bit = first_word(tiles, first_row + row), 1 << (first_row + row) % WORD_BITS
        for position in range(offsets[row], offsets[row + 1]):
            tiles.words[word + tiles.vector_of[items[position]] * TILE_WORDS] |= bit


@kernel
def count_in_tiles(tiles: Tiles, candidates: Candidates, prefixes: Int64s, weights: Int64s) -> None:
    """Add to the candidates' weights. `prefixes` caches the intersection at each depth of the current path."""
    (depths, items), ends, targets = candidates
    prefixes[:TILE_WORDS] = -1
    for row in range(0, tiles.n_rows, TILE_ROWS):
        tile = tiles.words[first_word(tiles, row) :]
        node = 0
        while node < len(depths):
            own, prefix = tiles.vector_of[items[node]] * TILE_WORDS, depths[node] * TILE_WORDS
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
