"""The search is split: the rows are shared once a node, and prefix classes are mined depth-first."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.packed_rows import END, index_rows, pack_rows
from parallel_mining.kernels.projecting import MOST_RECENT_ROWS, SharedRows, cost_of_bits, cost_of_lists
from parallel_mining.miners.checkpoint import Stage
from parallel_mining.miners.problem import Problem, Question
from parallel_mining.miners.searcher import ALL_ITEMSETS, ARENAS_SHARE, Aim, Allowance, Searcher, Task
from parallel_mining.miners.stints import require_budget, saved_rows, work_in_stints

PART_CELLS = 1 << 23
MOST_CELLS = 2_000_000_000
TASKS_PER_WORKER = 8
BLOCKS_TO_SAMPLE = 8
# The frames below the largest one take a few times its own room.
ARENA_BYTES_PER_CELL, ARENA_BYTES_PER_BIT = 20, 1
# Parts of the memory budget, and what a thread gets however small that is.
SHARED_ROWS_SHARE = 1 / 4
OPEN_SEGMENTS_SHARE = 1 / 16
LEAST_SHARED_BYTES = 32 * MEGABYTE
LEAST_ARENA_BYTES = 16 * MEGABYTE
LEAST_SEGMENT_BYTES = MEGABYTE
MOST_SEGMENT_BYTES = 32 * MEGABYTE


class Part(NamedTuple):
    """Packed rows, with their number and that of the pairs in them."""

    cells: Array
    n_rows: int
    n_pairs: int


EMPTY_PART = Part(np.array([END], np.int32), 0, 0)


class Bulk(NamedTuple):
    """How much there is of some rows."""

    n_rows: int
    n_entries: int

    @classmethod
    def at_most(cls, problem: Problem) -> Bulk:
        """Of the rows with two frequent items or more."""
        n_entries = int(problem.counts.sum())
        return cls(min(len(problem.transactions), n_entries // 2), n_entries)

    @classmethod
    def of_parts(cls, job: Job, parts: Iterable[Part]) -> Bulk:
        """Collective."""
        sizes = np.array([(0, 0), *((part.n_rows, len(part.cells) - part.n_rows - 1) for part in parts)])
        return cls(*job.team.sum(sizes.sum(axis=0)).tolist())


def arena_needed(counts: Array, bulk: Bulk) -> float:
    """About the bytes that a thread takes for the largest class, or for a root of bits where that is less."""
    scale = min(bulk.n_entries / max(counts.sum(), 1), 1)
    n_later = scale * (counts.sum() - counts.cumsum()) / max(bulk.n_rows, 1)
    as_lists = ARENA_BYTES_PER_CELL * scale * (counts * (n_later + 1)).max(initial=0)
    n_pairs = bulk.n_entries**2 // max(2 * bulk.n_rows, 1)
    prefers_bits = cost_of_bits(len(counts), bulk.n_rows) < cost_of_lists(sum(bulk), n_pairs)
    return min(as_lists, ARENA_BYTES_PER_BIT * len(counts) * bulk.n_rows) if prefers_bits else as_lists


def budget_to_search(job: Job, counts: Array, bulk: Bulk) -> float:
    """The least --memory with room for the packed rows, their index and one thread's arena."""
    if sum(bulk) >= MOST_CELLS:
        return math.inf
    shared, arena = 4 * (bulk.n_rows + 2 * bulk.n_entries), arena_needed(counts, bulk)
    return max(
        (shared > LEAST_SHARED_BYTES) * shared / SHARED_ROWS_SHARE / max(job.n_sharing, 1e-9),
        (arena > LEAST_ARENA_BYTES) * arena / ARENAS_SHARE,
    )


def fits_search(job: Job, counts: Array, bulk: Bulk) -> bool:
    return budget_to_search(job, counts, bulk) <= job.memory


def distinct_share(job: Job, blocks: Iterable[Rows], n_blocks: int) -> float:
    """What is left of the ranks' first rows once equal ones are merged. Collective."""
    sample = list(itertools.islice(blocks, n_blocks))
    parts = pack(sample, part_cells=sum(map(_room_for, sample)))
    sizes = np.array([sum(part.n_rows for part in parts), sum(rows.n_rows for rows in sample)])
    n_merged_rows, n_rows = job.team.sum(sizes).tolist()
    return n_merged_rows / max(n_rows, 1)


