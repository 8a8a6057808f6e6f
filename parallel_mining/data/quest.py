"""IBM Quest baskets (Agrawal and Srikant, 1994). Each block has its own seed, so any rank can draw it."""

import bisect
import gzip
import itertools
import math
import random
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from statistics import NormalDist

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import FinalRows, Numbering
from parallel_mining.data.transactions import MOST_ROWS
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.quest import CERTAIN, Distribution, Model, fill_baskets, print_baskets

DEFAULT_SEED, DEFAULT_ITEMS, DEFAULT_PATTERNS = 0, 1000, 2000
NAME = re.compile(r"T(\d+(?:\.\d+)?)\.?I(\d+(?:\.\d+)?)\.?D(\d+(?:\.\d+)?)([KMB]?)", re.IGNORECASE)
MULTIPLES = {"": 1, "K": 10**3, "M": 10**6, "B": 10**9}
LARGEST_MEAN, MOST_ITEMS, MOST_PATTERN_ENTRIES = 1000, 1_000_000, 2_000_000
CORRELATION = 0.5
CORRUPTION = NormalDist(0.5, math.sqrt(0.1))
# A pattern that always lost all its items could never fill a basket.
MOST_CORRUPTION = 0.99
# Part of what a seed means: changing it changes the data.
BLOCK_WEIGHT = 1 << 18
BYTES_PER_BLOCK = 16 * BLOCK_WEIGHT
BLOCKS_PER_THREAD = 8


