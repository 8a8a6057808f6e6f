"""The three ways to count a band of the triangle as blocks go by."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from parallel_mining.counting import costs
from parallel_mining.counting.bit_vectors import bytes_of_tiles, one_tile
from parallel_mining.kernels.arrays import Array, Rows, aligned_words
from parallel_mining.kernels.intrinsics import VECTOR_BITS, VECTOR_CELLS
from parallel_mining.kernels.pairs import Triangle, count_pairs
from parallel_mining.kernels.row_sums import (
    ROWS_AT_ONCE,
    STRIPE_WORDS,
    SUM_WORDS,
    Holders,
    empty_sums,
    sum_rows,
)
from parallel_mining.kernels.streaming import OpenTile, stream_pairs


class PairWay(NamedTuple):
    """Given a thread's triangle and the number of items, `start` gives the function that adds a block to it."""

    cost: float
    bytes_of_thread: int
    start: Callable[[Triangle, int], Callable[[Rows], None]]


def pair_ways(counts: Array, n_rows: float, n_row_pairs: float, lines: slice) -> list[PairWay]:
    """For these lines of the triangle, in rows that hold the items `counts` times. The first needs no memory."""
    n_later = len(counts) - 1 - np.arange(len(counts))[lines]
    n_cells, n_stripes = int(n_later.sum()), n_later // VECTOR_BITS + 1
    return [
        PairWay(costs.cost_of_increments(counts, n_row_pairs, lines, n_cells), 0, _one_by_one),
        PairWay(costs.cost_of_tile_pairs(counts, n_rows, n_cells), bytes_of_tiles(len(counts), 1), _on_tiles),
        PairWay(
            costs.cost_of_row_sums(counts, n_rows, lines, n_stripes, n_cells),
            8 * (STRIPE_WORDS + SUM_WORDS * len(n_later) * int(n_stripes.max(initial=0))),
            _by_row_sums,
        ),
    ]


def _one_by_one(triangle: Triangle, _: int) -> Callable[[Rows], None]:
    return lambda rows: count_pairs(rows, triangle)


def _on_tiles(triangle: Triangle, n_items: int) -> Callable[[Rows], None]:
    tile = OpenTile(one_tile(np.arange(n_items), n_items), np.zeros(2, np.int64))
    return lambda rows: stream_pairs(rows, tile, triangle)


def _by_row_sums(triangle: Triangle, n_items: int) -> Callable[[Rows], None]:
    n_stripes = -(-(n_items - triangle.first_item) // VECTOR_BITS)
    stripe, sums = aligned_words(STRIPE_WORDS), aligned_words(SUM_WORDS * len(triangle.origins) * n_stripes)
    starts, ends = np.empty((2, n_items), np.int32)

    def add(rows: Rows) -> None:
        if rows.n_rows:
            places = np.empty(len(rows.items) + ROWS_AT_ONCE * n_items + VECTOR_CELLS, np.int32)
            sum_rows(rows, Holders(places, starts, ends), stripe, sums, triangle)
        else:
            empty_sums(sums, n_items, triangle)

    return add
