"""Counting rows as they go by: a tile is counted as soon as it is full, and its memory is used again."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.kernels.class_tiles import (
    TileScratch,
    count_in_class,
    mark_live_columns,
    squeeze_words,
)
from parallel_mining.kernels.pairs import Triangle
from parallel_mining.kernels.strides import count_bits
from parallel_mining.kernels.tiles import (
    TILE_ROWS,
    TILE_WORDS,
    Tiles,
    count_in_tile,
    load_bits,
    meet_bits,
    set_row,
)
from parallel_mining.kernels.toolchain.calling import inline, kernel


class OpenTile(NamedTuple):
    """One tile, filled across blocks. `place` holds the block's next row and the tile's next column."""

    tile: Tiles
    place: Int64s


class OpenClasses(NamedTuple):
    """A tile for each class, with a vector for each of its `partners`, and the columns taken in it."""

    partners: Rows
    node_of_item: Int32s
    words: Int64s
    n_columns: Int64s


@inline
def next_tile(rows: Rows, open_tile: OpenTile) -> bool:
    """Go on filling, and say whether a tile is ready. A block without rows ends the stream."""
    tile, place = open_tile
    if place[1] == TILE_ROWS:
        tile.words[:] = 0
        place[1] = 0
    n_rows, row, column = len(rows.offsets) - 1, place[0], place[1]
    n_added = min(n_rows - row, TILE_ROWS - column)
    for step in range(n_added):
        set_row(rows, row + step, tile.words, tile.starts, column + step)
    is_ready = column + n_added == TILE_ROWS or (n_rows == 0 and column > 0)
    place[0], place[1] = (row + n_added, TILE_ROWS) if is_ready else (0, column + n_added)
    return is_ready


@kernel
def stream_pairs(rows: Rows, open_tile: OpenTile, triangle: Triangle) -> None:
    """Count as `count_pairs` does. Item i has the tile's vector i."""
    (first_item, origins, counts), words, n_items = triangle, open_tile.tile.words, len(open_tile.tile.starts)
    while next_tile(rows, open_tile):
        for line in range(len(origins)):
            own = load_bits(words, (first_item + line) * TILE_WORDS)
            for later in range(first_item + line + 1, n_items):
                counts[origins[line] + later] += count_bits(meet_bits(own, words, later * TILE_WORDS))


@kernel
def stream_tiles(
    rows: Rows, open_tile: OpenTile, candidates: Candidates, prefixes: Int64s, weights: Int64s
) -> None:
    prefixes[:TILE_WORDS] = -1
    words, starts, _ = open_tile.tile
    while next_tile(rows, open_tile):
        count_in_tile(words, starts, candidates, 0, len(candidates.ends), prefixes, weights)


@inline
def empty_class(
    classes: OpenClasses,
    owner: int,
    candidates: Candidates,
    starts: Int32s,
    prefixes: Int64s,
    weights: Int64s,
) -> None:
    """Count a class's tile, and clear it."""
    first, stop = classes.partners.offsets[owner], classes.partners.offsets[owner + 1]
    tile = classes.words[first * TILE_WORDS : stop * TILE_WORDS]
    own_partners = classes.partners.items[first:stop]
    count_in_class(tile, own_partners, candidates, classes.node_of_item[owner], starts, prefixes, weights)
    tile[:] = 0
    classes.n_columns[owner] = 0


@kernel
def stream_classes(
    rows: Rows,
    place: Int64s,
    scratch: TileScratch,
    classes: OpenClasses,
    candidates: Candidates,
    starts: Int32s,
    prefixes: Int64s,
    weights: Int64s,
) -> None:
    """Add to the weights of candidates of three or more items. `place` is that of `scratch.tile`."""
    partners, _, words, n_columns = classes
    while next_tile(rows, OpenTile(scratch.tile, place)):
        for owner in range(len(n_columns)):
            first, stop = partners.offsets[owner], partners.offsets[owner + 1]
            if first == stop:
                continue
            busy, n_busy = 0, mark_live_columns(scratch, owner, partners.items[first:stop])
            while busy < n_busy:
                busy, n_columns[owner] = squeeze_words(
                    scratch, busy, n_busy, stop - first, words, first * TILE_WORDS, n_columns[owner]
                )
                if busy < n_busy:
                    empty_class(classes, owner, candidates, starts, prefixes, weights)
    if len(rows.offsets) == 1:
        for owner in range(len(n_columns)):
            if n_columns[owner]:
                empty_class(classes, owner, candidates, starts, prefixes, weights)