class Quest:
    def __init__(self, name: str, seed: int, n_items: int, n_patterns: int) -> None:
        if not (parts := NAME.fullmatch(name)):
            raise InputError(
                f"{name!r} is not a Quest name such as T10I4D100K: baskets of 10 items on average, "
                "patterns of 4, and 100,000 baskets"
            )
        basket_size, pattern_size = float(parts[1]), float(parts[2])
        self.n_rows = int(Decimal(parts[3]) * MULTIPLES[parts[4].upper()])
        self._seed, self._n_items = seed, n_items
        _require("--seed", seed, 0, 2**63 - 1)
        _require("--items", n_items, 1, MOST_ITEMS)
        _require(f"T in {name}", basket_size, 1, min(n_items, LARGEST_MEAN))
        _require(f"I in {name}", pattern_size, 1, min(n_items, LARGEST_MEAN))
        _require(f"D in {name}", self.n_rows, 1, MOST_ROWS)
        _require("--patterns", n_patterns, 1, int(MOST_PATTERN_ENTRIES / pattern_size))
        self._model = _model(random.Random(seed).random, basket_size, pattern_size, n_items, n_patterns)
        self._longest_pattern = int(self._model.patterns.lengths.max())
        self._block_rows = int(BLOCK_WEIGHT / (basket_size + pattern_size))
        self._n_blocks = -(-self.n_rows // self._block_rows)

    def text(self, job: Job, compressed: bool) -> Iterator[bytes]:
        """The FIMI text in pieces, on the root. Collective; exhaust it."""

        def piece(block: int) -> bytes:
            rows = self._rows(block)
            room = np.empty(len(rows.items) * len(f"{self._n_items} "), np.uint8)
            lines = room[: print_baskets(rows, room)].tobytes()
            return gzip.compress(lines, compresslevel=4, mtime=0) if compressed else lines

        return self._in_order(piece, job)

    def numbered(self, job: Job) -> tuple[Numbering, Iterator[FinalRows]]:
        """Draw the baskets twice, to count and then to number them: cheaper than keeping them. Collective."""
        counts = np.zeros(self._n_items, np.int64)
        share = job.team.share_of(self._n_blocks)
        tallies = job.map(lambda block: np.bincount(self._rows(block).items, minlength=len(counts)), share)
        for n_done, tally in enumerate(tallies):
            job.journal.show("counting items", n_done / len(share))
            counts += tally
        numbering = Numbering(self.n_rows, job.team.sum(counts), Labels.of(map(str, range(self._n_items))))
        return numbering, self._in_order(
            lambda block: numbering.finish(self._rows(block), block * self._block_rows), job
        )

    def _rows(self, block: int) -> Rows:
        n_rows = min(self._block_rows, self.n_rows - block * self._block_rows)
        longest_row = len(self._model.basket_size.thresholds) + self._longest_pattern
        rows = Rows(np.empty(n_rows + 1, np.int64), np.empty(n_rows * longest_row, np.int32))
        is_held, shuffled = np.zeros(self._n_items, np.uint8), np.empty(self._longest_pattern, np.int32)
        fill_baskets(self._model, self._seed, block, is_held, shuffled, rows)
        return Rows(rows.offsets, rows.items[: rows.offsets[-1]].copy())

    def _in_order[Piece](self, make: Callable[[int], Piece], job: Job) -> Iterator[Piece]:
        """Make the blocks on all ranks, in rounds that bound how many the root holds out of turn."""
        team = job.team
        affordable = max(job.memory // 2 // BYTES_PER_BLOCK, BLOCKS_PER_THREAD)
        per_round = min(BLOCKS_PER_THREAD * team.total(job.threads), affordable)
        early: dict[int, Piece] = {}
        due = 0
        for first in range(0, self._n_blocks, per_round):
            own = range(first + team.rank, min(first + per_round, self._n_blocks), team.size)
            for block, piece in team.funnel(zip(own, job.map(make, own), strict=True)):
                early[block] = piece
                while due in early:
                    job.journal.show("writing baskets", due / self._n_blocks)
                    yield early.pop(due)
                    due += 1


def _require(what: str, value: float, least: int, most: int) -> None:
    if not least <= value <= most:
        raise InputError(f"{what} must be from {least:,} to {most:,}")


def _model(
    uniform: Callable[[], float], basket_size: float, pattern_size: float, n_items: int, n_patterns: int
) -> Model:
    """Draw the patterns. Of Python's generator only `random` is promised to stay the same in all versions."""

    def exponential() -> float:
        return -math.log(1 - uniform())

    def draw(sums: Sequence[float]) -> int:
        return bisect.bisect(sums, uniform() * sums[-1], hi=len(sums) - 1)

    sizes = _poisson_from_one(pattern_size).cumsum().tolist()
    popularity = array("d", itertools.accumulate(exponential() for _ in range(n_items)))
    lengths, items, pattern = array("i"), array("i"), list[int]()
    for _ in range(n_patterns):
        size = min(draw(sizes), n_items)
        n_shared = min(round(size * CORRELATION * exponential()), size)
        chosen = set(sorted(pattern, key=lambda _: uniform())[:n_shared])
        while len(chosen) < size:
            item = draw(popularity)
            while item in chosen:
                item = (item + 1) % n_items
            chosen.add(item)
        pattern = sorted(chosen)
        lengths.append(size)
        items.extend(pattern)
    weights = np.array([exponential() for _ in range(n_patterns)])
    corruptions = np.clip(
        [CORRUPTION.inv_cdf(uniform() or 0.5) for _ in range(n_patterns)], 0, MOST_CORRUPTION
    )
    return Model(
        Rows.from_lengths(np.array(lengths), np.array(items)),
        (corruptions * CERTAIN).astype(np.int64),
        Distribution.of(weights),
        Distribution.of(_poisson_from_one(basket_size)),
    )


def _poisson_from_one(mean: float) -> Array:
    """The weight of each size, for one more than a Poisson number. The tail left out is below 2^-32."""
    rate = mean - 1
    if rate == 0:
        return np.array([0.0, 1.0])
    extras = range(int(rate + 7 * math.sqrt(rate) + 10))
    return np.array([0, *(math.exp(k * math.log(rate) - rate - math.lgamma(k + 1)) for k in extras)])
