"""What every step of a run is handed: the team, this rank's threads and memory, and the journal."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from parallel_mining.cluster.journal import Journal
from parallel_mining.cluster.launch import team_of
from parallel_mining.cluster.resources import (
    MEGABYTE,
    budgets_shareable,
    default_memory,
    default_threads,
    parse_size,
    reuse_freed_memory,
)
from parallel_mining.cluster.speeds import Speeds
from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError

# A thread holds a block or two of rows. The runtime's allowance covers the first few; the budget the rest.
THREADS_ON_ANY_BUDGET = 4
BYTES_PER_THREAD = 64 * MEGABYTE
MOST_THREADS_PER_CORE = 8
# With fewer entries a rank, measuring the ranks' speeds would take longer than it could save.
ENTRIES_WORTH_A_RACE = 1 << 22


@dataclass(frozen=True)
class Job:
    team: Team
    threads: int
    memory: int
    journal: Journal
    # How many ranks' budgets may be pooled for what a node holds once.
    n_sharing: float = 1

    @classmethod
    def start(cls, comm: Any = None, threads: int | None = None, memory: str | int | None = None) -> Job:
        """Settle the resources. All ranks take the smallest budget, so that they all plan alike."""
        team = team_of(comm)
        reuse_freed_memory()
        if threads is not None and threads < 1:
            raise InputError(f"--threads must be at least 1, not {threads}")
        budget = min(team.gather(default_memory(team) if memory is None else parse_size(memory)))
        affordable = max(THREADS_ON_ANY_BUDGET, budget // BYTES_PER_THREAD)
        threads = min(
            threads or default_threads(team), affordable, MOST_THREADS_PER_CORE * (os.cpu_count() or 1)
        )
        return cls(team, threads, budget, Journal(team), min(team.gather(budgets_shareable(team, budget))))

    @property
    def node_memory(self) -> int:
        return int(self.memory * self.n_sharing)

    def speeds(self, n_entries: int) -> Speeds:
        """By which to divide this many entries. They hold for the job, so every pass divides alike. Collective."""
        is_large = self.team.size > 1 and n_entries >= ENTRIES_WORTH_A_RACE * self.team.size
        return self._measured_speeds if is_large else Speeds.equal(self.team)

    @cached_property
    def _measured_speeds(self) -> Speeds:
        return Speeds.measure(self.team, self.threads)

    def map[Piece, Outcome](
        self, work: Callable[[Piece], Outcome], pieces: Iterable[Piece]
    ) -> Iterator[Outcome]:
        """Apply `work` on this rank's threads, in order, taking pieces only as threads come free."""
        if self.threads == 1:
            for piece in pieces:
                self.team.check()
                yield work(piece)
            return
        with ThreadPoolExecutor(self.threads) as pool:
            running: deque[Future[Outcome]] = deque()
            for piece in pieces:
                self.team.check()
                running.append(pool.submit(work, piece))
                if len(running) > self.threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()

    def spread[Piece, Outcome](
        self, work: Callable[[Piece], Outcome], pieces: Iterable[Piece]
    ) -> Iterator[Outcome]:
        """Apply `work` to the root's pieces on all ranks, and yield in order on the root. Collective; exhaust it."""
        if self.team.size == 1:
            yield from self.map(work, pieces)
            return
        team, numbered = self.team, enumerate(pieces)
        while team.broadcast(bool(turn := list(islice(numbered, team.size * self.threads)))):
            done = list(self.map(lambda piece: (piece[0], work(piece[1])), list(team.deal(turn))))
            yield from (outcome for _, outcome in sorted(team.funnel(done)))

    def fold[Piece, Outcome](
        self, start: Callable[[], Outcome], add: Callable[[Outcome, Piece], None], pieces: Iterable[Piece]
    ) -> list[Outcome]:
        """Add each piece to an accumulator that no other thread is using. Returns them: at least one."""
        free = deque([start()])

        def add_to_free(piece: Piece) -> None:
            try:
                accumulator = free.pop()
            except IndexError:
                accumulator = start()
            add(accumulator, piece)
            free.append(accumulator)

        deque(self.map(add_to_free, pieces), maxlen=0)
        return list(free)
