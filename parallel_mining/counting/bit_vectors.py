"""A rank's rows as bit vectors, and counting by k-way intersection."""

from collections.abc import Iterable, Iterator

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.cluster.spool import Spool
from parallel_mining.counting.counter import accumulate, height_of, n_counted
from parallel_mining.kernels.arrays import Array, Rows, aligned_words
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.kernels.dead_columns import copy_marked_rows, mark_long_rows
from parallel_mining.kernels.intrinsics import LANES
from parallel_mining.kernels.tiles import TILE_ROWS, TILE_WORDS, Tiles, count_in_tiles, set_bits

# A group of tiles is one thread's unit of work. At this size it gets huge pages and wastes few columns.
GROUP_BYTES = 8 * MEGABYTE
# Dropping columns costs, for each item, about as much as counting this many candidates.
CANDIDATES_PER_ITEM_TO_DROP = 16


def bytes_of_tiles(n_live_items: int, n_rows: int) -> int:
    return -(-n_rows // TILE_ROWS) * (n_live_items + 1) * TILE_WORDS * 8


def empty_tiles(vector_of: Array, n_live_items: int, n_rows: int) -> Tiles:
    return Tiles(
        aligned_words(bytes_of_tiles(n_live_items, n_rows) // 8), vector_of, n_live_items + 1, n_rows
    )


def vectors_for(live_items: Array, n_items: int) -> Array:
    vector_of = np.full(n_items, len(live_items), np.int32)
    vector_of[live_items] = np.arange(len(live_items))
    return vector_of


class BitCounter:
    method = "bit vectors"

    def __init__(
        self, job: Job, blocks: Iterable[Rows], live_items: Array, n_items: int, allowance: int
    ) -> None:
        """Only `live_items` may be in candidates. Vectors beyond `allowance` go to scratch space."""
        self._job, self._n_items = job, n_items
        vector_of = vectors_for(live_items, n_items)

        def build(group: list[Rows]) -> Tiles:
            tiles = empty_tiles(vector_of, len(live_items), sum(rows.n_rows for rows in group))
            first_row = 0
            for rows in group:
                set_bits(rows, tiles, first_row)
                first_row += rows.n_rows
            return tiles

        self._hold(job.map(build, _groups(blocks, len(live_items))), allowance)

    def count(self, candidates: Candidates) -> Array:
        n_prefix_words = (height_of(candidates) + 1) * TILE_WORDS

        def add(tiles: Tiles, weights: Array) -> None:
            count_in_tiles(tiles, candidates, aligned_words(n_prefix_words), weights)

        return accumulate(self._job, self._groups, add, n_counted(candidates))

    def drop_dead_columns(self, live_items: Array, length: int, n_candidates: int) -> None:
        """Drop the rows with fewer than `length` live items, from the groups that this halves."""
        if n_candidates < CANDIDATES_PER_ITEM_TO_DROP * len(live_items):
            return
        vector_of = vectors_for(live_items, self._n_items)

        def marked(tiles: Tiles, n_rows: int) -> tuple[Array, int]:
            masks = np.empty(-(-n_rows // TILE_ROWS) * TILE_WORDS, np.int64)
            return masks, mark_long_rows(tiles, live_items, aligned_words((length + 1) * LANES), masks)

        def squeezed(tiles: Tiles) -> Tiles:
            if tiles.n_rows <= TILE_ROWS or marked(tiles, TILE_ROWS)[1] > TILE_ROWS // 2:
                return tiles
            masks, n_kept = marked(tiles, tiles.n_rows)
            kept = empty_tiles(vector_of, len(live_items), n_kept)
            copy_marked_rows(tiles, live_items, masks, kept)
            return kept

        if not self._groups.bytes_spilled:
            self._hold(self._job.map(squeezed, self._groups.drain()), self._groups.allowance)

    def _hold(self, groups: Iterable[Tiles], allowance: int) -> None:
        self._groups: Spool[Tiles] = Spool(allowance)
        self.n_rows = 0
        for tiles in groups:
            self._groups.append(tiles)
            self.n_rows += tiles.n_rows


def _groups(blocks: Iterable[Rows], n_live_items: int) -> Iterator[list[Rows]]:
    """The rows again, cut into groups of whole tiles."""
    # The rows of a group wait in memory too, and take up to 32 times the room of their bits.
    group_rows = TILE_ROWS * max(GROUP_BYTES // bytes_of_tiles(n_live_items, 1), 1)
    group: list[Rows] = []
    n_rows = n_bytes = 0
    for rows in blocks:
        start = 0
        while start < rows.n_rows:
            if n_bytes > GROUP_BYTES:
                room = -n_rows % TILE_ROWS
            else:
                room = group_rows - n_rows
            if not room:
                yield group
                group, n_rows, n_bytes = [], 0, 0
                continue
            group.append(rows.between(start, min(start + room, rows.n_rows)))
            start, n_rows = start + room, n_rows + group[-1].n_rows
            n_bytes += group[-1].items.nbytes + group[-1].offsets.nbytes
    if group:
        yield group
