"""The search in stints. Between two no thread has a task, so the results and the tasks left are a consistent cut.

A task is a route of positions, whose meaning depends on how the rows happened to be packed, and on the kernels.
So the packed rows are saved with the tasks, and any number of ranks and threads can then take these up.
"""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from parallel_mining import kernels
from parallel_mining.cluster.queue import work_through
from parallel_mining.cluster.resources import MEGABYTE, format_size
from parallel_mining.errors import LimitError
from parallel_mining.kernels.arrays import nbytes
from parallel_mining.kernels.projecting import SharedRows
from parallel_mining.miners.checkpoint import Checkpoint, Stage
from parallel_mining.miners.problem import Problem
from parallel_mining.miners.searcher import Searcher, Task

# The part of a node's budget that saved rows may take, and what they may take however small that is.
SAVED_ROWS_SHARE, LEAST_SAVED_BYTES = 1 / 2, 64 * MEGABYTE


def work_in_stints(
    problem: Problem, tasks: list[Task], searchers: Sequence[Searcher], watch: Callable[[list[Any]], None]
) -> None:
    """As `work_through`, but a resumed search does the saved tasks in place of these."""
    team, checkpoint = problem.job.team, problem.checkpoint
    if checkpoint.stage is Stage.SEARCH:
        tasks = [Task(tuple(route), *rest) for route, *rest in checkpoint.facts["tasks"]]
    done_before = (max(1 - sum(task.share for task in tasks), 0), 0)
    while tasks:
        end = time.perf_counter() + checkpoint.seconds_of_stint()
        workers = [_Stint(searcher, checkpoint, end) for searcher in searchers]
        work_through(team, tasks, workers, lambda statuses: watch([done_before, *statuses]))
        everyones = team.gather([task for worker in workers for task in worker.left])
        tasks = sorted((task for left in everyones for task in left), key=lambda task: -task.share)
        for searcher in searchers:
            searcher.flush(is_between_tasks=bool(tasks))
        if tasks:
            rows = searchers[0].shared
            checkpoint.offer(
                Stage.SEARCH, rows._asdict(), tasks=tasks, n_bytes=nbytes(rows), kernels=_digest_of_kernels()
            )


@contextmanager
def saved_rows(problem: Problem) -> Iterator[SharedRows]:
    job, checkpoint = problem.job, problem.checkpoint
    n_bytes, share = (
        checkpoint.facts["n_bytes"],
        SAVED_ROWS_SHARE * min(job.team.gather(len(job.team.node_ranks))),
    )
    if n_bytes > max(job.memory * share, LEAST_SAVED_BYTES):
        raise LimitError(
            f"the checkpoint's search needs more memory; try --memory {format_size(2 * n_bytes / share)}"
        )
    if checkpoint.facts["kernels"] != _digest_of_kernels():
        raise checkpoint.refusal("is in the middle of a search by another version of pmine")
    with ExitStack() as sharing:
        yield SharedRows(*(sharing.enter_context(checkpoint.shared(name)) for name in SharedRows._fields))


class _Stint:
    """A worker that, once its time is up, sets aside the rest of its task and all that it is handed.

    So the queue drains even if only one rank is warned: the others split their tasks for it.
    """

    def __init__(self, searcher: Searcher, checkpoint: Checkpoint, end: float) -> None:
        self._searcher, self._checkpoint, self._end = searcher, checkpoint, end
        self.split, self.status = searcher.split, searcher.status
        self._is_over = False
        self.left: list[Task] = []

    def start(self, task: Task) -> None:
        if self._is_over:
            self.left.append(task)
        else:
            self._searcher.start(task)

    def advance(self) -> bool:
        if self._is_over:
            return True
        is_finished = self._searcher.advance()
        self._is_over = time.perf_counter() >= self._end or self._checkpoint.is_warned()
        if self._is_over and not is_finished:
            self.left += self._searcher.give_up()
        return is_finished or self._is_over


@cache
def _digest_of_kernels() -> str:
    sources = sorted(Path(kernels.__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
