"""The search is split: the rows are shared once a node, and prefix classes are mined depth-first."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.packed_rows import END, index_rows, pack_rows
from parallel_mining.kernels.projecting import MOST_RECENT_ROWS, SharedRows, cost_of_bits, cost_of_lists
from parallel_mining.miners.checkpoint import Stage
from parallel_mining.miners.problem import Problem, Question
from parallel_mining.miners.searcher import ALL_ITEMSETS, Aim, Allowance, Searcher, Task
from parallel_mining.miners.stints import saved_rows, work_in_stints

PART_CELLS = 1 << 23
MOST_CELLS = 2_000_000_000
TASKS_PER_WORKER = 8
# Parts of the memory budget, and what a thread gets however small that is.
SHARED_ROWS_SHARE = 1 / 4
ARENAS_SHARE = 1 / 4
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


NO_ROWS = Part(np.array([END], np.int32), 0, 0)


def bytes_to_search(n_rows: int, n_entries: int) -> int:
    return 4 * (n_rows + 2 * n_entries)


def fits_search(n_rows: int, n_entries: int, node_memory: int) -> bool:
    """Whether a node has room for the packed rows and their index, and 32-bit positions can reach them."""
    return (
        bytes_to_search(n_rows, n_entries) <= max(node_memory * SHARED_ROWS_SHARE, LEAST_SHARED_BYTES)
        and n_rows + n_entries < MOST_CELLS
    )


def search_classes(
    problem: Problem, blocks: Iterable[Rows], counts: Array, question: Question, aim: Aim = ALL_ITEMSETS
) -> None:
    """Find the itemsets in all ranks' blocks, whose items have at most these rising counts.

    A resumed search has its rows from the checkpoint, and does not read the blocks.
    """
    job, collector = problem.job, problem.collector
    allowance = thread_allowance(job)
    with ExitStack() as sharing:
        with job.journal.phase("sharing"):
            shared = sharing.enter_context(
                saved_rows(problem)
                if problem.checkpoint.stage is Stage.SEARCH
                else _shared(job, list(pack(blocks)) or [NO_ROWS], len(counts), allowance)
            )
        searchers = [
            Searcher(shared, counts, question, collector, allowance, aim) for _ in range(job.threads)
        ]
        visit_classes(problem, searchers, counts, aim.n_barred)


def visit_classes(problem: Problem, searchers: Sequence[Searcher], counts: Array, first: int = 0) -> None:
    """Let all ranks' searchers take the classes from the queue, from that of item `first` on."""
    job = problem.job

    def watch(statuses: list[tuple[float, int]]) -> None:
        n_itemsets = sum(n_found for _, n_found in statuses)
        problem.collector.check_limit(n_itemsets)
        job.journal.show(f"searching: {n_itemsets:,} itemsets", sum(share for share, _ in statuses))

    with job.journal.phase("searching"):
        work_in_stints(problem, _first_tasks(counts, first, job.team.total(job.threads)), searchers, watch)


def pack(blocks: Iterable[Rows]) -> Iterator[Part]:
    """Parts of bounded size, within each of which equal rows are merged."""
    cells, recent = np.empty(0, np.int32), np.zeros(MOST_RECENT_ROWS, np.int64)
    n_cells = n_rows = n_pairs = 0
    for block in blocks:
        if (room := len(block.items) + block.n_rows + 1) > len(cells) - n_cells:
            if n_cells:
                yield Part(cells[: n_cells + 1], n_rows, n_pairs)
            cells = np.empty(max(room, PART_CELLS), np.int32)
            n_cells = n_rows = n_pairs = recent[:] = 0
        n_cells, more_rows, more_pairs = pack_rows(block, cells, n_cells, recent)
        n_rows, n_pairs = n_rows + more_rows, n_pairs + more_pairs
    if n_cells:
        yield Part(cells[: n_cells + 1], n_rows, n_pairs)


def thread_allowance(job: Job) -> Allowance:
    # The same on every rank, since it decides the form of the root and with it the meaning of a task.
    threads = max(job.team.gather(job.threads))
    segment_bytes = int(job.memory * OPEN_SEGMENTS_SHARE / threads)
    return Allowance(
        max(int(job.memory * ARENAS_SHARE / threads), LEAST_ARENA_BYTES),
        min(max(segment_bytes, LEAST_SEGMENT_BYTES), MOST_SEGMENT_BYTES),
        threads / ARENAS_SHARE,
    )


@contextmanager
def _shared(job: Job, parts: list[Part], n_items: int, allowance: Allowance) -> Iterator[SharedRows]:
    team = job.team
    everyones = team.gather([(len(part.cells), part.n_rows, part.n_pairs) for part in parts])
    sizes = np.array([size for ranks_sizes in everyones for size in ranks_sizes], np.int64).reshape(-1, 3)
    n_cells, n_rows, n_pairs = sizes.sum(axis=0).tolist()
    # Frames below the root take a few times its own room.
    bits_fit = n_items * n_rows // 8 < allowance.arena_bytes // 8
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
    n_tasks = TASKS_PER_WORKER * n_workers
    cuts = sorted(
        {first, *np.searchsorted(shares.cumsum(), np.arange(1, n_tasks) / n_tasks).tolist(), len(counts)}
    )
    tasks = [Task((), start, stop, shares[start:stop].sum()) for start, stop in itertools.pairwise(cuts)]
    return sorted(tasks, key=lambda task: -task.share)
