"""F-ARMOR and fuzzy Apriori: the two-pass and the level-wise driver on memberships of one byte."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.cluster.spool import Spool
from parallel_mining.counting.byte_vectors import Block, ByteVectors
from parallel_mining.counting.candidates import candidates_of
from parallel_mining.counting.counter import Counter
from parallel_mining.counting.levels import Level
from parallel_mining.counting.pairs import Band
from parallel_mining.kernels.arrays import NO_ROWS, Array
from parallel_mining.kernels.byte_tiles import FULL
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.miners.armor import level_by_level, mine_rounds
from parallel_mining.miners.checkpoint import Checkpoint
from parallel_mining.miners.levelwise import can_grow, report
from parallel_mining.miners.problem import LevelNote, Question
from parallel_mining.patterns.result import Collector

ALGORITHMS = ("armor", "apriori")
# What an expanded round may take, if the budget allows less.
LEAST_ROUND_BYTES = 8 * MEGABYTE


@dataclass(eq=False)
class FuzzyProblem:
    """A `Task` whose counts are sums of bytes."""

    job: Job
    counts: Array
    question: Question
    collector: Collector
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    notes: list[LevelNote] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    border: None = None


def mine(problem: FuzzyProblem, vectors: ByteVectors, n_rows: int, algorithm: str) -> None:
    """Collective."""
    frequent, weigher = Level.of_items(problem.counts), FuzzyWeigher(problem.job, vectors, n_rows)
    report(problem, frequent, "memberships", vectors.n_vectors, n_rows)
    if algorithm == "apriori":
        level_by_level(problem, weigher, frequent, "row by row")
    elif can_grow(frequent, problem):
        mine_rounds(problem, weigher, frequent)


class FuzzyWeigher:
    """Blocks are dealt to the rounds in turn, so that each round samples the whole table."""

    row_weight = FULL

    def __init__(self, job: Job, vectors: ByteVectors, n_rows: int) -> None:
        self._job, self._vectors, self.n_rows = job, vectors, n_rows
        self._allowance = max(vectors.allowance, LEAST_ROUND_BYTES)
        self.n_rounds = vectors.bytes_of_rank // self._allowance + 1

    def weigh(self, rounds: range, band: Band, candidates: Candidates) -> tuple[int, Array, Array]:
        return self._vectors.weigh(self._read(rounds), candidates, band)

    def hold(self, number: int, band: Band) -> tuple[int, Array, Callable[[Candidates], Counter]]:
        expanded = self._job.map(Block.expanded, self._read(range(number, number + 1)))
        held = Spool(2 * self._allowance, expanded)
        n_rows, weights, _ = self._vectors.weigh(held, candidates_of(NO_ROWS), band)
        return n_rows, weights, lambda _: _HeldRound(self._vectors, held, n_rows)

    def _read(self, rounds: range) -> Iterator[Block]:
        self._job.journal.passes += rounds.start == 0
        blocks = self._vectors.blocks
        return (blocks[index] for index in range(len(blocks)) if index % self.n_rounds in rounds)


class _HeldRound(NamedTuple):
    vectors: ByteVectors
    blocks: Spool[Block]
    n_rows: int

    def count(self, candidates: Candidates) -> Array:  # type: ignore[override]  # hides tuple.count
        return self.vectors.weigh(self.blocks, candidates)[2]
