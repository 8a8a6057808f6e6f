"""What each way of counting costs, in rough nanoseconds on one core. Only the ratios matter."""

from typing import NamedTuple

import numpy as np

from parallel_mining.data.transactions import BLOCK_ENTRIES
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.row_sums import STRIPE_ROWS
from parallel_mining.kernels.tiles import TILE_ROWS, TILE_WORDS

COST_OF_CACHED_INCREMENT = 0.6
COST_OF_DISTANT_INCREMENT = 3.0
COST_OF_PREFIX_PROBE = 8.0
COST_OF_CANDIDATE_TEST = 2.0
COST_OF_TILE_CANDIDATE = 5.0
COST_OF_TILE_PAIR = 3.0
COST_OF_SET_BIT = 1.0
COST_OF_SQUEEZED_WORD = 0.3
CACHED_PAIRS = 1 << 20
COST_OF_LISTED_ENTRY = 1.3
COST_OF_ADDED_ROW = 1.0
COST_OF_FETCHED_SUM = 20.0
COST_OF_EMPTIED_CELL = 2.0


class Cost(NamedTuple):
    """Building a counter's form of the rows, and counting on it once."""

    building: float
    counting: float


def cost_of_increments(counts: Array, n_row_pairs: float, lines: slice, n_cells: int) -> float:
    """The lines get about the part of the rows' pairs that they would if items were independent."""
    begun = counts * (counts.sum(dtype=float) - counts.cumsum())
    n_increments = n_row_pairs * begun[lines].sum() / max(begun.sum(), 1)
    return float(n_increments) * (
        COST_OF_CACHED_INCREMENT if n_cells < CACHED_PAIRS else COST_OF_DISTANT_INCREMENT
    )


def cost_of_tile_pairs(counts: Array, n_rows: float, n_cells: int) -> float:
    n_tiles = max(n_rows / TILE_ROWS, 1)
    return (
        cost_of_tiles(n_tiles, counts.sum(), len(counts), 0).building + COST_OF_TILE_PAIR * n_tiles * n_cells
    )


def cost_of_row_sums(counts: Array, n_rows: float, lines: slice, n_stripes: Array, n_cells: int) -> float:
    """Each line adds its item's rows in each of its stripes, and fetches that sum once for a run of rows."""
    n_runs = max(n_rows / STRIPE_ROWS, counts.sum() / BLOCK_ENTRIES, 1)
    adding = COST_OF_ADDED_ROW * counts[lines] + COST_OF_FETCHED_SUM * np.minimum(counts[lines], n_runs)
    listing = COST_OF_LISTED_ENTRY * (counts.sum() + n_runs * len(counts))
    return float(listing + (adding * n_stripes).sum() + COST_OF_EMPTIED_CELL * n_cells)


def cost_of_direct(n_row_pairs: float, n_tests: float) -> float:
    return COST_OF_PREFIX_PROBE * n_row_pairs + COST_OF_CANDIDATE_TEST * n_tests


def cost_of_tiles(n_tiles: float, n_entries: float, n_live_items: int, n_candidates: int) -> Cost:
    return Cost(
        COST_OF_SET_BIT * n_entries + COST_OF_TILE_CANDIDATE * n_tiles * n_live_items,
        COST_OF_TILE_CANDIDATE * n_tiles * n_candidates,
    )


def n_class_vectors(partners: Rows, counts: Array, n_fillers: int) -> float:
    """At most this many: each filler leaves a tile of every class unfinished."""
    return float((partners.lengths * (counts / TILE_ROWS + n_fillers)).sum())


def cost_of_classes(
    plain: Cost, n_tiles: float, n_candidates: int, partners: Rows, counts: Array, n_fillers: int
) -> Cost:
    """Class tiles are squeezed out of plain ones, whose cost is `plain`."""
    n_busy_words = (partners.lengths * np.minimum(counts, n_tiles * TILE_WORDS)).sum()
    squeezing = COST_OF_SQUEEZED_WORD * n_busy_words + COST_OF_TILE_CANDIDATE * n_tiles * len(partners.items)
    tiles_of_class = n_class_vectors(partners, counts, n_fillers) / max(len(partners.items), 1)
    return Cost(plain.building + squeezing, COST_OF_TILE_CANDIDATE * n_candidates * tiles_of_class)
