"""Dealing baskets to rounds, so that each round is a fair sample even if the baskets are sorted.

The rows are cut into pieces. Of every run of as many pieces as there are rounds, each round gets one.
"""

import itertools
import random
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from parallel_mining.cluster.claims import Claim, claimed
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.cluster.team import Team
from parallel_mining.data.baskets import Baskets
from parallel_mining.data.selection import Selection
from parallel_mining.data.transactions import BLOCK_ENTRIES, Transactions
from parallel_mining.kernels.arrays import Rows

if TYPE_CHECKING:
    from parallel_mining.data.store import Reach, Span

PIECES_OF_ROUND = 128
# A store's chunk, which is read whole however little of it is wanted.
LEAST_PIECE_ENTRIES = 1 << 14
BLOCKS_AHEAD = 4
# Each claim opens its file again.
LEAST_PIECES_OF_CLAIM = 2


@runtime_checkable
class Stored(Protocol):
    """Transactions in files, of which any part can be read."""

    def reaches(self, team: Team) -> list[Reach]:
        """The files that this rank can see. Collective."""


@dataclass(frozen=True)
class Dealing:
    """Which piece goes to which round: it depends on the data's size and on nothing of the ranks."""

    n_entries: int
    n_rounds: int

    @property
    def piece_entries(self) -> int:
        wanted = self.n_entries // (self.n_rounds * PIECES_OF_ROUND)
        return min(max(wanted, LEAST_PIECE_ENTRIES), BLOCK_ENTRIES)

    def pieces(self, among: range, rounds: range) -> Iterator[int]:
        """Those of these rounds. Each run is turned by chance, as a plain stride could match weekly data."""
        for run in range(among.start // self.n_rounds, -(-among.stop // self.n_rounds)):
            turn = int(random.Random(run).random() * self.n_rounds)
            dealt = sorted(run * self.n_rounds + (number + turn) % self.n_rounds for number in rounds)
            yield from (piece for piece in dealt if piece in among)


class Rounds:
    """Every rank's part of each round. Input that can only be read in order is dealt from a copy in scratch space."""

    def __init__(self, transactions: Transactions, job: Job, n_rounds: int) -> None:
        """Collective. A selection's rounds are those of its source, which depend on nothing of the ranks."""
        self._selection = None
        if isinstance(transactions, Selection):
            self._selection, transactions = transactions, transactions.source
        self._transactions, self._job, self.n_rounds = transactions, job, n_rounds
        self._dealing = Dealing(transactions.catalogue.n_entries, n_rounds)
        self._copy: Spool[Rows] = Spool(0)
        self._checksum = 0
        self._is_on_root = isinstance(transactions, Baskets)
        self._reaches = transactions.reaches(job.team) if isinstance(transactions, Stored) else None
        if n_rounds > 1 and self._reaches is None:
            for block in transactions.read(replace(job, team=Team()) if self._is_on_root else job):
                for piece in _cut(block, self._dealing.piece_entries):
                    self._copy.append(piece)
                    self._checksum = zlib.crc32(piece.offsets.data, self._checksum + 1)

    def signature(self) -> list[int]:
        """Equal in two runs on the same data only if their rounds hold the same rows. Collective.

        A store is cut by its size alone, but a copy as its rows happened to arrive.
        """
        checksums = self._job.team.gather(self._checksum)
        return [self.n_rounds, self._dealing.piece_entries, *filter(None, checksums)]

    def read(self, rounds: range) -> Iterator[Rows]:
        """This rank's rows of these rounds: from files, the more the sooner it asks. Collective; exhaust it.

        Reading round 0 of the input starts a pass.
        """
        blocks = self._read_all(rounds)
        return blocks if self._selection is None else self._selection.among(blocks)

    def _read_all(self, rounds: range) -> Iterator[Rows]:
        if self.n_rounds == 1:
            return self._transactions.read(self._job)
        if self._reaches is not None:
            self._job.journal.passes += rounds.start == 0
            return self._from_files({reach.ranks: reach for reach in self._reaches}, rounds)
        blocks = _ahead(map(self._copy.__getitem__, self._dealing.pieces(range(len(self._copy)), rounds)))
        return self._job.team.deal(blocks) if self._is_on_root else blocks

    def _from_files(self, reaches: dict[tuple[int, ...], Reach], rounds: range) -> Iterator[Rows]:
        def blocks_of(claim: Claim) -> Iterator[Rows]:
            spans = reaches[claim.ranks].spans(claim.places)
            return _ahead(block for span in spans for block in self._from_file(span, rounds))

        least = LEAST_PIECES_OF_CLAIM * self._dealing.piece_entries * self.n_rounds // len(rounds)
        lengths = {ranks: reach.n_places for ranks, reach in reaches.items()}
        return claimed(self._job.team, lengths, least, blocks_of)

    def _from_file(self, span: Span, rounds: range) -> Iterator[Rows]:
        size = self._dealing.piece_entries
        among = range((span.origin + span.places.start) // size, (span.origin + span.places.stop) // size + 1)
        pieces = self._dealing.pieces(among, rounds)
        return span.pieces(self._job, _joined(range(piece * size, (piece + 1) * size) for piece in pieces))


def _cut(block: Rows, n_entries: int) -> Iterator[Rows]:
    cuts = np.searchsorted(block.offsets, np.arange(n_entries, len(block.items), n_entries)).tolist()
    return itertools.starmap(block.between, itertools.pairwise([0, *cuts, block.n_rows]))


def _joined(ranges: Iterable[range]) -> Iterator[range]:
    """Neighbours as one range, which is quicker to read."""
    joined = range(0)
    for following in ranges:
        if following.start != joined.stop:
            yield joined
            joined = range(following.start, following.start)
        joined = range(joined.start, following.stop)
    yield joined


def _ahead(blocks: Iterator[Rows]) -> Iterator[Rows]:
    """Read on a thread, while the caller counts: the system does not read ahead of scattered pieces."""
    with ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(next, blocks, None) for _ in range(BLOCKS_AHEAD))
        while block := coming.popleft().result():
            coming.append(reader.submit(next, blocks, None))
            yield block
