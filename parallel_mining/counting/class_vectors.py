"""A rank's rows as bit vectors for each prefix class: the quickest counter for long itemsets in sparse data."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.cluster.spool import Spool
from parallel_mining.cluster.team import Team
from parallel_mining.counting.bit_vectors import VECTOR_BYTES, one_tile, prefix_cache
from parallel_mining.counting.counter import accumulate, n_counted, nodes_of_first_items
from parallel_mining.counting.levels import Level
from parallel_mining.kernels.arrays import Array, Rows, Tree, aligned_words, fresh_pages, nbytes
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.kernels.class_tiles import (
    ClassTiles,
    Filling,
    TileScratch,
    count_in_classes,
    list_partners,
    narrow_classes,
    split_into_classes,
)
from parallel_mining.kernels.tiles import TILE_ROWS, TILE_WORDS

# A slab ends with an unfinished tile of every class, so it should have room for several of each.
TILES_OF_EACH_CLASS = 8
LEAST_SLAB_BYTES = 16 * MEGABYTE
# Narrowing a tile costs as much as counting a few candidates for each of its vectors, and may gain nothing.
CANDIDATES_WORTH_NARROWING = 30
# Classes of so few tiles have little to lose.
FEW_TILES = 2


def partners_in(tree: Tree, n_items: int, fewest_partners: int = 0) -> Rows:
    """For each item, the other items of the itemsets that it begins; or none, if they are too few."""
    room = Rows(np.empty(n_items + 1, np.int64), np.empty(len(tree.items), np.int32))
    list_partners(tree, fewest_partners, np.empty(n_items, np.int32), room)
    return Rows(room.offsets, room.items[: room.offsets[-1]].copy())


def bytes_of_slab(n_partners: int) -> int:
    return max(TILES_OF_EACH_CLASS * n_partners * VECTOR_BYTES, LEAST_SLAB_BYTES)


def tile_scratch(live_items: Array, n_items: int) -> TileScratch:
    masks, busy_words = aligned_words(TILE_WORDS), np.empty(TILE_WORDS + 1, np.int32)
    return TileScratch(one_tile(live_items, n_items), masks, busy_words, np.empty(n_items, np.int32))


class ClassCounter:
    """Counts candidates of three or more items whose later items are all partners of their first."""

    def __init__(self, job: Job, blocks: Iterable[Rows], partners: Rows, allowance: int) -> None:
        """Vectors beyond `allowance` go to scratch space."""
        self._job, self._allowance = job, allowance
        self.n_rows = sum(filler.n_rows for filler in self._fill(partners, _Filler.add, blocks))

    @property
    def n_bytes(self) -> int:
        return self._slabs.bytes_held + self._slabs.bytes_spilled

    def narrow_if_worthwhile(self, frequent: Level, n_candidates: int) -> None:
        """Before counting a level's extensions, drop the partners and rows that they cannot use."""
        self._n_candidates += n_candidates
        if self.n_bytes <= FEW_TILES * VECTOR_BYTES * len(self.partners.items):
            return
        kept = partners_in(frequent.tree, self.partners.n_rows, frequent.length)
        if self._n_candidates > CANDIDATES_WORTH_NARROWING * len(kept.items):
            self.narrow(kept, frequent.length)

    def narrow(self, kept: Rows, fewest: int) -> None:
        """Keep these partners, and the rows that hold `fewest` of them."""
        wider, slabs = self.partners, self._slabs.drain()
        self._fill(kept, lambda filler, slab: filler.add_narrowed(slab, wider, fewest), slabs)

    @contextmanager
    def pooled(self) -> Iterator[ClassCounter]:
        """A counter of all ranks' rows, held once a node, for each thread to `fork`. This one is used up.

        Collective, with the same partners.
        """
        job, pooled = self._job, self.fork()
        pooled._job, pooled._allowance = replace(job, team=Team(), threads=1), self._allowance // job.threads
        pooled._n_candidates = 0
        slabs = list(self._slabs.drain())
        if job.team.size == 1:
            pooled._slabs = _all_held(slabs)
            yield pooled
            return
        with (
            job.team.concatenated([slab.words for slab in slabs], np.int64) as words,
            job.team.concatenated([slab.owners for slab in slabs], np.int32) as owners,
        ):
            slabs.clear()
            pooled._slabs = _all_held([ClassTiles(words, owners)])
            yield pooled

    def fork(self) -> ClassCounter:
        """A counter of the same vectors, whose narrowing leaves this one whole and takes the allowance that it left."""
        forked = copy.copy(self)
        forked._slabs, forked._allowance = self._slabs.since(0), self._allowance - self._bytes_made
        forked._bytes_made = 0
        return forked

    def _fill[Piece](
        self, partners: Rows, add: Callable[[_Filler, Piece], None], pieces: Iterable[Piece]
    ) -> list[_Filler]:
        self.partners, self._n_candidates = partners, 0
        self._slabs: Spool[ClassTiles] = Spool(self._allowance)
        fillers = self._job.fold(lambda: _Filler(partners, self._slabs), add, pieces)
        for filler in fillers:
            filler.close_slab()
        self._bytes_made = self._slabs.bytes_held
        return fillers

    def count(self, candidates: Candidates) -> Array:
        n_items = self.partners.n_rows
        nodes = nodes_of_first_items(candidates, n_items)

        def add(slab: ClassTiles, weights: Array) -> None:
            starts = np.empty(n_items, np.int32)
            count_in_classes(
                slab, self.partners, candidates, nodes, starts, prefix_cache(candidates), weights
            )

        return accumulate(self._job, self._slabs, add, n_counted(candidates))


