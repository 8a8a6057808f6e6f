"""Tiles for each prefix class, without its dead columns.

An item's class is the itemsets that it begins, and its partners are the later items it is frequent with. The
class's itemsets of three or more items need only the partners' vectors, and only the rows that hold the item
and two partners: in sparse data, a few rows in a thousand.
"""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.candidates import NO_NODE, Candidates
from parallel_mining.kernels.intrinsics import (
    LANES,
    WORD_BITS,
    broadcast,
    extract_bits,
    load,
    popcount,
    store,
)
from parallel_mining.kernels.tiles import TILE_ROWS, TILE_WORDS, Tiles, count_in_tile, set_row
from parallel_mining.kernels.toolchain.calling import inline, kernel


class ClassTiles(NamedTuple):
    """Tile t belongs to the class of `owners[t]`, and has a vector for each of that item's partners."""

    words: Int64s
    owners: Int32s


class Filling(NamedTuple):
    """Each class's unfinished tile and the columns taken in it; then the words and tiles taken in all."""

    open_tiles: Int64s
    n_columns: Int64s
    n_taken: Int64s


class TileScratch(NamedTuple):
    """Room for one tile of all items, and for one class's view of it."""

    tile: Tiles
    masks: Int64s
    busy_words: Int32s
    partner_starts: Int32s


@inline
def mark_live_columns(scratch: TileScratch, owner: int, partners: Int32s) -> int:
    """Mask the rows that hold the owner and two partners. Lists the words that have any; returns how many."""
    (tile, starts, _), masks, busy_words, partner_starts = scratch
    for slot in range(len(partners)):
        partner_starts[slot] = starts[partners[slot]]
    for word in range(0, TILE_WORDS, 2 * LANES):
        in_one = in_two = next_in_one = next_in_two = broadcast(0)
        for slot in range(len(partners)):
            vector, following = (
                load(tile, partner_starts[slot] + word),
                load(tile, partner_starts[slot] + word + LANES),
            )
            in_one, in_two = in_one | vector, in_two | (in_one & vector)
            next_in_one, next_in_two = next_in_one | following, next_in_two | (next_in_one & following)
        store(masks, word, in_two & load(tile, starts[owner] + word))
        store(masks, word + LANES, next_in_two & load(tile, starts[owner] + word + LANES))
    n_busy = 0
    for word in range(TILE_WORDS):
        busy_words[n_busy] = word
        n_busy += masks[word] != 0
    return n_busy


@inline
def first_free_column(column: int, mask: int) -> int:
    """A word's masked columns stay in one word, for a simple loop."""
    return max(column, (column + popcount(mask) - 1) & -WORD_BITS)


@inline
def squeeze_word(
    scratch: TileScratch, word: int, n_partners: int, words: Int64s, target: int, column: int
) -> int:
    """Put a word's masked columns in the class's tile at `target`. Returns the column after them."""
    (tile, _, _), masks, _, partner_starts = scratch
    mask, first, offset = masks[word], target + (column >> 6), column & (WORD_BITS - 1)
    for slot in range(n_partners):
        words[first + slot * TILE_WORDS] |= extract_bits(tile[partner_starts[slot] + word], mask) << offset
    return column + popcount(mask)


@inline
def append_columns(
    scratch: TileScratch, n_busy: int, owner: int, n_partners: int, into: ClassTiles, filling: Filling
) -> None:
    """Append the masked columns to the class's tiles."""
    target, column = filling.open_tiles[owner], filling.n_columns[owner]
    for word in scratch.busy_words[:n_busy]:
        column = first_free_column(column, scratch.masks[word])
        if column >= TILE_ROWS:
            target, column = filling.n_taken[0], 0
            into.owners[filling.n_taken[1]] = owner
            filling.n_taken[0] += n_partners * TILE_WORDS
            filling.n_taken[1] += 1
        column = squeeze_word(scratch, word, n_partners, into.words, target, column)
    filling.open_tiles[owner], filling.n_columns[owner] = target, column


@kernel
def split_into_classes(
    rows: Rows, row: int, partners: Rows, scratch: TileScratch, into: ClassTiles, filling: Filling
) -> int:
    """Add the rows from `row` on, while every class could still open a tile. Returns the first row left."""
    n_rows = len(rows.offsets) - 1
    while row < n_rows and filling.n_taken[0] + len(partners.items) * TILE_WORDS <= len(into.words):
        scratch.tile.words[:] = 0
        for column in range(min(TILE_ROWS, n_rows - row)):
            set_row(rows, row + column, scratch.tile.words, scratch.tile.starts, column)
        for owner in range(len(partners.offsets) - 1):
            own_partners = partners.items[partners.offsets[owner] : partners.offsets[owner + 1]]
            if len(own_partners):
                n_busy = mark_live_columns(scratch, owner, own_partners)
                append_columns(scratch, n_busy, owner, len(own_partners), into, filling)
        row += TILE_ROWS
    return min(row, n_rows)


@inline
def count_in_class(
    tile: Int64s,
    partners: Int32s,
    candidates: Candidates,
    node: int,
    starts: Int32s,
    prefixes: Int64s,
    weights: Int64s,
) -> None:
    """Count the subtree of a class's first item, which every column of the tile holds."""
    prefixes[TILE_WORDS : 2 * TILE_WORDS] = -1
    for slot in range(len(partners)):
        starts[partners[slot]] = slot * TILE_WORDS
    count_in_tile(tile, starts, candidates, node + 1, candidates.ends[node], prefixes, weights)


@kernel
def count_in_classes(
    tiles: ClassTiles,
    partners: Rows,
    candidates: Candidates,
    node_of_item: Int32s,
    starts: Int32s,
    prefixes: Int64s,
    weights: Int64s,
) -> None:
    """Add to the weights of candidates of three or more items, all of whose pairs are partners."""
    first = 0
    for owner in tiles.owners:
        own_partners, node = (
            partners.items[partners.offsets[owner] : partners.offsets[owner + 1]],
            node_of_item[owner],
        )
        if node != NO_NODE:
            count_in_class(tiles.words[first:], own_partners, candidates, node, starts, prefixes, weights)
        first += len(own_partners) * TILE_WORDS