def merged_bulk(job: Job, counts: Array, bulk: Bulk, blocks: Iterable[Rows]) -> Bulk:
    """Rows that do not fit as they are may fit once equal ones are merged. Collective."""
    # The first rows tell, so other data is not packed in vain.
    if fits_search(job, counts, bulk) or distinct_share(job, blocks, BLOCKS_TO_SAMPLE) > 1 / 2:
        return bulk
    return Bulk.of_parts(job, pack(blocks))


def search_classes(
    problem: Problem,
    blocks: Iterable[Rows],
    counts: Array,
    question: Question,
    aim: Aim = ALL_ITEMSETS,
    n_rare: int = 0,
) -> None:
    """Find the itemsets in all ranks' blocks, whose items after the `n_rare` have at most these rising counts.

    A search that resumes within a class has its rows from the checkpoint, and does not read the blocks.
    """
    job, collector, checkpoint = problem.job, problem.collector, problem.checkpoint
    is_saved = checkpoint.stage is Stage.SEARCH
    with ExitStack() as sharing:
        with job.journal.phase("sharing"):
            parts = [] if is_saved else list(pack(blocks, n_rare)) or [EMPTY_PART]
            bulk = Bulk(*checkpoint.facts["bulk"]) if is_saved else Bulk.of_parts(job, parts)
            if checkpoint.stage in (Stage.CLASSES, Stage.SEARCH):
                require_budget(job, budget_to_search(job, counts, bulk))
            allowance = thread_allowance(job, arena_needed(counts, bulk))
            shared = sharing.enter_context(
                saved_rows(checkpoint) if is_saved else _shared(job, parts, len(counts), allowance)
            )
        searchers = [
            Searcher(shared, counts, question, collector, allowance, aim)
            for _ in range(min(job.threads, allowance.n_threads))
        ]
        visit_classes(problem, searchers, counts, aim.n_barred, bulk=bulk)


def visit_classes(
    problem: Problem, searchers: Sequence[Searcher], counts: Array, first: int = 0, **facts: Any
) -> None:
    """Let all ranks' searchers take the classes from the queue, from that of item `first` on.

    The `facts` are saved with the rows.
    """
    job = problem.job

    def watch(statuses: list[tuple[float, int]]) -> None:
        n_itemsets = sum(n_found for _, n_found in statuses)
        problem.collector.check_limit(n_itemsets)
        so_far = f"{n_itemsets:,}" if n_itemsets < 2**64 else f"over 2^{n_itemsets.bit_length() - 1}"
        job.journal.show(f"searching: {so_far} itemsets", sum(share for share, _ in statuses))

    with job.journal.phase("searching"):
        tasks = _first_tasks(counts, first, job.team.total(job.threads))
        can_read_again = fits_search(job, problem.counts, Bulk.at_most(problem))
        work_in_stints(problem, tasks, searchers, watch, can_read_again, **facts)


def pack(blocks: Iterable[Rows], n_rare: int = 0, part_cells: int | None = None) -> Iterator[Part]:
    """Parts of bounded size, within each of which equal rows are merged."""
    cells, recent = np.empty(0, np.int32), np.zeros(MOST_RECENT_ROWS, np.int64)
    n_cells = n_rows = n_pairs = 0
    for block in blocks:
        if (room := _room_for(block)) > len(cells) - n_cells:
            if n_cells:
                yield Part(cells[: n_cells + 1], n_rows, n_pairs)
            cells = np.empty(max(room, part_cells or PART_CELLS), np.int32)
            n_cells = n_rows = n_pairs = recent[:] = 0
        n_cells, more_rows, more_pairs = pack_rows(block, n_rare, cells, n_cells, recent)
        n_rows, n_pairs = n_rows + more_rows, n_pairs + more_pairs
    if n_cells:
        yield Part(cells[: n_cells + 1], n_rows, n_pairs)


