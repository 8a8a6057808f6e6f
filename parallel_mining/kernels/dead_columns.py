"""Dropping from tiles the rows, their columns, that hold too few of the items still in play."""

from parallel_mining.kernels.arrays import Int32s, Int64s
from parallel_mining.kernels.intrinsics import LANES, WORD_BITS, extract_bits, lane_sum, load, popcount, store
from parallel_mining.kernels.squeezing import append_bits
from parallel_mining.kernels.tiles import TILE_ROWS, TILE_WORDS, Tiles, first_word
from parallel_mining.kernels.toolchain.calling import kernel


@kernel
def mark_long_rows(tiles: Tiles, live_items: Int32s, at_least: Int64s, masks: Int64s) -> int:
    """Mark the rows with `len(at_least) / LANES - 1` live items, as far as `masks` goes. Returns how many."""
    n_marked, last = 0, len(at_least) - LANES
    for word in range(0, len(masks), LANES):
        origin = first_word(tiles, word * WORD_BITS)
        at_least[:LANES], at_least[LANES:] = -1, 0
        for item in live_items:
            vector = load(tiles.words, origin + tiles.vector_of[item] * TILE_WORDS)
            for tally in range(last, 0, -LANES):
                store(at_least, tally, load(at_least, tally) | (load(at_least, tally - LANES) & vector))
        store(masks, word, load(at_least, last))
        n_marked += lane_sum(popcount(load(at_least, last)))
    return n_marked


@kernel
def copy_marked_rows(tiles: Tiles, live_items: Int32s, masks: Int64s, kept: Tiles) -> None:
    n_kept = 0
    for word in range(len(masks)):
        mask, source, offset = masks[word], first_word(tiles, word * WORD_BITS), n_kept % WORD_BITS
        target, n_kept = first_word(kept, n_kept), n_kept + popcount(mask)
        if mask:
            overflow = first_word(kept, n_kept - 1)
            for item in live_items:
                bits = extract_bits(tiles.words[source + tiles.vector_of[item] * TILE_WORDS], mask)
                append_bits(kept.words[kept.vector_of[item] * TILE_WORDS :], target, overflow, offset, bits)
