"""The dynamic queue: the root hands tasks to every rank's threads, and busy ones split theirs on demand.

Kernels run in worker threads while each rank's main thread carries messages, so the root answers at once
even in the middle of its own share of the work.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Protocol

from parallel_mining.cluster.team import Team

POLL_SECONDS = 0.001
# Each poll interrupts a worker, and a rank whose workers are all busy expects nothing urgent.
BUSY_POLL_SECONDS = 0.005
REPORT_SECONDS = 0.1


class Worker(Protocol):
    """One thread's share of a search. Tasks are small picklable values."""

    def start(self, task: Any) -> None: ...

    def advance(self) -> bool:
        """Work for a few milliseconds. True once the task is finished."""

    def split(self) -> Any:
        """Give up part of the task as a new one, or return None."""

    def status(self) -> Any:
        """What the root is told of this worker from time to time."""


class _Idle(NamedTuple):
    rank: int
    thread: int


class _Offer(NamedTuple):
    task: Any


class _Report(NamedTuple):
    rank: int
    statuses: list[Any]


class _Assignment(NamedTuple):
    thread: int
    task: Any


class _Demand(NamedTuple):
    wanted: bool


class _Finish(NamedTuple):
    pass


def work_through(
    team: Team, tasks: Iterable[Any], workers: Sequence[Worker], watch: Callable[[list[Any]], None]
) -> None:
    """Do the root's tasks, first ones first. There `watch` sees all workers' statuses, and may raise."""
    n_workers = team.total(len(workers))
    crew = _Crew(team, workers)
    dispatcher = _Dispatcher(team.size, n_workers, tasks, crew.send, watch) if team.is_root else None
    try:
        while not isinstance(message := crew.next_message(), _Finish):
            if isinstance(message, _Assignment | _Demand):
                crew.obey(message)
            elif dispatcher:
                dispatcher.handle(message)
            else:
                team.post(0, message)
    finally:
        crew.dismiss()
    # The root may not leave before reports that crossed its last message have arrived.
    if team.is_root:
        n_left = team.size - 1
        while n_left:
            n_left -= isinstance(crew.next_message(), _Finish)
    else:
        team.post(0, _Finish())


class _Dispatcher:
    """The root's side: the waiting tasks and the idle workers."""

    def __init__(
        self,
        n_ranks: int,
        n_workers: int,
        tasks: Iterable[Any],
        send: Callable[[int, Any], None],
        watch: Callable[[list[Any]], None],
    ) -> None:
        self._n_ranks, self._n_workers, self._send, self._watch = n_ranks, n_workers, send, watch
        self._tasks = deque(tasks)
        self._idle: deque[_Idle] = deque()
        self._statuses: dict[int, list[Any]] = {}
        self._demand = _Demand(wanted=False)

    def handle(self, message: _Idle | _Offer | _Report) -> None:
        if isinstance(message, _Report):
            self._statuses[message.rank] = message.statuses
            # Once a turn of reports: at each one, the root's work would grow with the square of the ranks.
            if message.rank == 0:
                self._watch([status for statuses in self._statuses.values() for status in statuses])
            return
        if isinstance(message, _Idle):
            self._idle.append(message)
        else:
            self._tasks.append(message.task)
        while self._idle and self._tasks:
            rank, thread = self._idle.popleft()
            self._send(rank, _Assignment(thread, self._tasks.popleft()))
        if len(self._idle) == self._n_workers:
            self._tell_all(_Finish())
        elif bool(self._idle) != self._demand.wanted:
            self._demand = _Demand(bool(self._idle))
            self._tell_all(self._demand)

    def _tell_all(self, message: Any) -> None:
        for rank in range(self._n_ranks):
            self._send(rank, message)


class _Crew:
    """A rank's worker threads, and the messages to and from them."""

    def __init__(self, team: Team, workers: Sequence[Worker]) -> None:
        self._team, self._workers = team, workers
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        self._assignments: list[SimpleQueue[Any]] = [SimpleQueue() for _ in workers]
        self._splits_wanted = self._dismissed = False
        self._next_report = time.perf_counter() + REPORT_SECONDS
        self._n_idle = 0
        self._idle_seconds = [0.0] * len(workers)
        self._threads = [threading.Thread(target=self._serve, args=[index]) for index in range(len(workers))]
        for thread in self._threads:
            thread.start()

    def send(self, rank: int, message: Any) -> None:
        if rank == self._team.rank:
            self._inbox.put(message)
        else:
            self._team.post(rank, message)

    def next_message(self) -> Any:
        cpu_at_start = time.thread_time()
        message = self._await_message()
        self._team.cpu_seconds_waited += time.thread_time() - cpu_at_start
        self._n_idle += isinstance(message, _Idle) - isinstance(message, _Assignment)
        return message

    def _await_message(self) -> Any:
        pause = POLL_SECONDS if self._team.is_root or self._n_idle else BUSY_POLL_SECONDS
        while time.perf_counter() < self._next_report:
            if (message := self._team.poll()) is not None:
                return message
            try:
                message = self._inbox.get(timeout=pause if self._team.size > 1 else REPORT_SECONDS)
            except Empty:
                continue
            if isinstance(message, Exception):
                raise message
            return message
        self._next_report = time.perf_counter() + REPORT_SECONDS
        return _Report(self._team.rank, [worker.status() for worker in self._workers])

    def obey(self, order: _Assignment | _Demand) -> None:
        if isinstance(order, _Demand):
            self._splits_wanted = order.wanted
        else:
            self._assignments[order.thread].put(order.task)

    def dismiss(self) -> None:
        self._dismissed = True
        for assignments, thread in zip(self._assignments, self._threads, strict=True):
            assignments.put(None)
            thread.join()
        self._team.seconds_waited += sum(self._idle_seconds) / len(self._threads)

    def _serve(self, thread: int) -> None:
        worker = self._workers[thread]
        try:
            while (task := self._ask_for_task(thread)) is not None:
                worker.start(task)
                while not self._dismissed and not worker.advance():
                    if self._splits_wanted and (part := worker.split()) is not None:
                        self._inbox.put(_Offer(part))
        except Exception as error:
            self._inbox.put(error)

    def _ask_for_task(self, thread: int) -> Any:
        asked = time.perf_counter()
        self._inbox.put(_Idle(self._team.rank, thread))
        task = self._assignments[thread].get()
        self._idle_seconds[thread] += time.perf_counter() - asked
        return task
