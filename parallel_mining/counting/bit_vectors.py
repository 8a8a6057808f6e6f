"""A rank's rows as bit vectors, and counting by k-way intersection."""

from collections.abc import Iterable, Iterator

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.cluster.spool import Spool
from parallel_mining.counting.counter import accumulate, n_counted
from parallel_mining.kernels.arrays import Array, Rows, aligned_words, nbytes
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.kernels.tiles import TILE_ROWS, TILE_WORDS, Tiles, count_in_tiles, set_bits

VECTOR_BYTES = 8 * TILE_WORDS
# A group of tiles is one thread's unit of work. At this size it gets huge pages.
GROUP_BYTES = 8 * MEGABYTE


def bytes_of_tiles(n_live_items: int, n_rows: int) -> int:
    return -(-n_rows // TILE_ROWS) * (n_live_items + 1) * VECTOR_BYTES


def vector_starts(live_items: Array, n_items: int) -> Array:
    starts = np.full(n_items, len(live_items) * TILE_WORDS, np.int32)
    starts[live_items] = np.arange(len(live_items)) * TILE_WORDS
    return starts


def empty_tiles(starts: Array, n_live_items: int, n_rows: int) -> Tiles:
    words = aligned_words(bytes_of_tiles(n_live_items, n_rows) // 8)
    return Tiles(words, starts, (n_live_items + 1) * TILE_WORDS)


def one_tile(live_items: Array, n_items: int) -> Tiles:
    return empty_tiles(vector_starts(live_items, n_items), len(live_items), TILE_ROWS)


def prefix_cache(candidates: Candidates) -> Array:
    return aligned_words((candidates.tree.height + 1) * TILE_WORDS)


class BitCounter:
    def __init__(
        self, job: Job, blocks: Iterable[Rows], live_items: Array, n_items: int, allowance: int
    ) -> None:
        """Only `live_items` may be in candidates. Vectors beyond `allowance` go to scratch space."""
        self._job = job
        starts = vector_starts(live_items, n_items)

        def build(group: list[Rows]) -> tuple[Tiles, int]:
            tiles = empty_tiles(starts, len(live_items), sum(rows.n_rows for rows in group))
            n_rows = 0
            for rows in group:
                set_bits(rows, tiles, n_rows)
                n_rows += rows.n_rows
            return tiles, n_rows

        self._groups: Spool[Tiles] = Spool(allowance)
        self.n_rows = 0
        for tiles, n_rows in job.map(build, _groups(blocks, len(live_items))):
            self._groups.append(tiles)
            self.n_rows += n_rows

    def count(self, candidates: Candidates) -> Array:
        def add(tiles: Tiles, weights: Array) -> None:
            count_in_tiles(tiles, candidates, prefix_cache(candidates), weights)

        return accumulate(self._job, self._leading_groups(), add, n_counted(candidates))

    def _leading_groups(self) -> Iterator[Tiles]:
        """Lowering `n_rows` leaves out the tiles after that many rows."""
        n_tiles = -(-self.n_rows // TILE_ROWS)
        for tiles in self._groups:
            if n_tiles <= 0:
                return
            yield tiles._replace(words=tiles.words[: n_tiles * tiles.tile_words])
            n_tiles -= len(tiles.words) // tiles.tile_words


def _groups(blocks: Iterable[Rows], n_live_items: int) -> Iterator[list[Rows]]:
    """The rows again, in groups of whole tiles. Neither a group's rows nor its bits are much above the size."""
    most_rows = TILE_ROWS * max(GROUP_BYTES // bytes_of_tiles(n_live_items, 1), 1)
    group: list[Rows] = []
    n_rows = n_bytes = 0
    for rows in blocks:
        start = 0
        while start < rows.n_rows:
            room = -n_rows % TILE_ROWS if n_bytes > GROUP_BYTES else most_rows - n_rows
            if not room:
                yield group
                group, n_rows, n_bytes = [], 0, 0
                continue
            group.append(rows.between(start, min(start + room, rows.n_rows)))
            start, n_rows, n_bytes = start + room, n_rows + group[-1].n_rows, n_bytes + nbytes(group[-1])
    if group:
        yield group
