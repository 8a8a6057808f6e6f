"""Tiles for each prefix class, without its dead columns.

An item's class is the itemsets that it begins, and its partners are the later items it is frequent with. The
class's itemsets of three or more items need only the partners' vectors, and only the rows that hold the item
and two partners: in sparse data, a few rows in a thousand.
"""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows, Tree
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

# Vectors lie 512 bytes apart, so the first cache has places for the same word of only a few dozen.
PARTNERS_AT_ONCE = 32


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


@kernel
def list_partners(tree: Tree, fewest_partners: int, last_owners: Int32s, partners: Rows) -> None:
    """For each item, list the other items of the itemsets that it begins, unless they are too few.

    The tree's first items rise.
    """
    (depths, items), offsets = tree, partners.offsets
    last_owners[:] = -1
    node = n_listed = offsets[0] = 0
    for owner in range(len(last_owners)):
        node += node < len(items) and items[node] == owner
        while node < len(items) and depths[node]:
            item = partners.items[n_listed] = items[node]
            n_listed, last_owners[item], node = n_listed + (last_owners[item] != owner), owner, node + 1
        n_listed = offsets[owner + 1] = (
            n_listed if n_listed - offsets[owner] >= fewest_partners else offsets[owner]
        )


@inline
def list_busy_words(scratch: TileScratch) -> int:
    n_busy = 0
    for word in range(TILE_WORDS):
        scratch.busy_words[n_busy] = word
        n_busy += scratch.masks[word] != 0
    return n_busy


@inline
def mark_live_columns(scratch: TileScratch, owner: int, partners: Int32s) -> int:
    """Mask the rows that hold the owner and two partners. Lists the words that have any; returns how many."""
    (tile, starts, _), masks, _, partner_starts = scratch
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
    return list_busy_words(scratch)


@inline
def mark_long_columns(scratch: TileScratch, n_partners: int, fewest: int) -> int:
    """As `mark_live_columns`, for the rows of a class that hold `fewest` of its partners."""
    (tile, _, _), masks, _, partner_starts = scratch
    # Each column has a four-bit counter, which starts so high that it overflows at the last partner needed.
    start = 16 - min(fewest, 16)
    for word in range(0, TILE_WORDS, LANES):
        ones, twos = broadcast(-(start & 1)), broadcast(-(start >> 1 & 1))
        fours, eights, overflowed = broadcast(-(start >> 2 & 1)), broadcast(-(start >> 3)), broadcast(0)
        for slot in range(n_partners):
            carry = load(tile, partner_starts[slot] + word)
            ones, carry = ones ^ carry, ones & carry
            twos, carry = twos ^ carry, twos & carry
            fours, carry = fours ^ carry, fours & carry
            eights, overflowed = eights ^ carry, overflowed | (eights & carry)
        store(masks, word, overflowed)
    return list_busy_words(scratch)


@inline
def first_free_column(column: int, mask: int) -> int:
    """A word's masked columns stay in one word, for a simple loop."""
    return max(column, (column + popcount(mask) - 1) & -WORD_BITS)


@inline
def squeeze_words(
    scratch: TileScratch, busy: int, n_busy: int, n_partners: int, words: Int64s, target: int, column: int
) -> tuple[int, int]:
    """Put masked columns in the class's tile at `target` until it is full. Returns the next `busy` and column."""
    (tile, _, _), masks, busy_words, partner_starts = scratch
    stop, next_column = busy, column
    for first_slot in range(0, n_partners, PARTNERS_AT_ONCE):
        stop, next_column = busy, column
        while stop < n_busy:
            word = busy_words[stop]
            mask = masks[word]
            free = first_free_column(next_column, mask)
            if free >= TILE_ROWS:
                break
            first, offset = target + (free >> 6), free & (WORD_BITS - 1)
            for slot in range(first_slot, min(first_slot + PARTNERS_AT_ONCE, n_partners)):
                words[first + slot * TILE_WORDS] |= (
                    extract_bits(tile[partner_starts[slot] + word], mask) << offset
                )
            stop, next_column = stop + 1, free + popcount(mask)
    return stop, next_column


@inline
def append_columns(
    scratch: TileScratch, n_busy: int, owner: int, n_partners: int, into: ClassTiles, filling: Filling
) -> None:
    """Append the masked columns to the class's tiles."""
    open_tiles, n_columns, n_taken = filling
    busy = 0
    while busy < n_busy:
        busy, n_columns[owner] = squeeze_words(
            scratch, busy, n_busy, n_partners, into.words, open_tiles[owner], n_columns[owner]
        )
        if busy < n_busy:
            open_tiles[owner], n_columns[owner], into.owners[n_taken[1]] = n_taken[0], 0, owner
            n_taken[0] += n_partners * TILE_WORDS
            n_taken[1] += 1


@inline
def has_room(partners: Rows, into: ClassTiles, filling: Filling) -> bool:
    """Whether every class could still open a tile."""
    return filling.n_taken[0] + len(partners.items) * TILE_WORDS <= len(into.words)


@kernel
def split_into_classes(
    rows: Rows, row: int, partners: Rows, scratch: TileScratch, into: ClassTiles, filling: Filling
) -> int:
    """Add the rows from `row` on, while there is room. Returns the first row left."""
    n_rows = len(rows.offsets) - 1
    while row < n_rows and has_room(partners, into, filling):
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
def place_partners(partners: Int32s, starts: Int32s) -> None:
    for slot in range(len(partners)):
        starts[partners[slot]] = slot * TILE_WORDS


@kernel
def narrow_classes(
    tiles: ClassTiles,
    partners: Rows,
    kept: Rows,
    fewest: int,
    scratch: TileScratch,
    into: ClassTiles,
    filling: Filling,
) -> tuple[int, int]:
    """Add the `kept` partners' vectors, for the rows that hold `fewest` of them. Returns the words and tiles done."""
    (_, starts, _), masks, busy_words, partner_starts = scratch
    first = n_done = 0
    while n_done < len(tiles.owners) and has_room(kept, into, filling):
        owner = tiles.owners[n_done]
        own_partners = partners.items[partners.offsets[owner] : partners.offsets[owner + 1]]
        own_kept = kept.items[kept.offsets[owner] : kept.offsets[owner + 1]]
        if len(own_kept):
            place_partners(own_partners, starts)
            for slot in range(len(own_kept)):
                partner_starts[slot] = starts[own_kept[slot]]
            view = TileScratch(Tiles(tiles.words[first:], starts, 0), masks, busy_words, partner_starts)
            n_busy = mark_long_columns(view, len(own_kept), fewest)
            append_columns(view, n_busy, owner, len(own_kept), into, filling)
        first, n_done = first + len(own_partners) * TILE_WORDS, n_done + 1
    return first, n_done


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
    place_partners(partners, starts)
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
    """Add to the weights of candidates of three or more items, whose later items are partners of the first."""
    first = 0
    for owner in tiles.owners:
        own_partners = partners.items[partners.offsets[owner] : partners.offsets[owner + 1]]
        node = node_of_item[owner]
        if node != NO_NODE:
            count_in_class(tiles.words[first:], own_partners, candidates, node, starts, prefixes, weights)
        first += len(own_partners) * TILE_WORDS