def _room_for(block: Rows) -> int:
    return len(block.items) + block.n_rows + 1


def thread_allowance(job: Job, arena_bytes: float = 0) -> Allowance:
    """For as many threads as can each have an arena of this size."""
    # The same on every rank, since it decides the form of the root and with it the meaning of a task.
    threads = max(job.team.gather(job.threads))
    if arena_bytes > LEAST_ARENA_BYTES:
        threads = max(min(threads, int(job.memory * ARENAS_SHARE / arena_bytes)), 1)
    segment_bytes = int(job.memory * OPEN_SEGMENTS_SHARE / threads)
    return Allowance(
        max(int(job.memory * ARENAS_SHARE / threads), LEAST_ARENA_BYTES),
        min(max(segment_bytes, LEAST_SEGMENT_BYTES), MOST_SEGMENT_BYTES),
        threads,
    )


@contextmanager
def _shared(job: Job, parts: list[Part], n_items: int, allowance: Allowance) -> Iterator[SharedRows]:
    team = job.team
    everyones = team.gather([(len(part.cells), part.n_rows, part.n_pairs) for part in parts])
    sizes = np.array([size for ranks_sizes in everyones for size in ranks_sizes], np.int64).reshape(-1, 3)
    n_cells, n_rows, n_pairs = sizes.sum(axis=0).tolist()
    bits_fit = ARENA_BYTES_PER_BIT * n_items * n_rows <= allowance.arena_bytes
    as_bits = bits_fit and cost_of_bits(n_items, n_rows) < cost_of_lists(n_cells, n_pairs)
    indexes = [] if as_bits else list(job.map(lambda part: _index(part, n_items), parts))
    cells = [part.cells for part in parts]
    parts.clear()
    with shared_parts(job, cells, indexes, n_items) as shared:
        yield shared


@contextmanager
def shared_parts(
    job: Job, cells: list[Array], indexes: list[tuple[Array, Array]], n_items: int
) -> Iterator[SharedRows]:
    """All ranks' parts, with the firsts and occurrences of all or of none. The two lists are emptied."""
    team = job.team
    own_sizes = [(len(part), len(index[1])) for part, index in zip(cells, indexes, strict=False)]
    everyones = team.gather(own_sizes)
    sizes = np.array([size for ranks_sizes in everyones for size in ranks_sizes], np.int64).reshape(-1, 2)
    part_starts, first_occurrences = (sizes.cumsum(axis=0) - sizes).T.copy()
    own_first_part = sum(map(len, everyones[: team.rank]))
    for (firsts, _), before in zip(indexes, first_occurrences[own_first_part:], strict=False):
        firsts += before
    with (
        team.concatenated(cells, np.int32) as all_cells,
        team.concatenated([occurrences for _, occurrences in indexes], np.int32) as occurrences,
        team.concatenated([firsts for firsts, _ in indexes], np.int64) as firsts,
    ):
        cells.clear()
        indexes.clear()
        yield SharedRows(all_cells, occurrences, firsts.reshape(-1, n_items + 1), part_starts)


def _index(part: Part, n_items: int) -> tuple[Array, Array]:
    firsts, occurrences = (
        np.empty(n_items + 1, np.int64),
        np.empty(len(part.cells) - part.n_rows - 1, np.int32),
    )
    index_rows(part.cells, firsts, occurrences)
    return firsts, occurrences


def _first_tasks(counts: Array, first: int, n_workers: int) -> list[Task]:
    """Runs of classes of about equal estimated work, largest first. The queue splits what this misjudges."""
    later_entries = counts[::-1].cumsum()[::-1].astype(float)
    shares = counts * later_entries**2
    shares[:first] = 0
    shares /= shares.sum()
    n_tasks = TASKS_PER_WORKER * n_workers if n_workers > 1 else 1
    cuts = sorted(
        {first, *np.searchsorted(shares.cumsum(), np.arange(1, n_tasks) / n_tasks).tolist(), len(counts)}
    )
    tasks = [Task((), start, stop, shares[start:stop].sum()) for start, stop in itertools.pairwise(cuts)]
    return sorted(tasks, key=lambda task: -task.share)
