"""One level of a level-wise miner: count batches of candidates locally, add the ranks' counts, keep the frequent.

Every rank derives the same candidates from the same sums, so counts travel and itemsets do not.
"""

from collections.abc import Callable, Iterable, Iterator

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE, format_size
from parallel_mining.counting.counter import Counter, RowSource, n_counted
from parallel_mining.counting.levels import Level, leaves_of
from parallel_mining.counting.pairs import Band, bands_of, n_pairs_of, pairs_begun
from parallel_mining.counting.tallies import Tallies
from parallel_mining.errors import LimitError
from parallel_mining.kernels.arrays import Array, Tree
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.miners.border import Border
from parallel_mining.miners.checkpoint import Stage
from parallel_mining.miners.problem import LevelNote, Problem, Task

# Parts of the memory budget, and what is taken however small that is.
BATCH_SHARE = 1 / 8
LEVEL_SHARE = 1 / 4
LEAST_BATCH_BYTES = 4 * MEGABYTE
LEAST_LEVEL_BYTES = 96 * MEGABYTE
MOST_BATCH_BYTES = 256 * MEGABYTE
# A triangle of up to this many is counted without looking for sparse ones.
FEW_BANDS = 4


class LevelTooLargeError(LimitError):
    """Every rank holds a whole level, and this one does not fit."""


class LevelCounter:
    def __init__(
        self,
        job: Job,
        min_count: int,
        border: Border | None = None,
        least_batch_bytes: int = LEAST_BATCH_BYTES,
    ) -> None:
        """The infrequent candidates go to `border`, if there is one."""
        self._job, self._min_count, self._border = job, min_count, border
        self._batch_bytes = min(max(int(job.memory * BATCH_SHARE), least_batch_bytes), MOST_BATCH_BYTES)
        # Batches must be the same on every rank.
        self._threads = max(job.team.gather(job.threads))
        self.n_candidates = 0

    def batch_size(self, length: int) -> int:
        """A candidate takes its row of the table, a node or two of the tree, and a weight a thread."""
        return max(self._batch_bytes // (8 * length + 64 + 8 * self._threads), 1)

    def count_pairs(self, rows: RowSource, tallies: Tallies) -> Level:
        return self.count_bands(rows.n_items, lambda band: tallies.count_band(band, rows.blocks), rows)

    def count_bands(
        self, n_items: int, count_band: Callable[[Band], Array], rows: RowSource | None = None
    ) -> Level:
        """With `rows`, a triangle of many bands is not counted cell by cell where it is nearly empty."""
        job, n_pairs, most_pairs = (
            self._job,
            n_pairs_of(n_items),
            self._batch_bytes // (4 * self._threads + 1),
        )
        n_begun = None
        if rows and not self._border and n_pairs > FEW_BANDS * most_pairs:
            n_begun = pairs_begun(job, rows.blocks, n_items)

        def batches() -> Iterator[Level]:
            for band in bands_of(n_items, most_pairs, n_begun):
                job.journal.show(f"level 2: {n_pairs:,} pairs", self.n_candidates / n_pairs)
                self.n_candidates += len(band)
                if rows and band.n_occurring:
                    yield band.sparsely_reaching(self._min_count, job, rows.blocks)
                    continue
                counts = job.team.sum(count_band(band))
                if self._border:
                    self._border.add_pairs(band, counts)
                yield band.reaching(self._min_count, counts)

        return self._joined(batches(), length=2)

    def count(self, counter: Counter, candidate_batches: Iterable[Candidates], length: int) -> Level:
        def batches() -> Iterator[Level]:
            for candidates in candidate_batches:
                self.n_candidates += n_counted(candidates)
                self._job.journal.show(f"level {length}: {self.n_candidates:,} candidates")
                counts = self._job.team.sum(counter.count(candidates))
                if self._border:
                    self._border.add(leaves_of(candidates.tree, length), counts)
                yield Level.reaching(self._min_count, candidates, counts)

        return self._joined(batches(), length)

    def count_next(self, counter: Counter, frequent: Level) -> Level:
        length = frequent.length + 1
        return self.count(counter, frequent.extensions(self.batch_size(length)), length)

    def _joined(self, batches: Iterable[Level], length: int) -> Level:
        self.n_candidates = n_bytes = 0
        parts = []
        for batch in batches:
            parts.append(batch)
            # Its pieces, its table, the level before, and the indexes that the next level needs.
            n_bytes += len(batch) * (3 * (4 * length + 8) + 32)
            if n_bytes > max(self._job.memory * LEVEL_SHARE, LEAST_LEVEL_BYTES):
                raise LevelTooLargeError(
                    f"the frequent itemsets of {length} items do not fit in memory; raise the threshold, "
                    f"set --max-length {length - 1}, or try --memory {format_size(4 * n_bytes / LEVEL_SHARE)}"
                )
        return Level.joined(parts, length)


def report(
    problem: Task, level: Level, method: str, n_candidates: int, n_rows: int, is_step: bool = True
) -> None:
    """Note a finished level, and hand this rank's share of it to the result. A run can resume after a step."""
    problem.notes.append(LevelNote(level.length, method, n_candidates, len(level), n_rows))
    if problem.question.shortest <= level.length <= problem.question.longest:
        for segment in level.segments(problem.job.team):
            problem.collector.add(segment)
    if is_step and can_grow(level, problem):
        problem.checkpoint.offer(
            Stage.LEVELS, level.tree._asdict() | {"counts": level.counts}, length=level.length
        )


def report_items(problem: Problem) -> Level:
    """The first level, which the catalogue already holds; or the level that a resumed run had reached."""
    checkpoint = problem.checkpoint
    if checkpoint.stage is Stage.LEVELS:
        length = checkpoint.facts.get("length", 0)
        itemsets = Tree(*map(checkpoint.array, Tree._fields)) if length else checkpoint.array("itemsets")
        return Level(itemsets, checkpoint.array("counts"), length)
    items, catalogue = Level.of_items(problem.counts), problem.transactions.catalogue
    if checkpoint.stage is Stage.START:
        report(problem, items, "catalogue", catalogue.n_items, catalogue.n_rows, is_step=False)
    return items


def can_grow(frequent: Level, problem: Task) -> bool:
    """An itemset one longer needs one more subset in this level than their length."""
    return len(frequent) > frequent.length and frequent.length < problem.question.longest