def _all_held(slabs: list[ClassTiles]) -> Spool[ClassTiles]:
    """From scratch space, each thread would read a copy of its own."""
    return Spool(sum(map(nbytes, slabs)), slabs)


class _Filler:
    """One thread's slab of class tiles, while rows are added to it."""

    def __init__(self, partners: Rows, slabs: Spool[ClassTiles]) -> None:
        self._partners, self._slabs = partners, slabs
        live_items = np.flatnonzero(partners.lengths + np.bincount(partners.items, minlength=partners.n_rows))
        self._scratch = tile_scratch(live_items, partners.n_rows)
        self.n_rows = 0
        self._open_slab()

    def add(self, rows: Rows) -> None:
        row = 0
        while (
            row := split_into_classes(rows, row, self._partners, self._scratch, self._slab, self._filling)
        ) < rows.n_rows:
            self.close_slab()
            self._open_slab()
        self.n_rows += rows.n_rows

    def add_narrowed(self, slab: ClassTiles, wider: Rows, fewest: int) -> None:
        """Take the rows that hold `fewest` partners from a slab with the vectors of `wider` ones."""
        while True:
            n_words, n_tiles = narrow_classes(
                slab, wider, self._partners, fewest, self._scratch, self._slab, self._filling
            )
            slab = ClassTiles(slab.words[n_words:], slab.owners[n_tiles:])
            if not len(slab.owners):
                return
            self.close_slab()
            self._open_slab()

    def close_slab(self) -> None:
        n_words, n_tiles = self._filling.n_taken
        self._slabs.append(ClassTiles(self._slab.words[:n_words], self._slab.owners[:n_tiles]))

    def _open_slab(self) -> None:
        n_items, n_bytes = self._partners.n_rows, bytes_of_slab(len(self._partners.items))
        self._slab = ClassTiles(
            fresh_pages(n_bytes).view(np.int64), np.empty(n_bytes // VECTOR_BYTES, np.int32)
        )
        self._filling = Filling(
            np.zeros(n_items, np.int64), np.full(n_items, TILE_ROWS), np.zeros(2, np.int64)
        )
