"""The search in stints. Between two no thread has a task, so the results and the tasks left are a consistent cut.

At the root a position is an item, so whole classes mean the same to any run. Further down, positions depend on how
the rows happened to be packed, and on the kernels. So a cut within a class saves the packed rows too; while that is
too dear, a stint ends by finishing the classes that it has begun.
"""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.queue import work_through
from parallel_mining.cluster.resources import format_size
from parallel_mining.errors import LimitError
from parallel_mining.kernels import search
from parallel_mining.kernels.arrays import nbytes
from parallel_mining.kernels.projecting import SharedRows
from parallel_mining.miners.checkpoint import Checkpoint, Stage
from parallel_mining.miners.problem import Problem
from parallel_mining.miners.searcher import Searcher, Task

# The rows may take this many times their usual part of the budget, as when fewer ranks share them.
MOST_OVERDRAFT = 1.5


def work_in_stints(
    problem: Problem,
    tasks: list[Task],
    searchers: Sequence[Searcher],
    watch: Callable[[list[Any]], None],
    can_read_again: bool,
    **facts: Any,
) -> None:
    """As `work_through`, but a resumed search does the saved tasks in place of these."""
    team, checkpoint, rows = problem.job.team, problem.checkpoint, searchers[0].shared
    if checkpoint.stage in (Stage.CLASSES, Stage.SEARCH):
        tasks = [Task(tuple(route), *rest) for route, *rest in checkpoint.facts["tasks"]]
    done_before = (max(1 - sum(task.share for task in tasks), 0), 0)
    are_rows_saved = checkpoint.stage is Stage.SEARCH
    while tasks:
        end = time.perf_counter() + checkpoint.seconds_of_stint(0 if are_rows_saved else nbytes(rows))
        closing = time.perf_counter() + checkpoint.seconds_of_stint() if can_read_again else end
        workers = [_Stint(searcher, checkpoint, closing, end) for searcher in searchers]
        work_through(team, tasks, workers, lambda statuses: watch([done_before, *statuses]))
        everyones = team.gather([task for worker in workers for task in worker.left])
        tasks = sorted((task for left in everyones for task in left), key=lambda task: -task.share)
        for searcher in searchers:
            searcher.flush(is_between_tasks=bool(tasks))
        if not tasks:
            return
        if can_read_again and not are_rows_saved and not any(task.route for task in tasks):
            checkpoint.offer(Stage.CLASSES, {}, tasks=tasks)
        else:
            facts |= {"tasks": tasks, "n_bytes": nbytes(rows), "kernels": _digest_of_kernels()}
            are_rows_saved |= checkpoint.offer(Stage.SEARCH, rows._asdict(), **facts)


def require_budget(job: Job, usual_budget: float) -> None:
    """A resumed search or branch cannot leave the rows to another method."""
    if usual_budget > MOST_OVERDRAFT * job.memory:
        raise LimitError(f"the checkpoint needs more memory; try --memory {format_size(usual_budget)}")


@contextmanager
def saved_rows(checkpoint: Checkpoint) -> Iterator[SharedRows]:
    if checkpoint.facts["kernels"] != _digest_of_kernels():
        raise checkpoint.refusal("is in the middle of a search by another version of pmine")
    with ExitStack() as sharing:
        yield SharedRows(*(sharing.enter_context(checkpoint.shared(name)) for name in SharedRows._fields))


class _Stint:
    """A worker that sets aside all new classes from the `closing` time on, and all work from the `end` on.

    The queue drains even if only one rank is warned: the others split their tasks for it.
    """

    def __init__(self, searcher: Searcher, checkpoint: Checkpoint, closing: float, end: float) -> None:
        self._searcher, self._checkpoint, self._closing, self._end = searcher, checkpoint, closing, end
        self.split, self.status = searcher.split, searcher.status
        # Tasks of shorter routes are set aside. It is 0 for the first turn, so every stint gets on.
        self._shortest_route: float = 0
        self._has_task = False
        self.left: list[Task] = []

    def start(self, task: Task) -> None:
        self._has_task = len(task.route) >= self._shortest_route
        if self._has_task:
            self._searcher.start(task)
        else:
            self.left.append(task)

    def advance(self) -> bool:
        if not self._has_task:
            return True
        is_finished, now = self._searcher.advance(), time.perf_counter()
        if now >= self._end or self._checkpoint.is_warned():
            self._shortest_route = math.inf
        elif now >= self._closing:
            self._shortest_route = 1
        if self._shortest_route and not is_finished:
            self.left += self._searcher.give_up(self._shortest_route)
        return is_finished


@cache
def _digest_of_kernels() -> str:
    sources = sorted(Path(search.__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
