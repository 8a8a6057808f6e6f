"""Tertius: the best-confirmed rules of a table. Every rank holds all bit vectors, and the search is split.

Whether a rule is redundant is decided from the rows, not from what else has been found. So all that is found
is final, any thread's K-th value is a safe cut-off, and the order of the search cannot change the answer.
"""

import threading
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.queue import work_through
from parallel_mining.cluster.resources import MEGABYTE, format_size
from parallel_mining.errors import LimitError
from parallel_mining.kernels.arrays import Array, Rows, aligned_words, nbytes
from parallel_mining.kernels.confirmation import BODY, HEAD, Bias, Literals
from parallel_mining.kernels.tertius import (
    FOUND,
    HYPOTHESES,
    NO_LITERAL,
    QUEUED,
    STACKED,
    Agenda,
    Found,
    Workspace,
    search,
)
from parallel_mining.miners.tertius_literals import Vocabulary

# Parts of the memory budget, and what each gets however small that is. Rules are copied to be sorted.
SEARCH_SHARE = 1 / 2
RULES_SHARE = 1 / 16
LEAST_SEARCH_BYTES = 64 * MEGABYTE
LEAST_RULES_BYTES = 8 * MEGABYTE
HEAP_RULES = 1 << 16
# A turn in the kernel lasts some milliseconds, or until enough is found to raise the cut-off.
WORDS_PER_TURN = 1 << 24
WORDS_PER_HYPOTHESIS = 32
FOUND_PER_TURN = 64


class Goal(NamedTuple):
    """The rules at the `top` best confirmation values or, if that is None, all from `min_confirmation` up."""

    top: int | None
    min_confirmation: float
    max_rules: int


class Task(NamedTuple):
    """Rules to refine, best first, and the best confirmation values that their sender knew of."""

    rules: Array
    estimates: Array
    best_values: Array


def find_rules(job: Job, vocabulary: Vocabulary, bias: Bias, goal: Goal) -> tuple[Found, int]:
    """The rules in their final order, on every rank, and the number of hypotheses counted. Collective."""
    _require_room(job, vocabulary, bias)
    with job.journal.phase("indexing"):
        literals = vocabulary.read(job)
    with job.journal.phase("searching"):
        standings = Standings(goal, bias, job.memory)
        refiners = [Refiner(literals, bias, standings) for _ in range(job.threads)]

        def watch(statuses: list[int]) -> None:
            job.journal.show(f"searching: {sum(statuses):,} hypotheses")

        empty_rule = np.full((1, bias.most_literals), NO_LITERAL, np.int32)
        work_through(job.team, [Task(empty_rule, np.ones(1), np.empty(0))], refiners, watch)
        for values in job.team.gather(standings.best_values):
            standings.learn(values)
        own = standings.rules()
        n_rules = job.team.total(len(own.rules))
        standings.require_room(n_rules, is_final=True)
        found = _joined(job.team.gather(own))
        lengths = (found.rules != NO_LITERAL).sum(axis=1)
        order = np.lexsort((*found.rules.T[::-1], lengths, found.counts[:, 2], -found.confirmations))
    return _taken(found, order), job.team.total(sum(refiner.status() for refiner in refiners))


def sides_of(found: Found) -> tuple[Rows, Rows]:
    """The bodies and the heads, as ids of the vocabulary's labels."""

    def literals_on(side: int) -> Rows:
        is_there = (found.rules != NO_LITERAL) & (found.rules & HEAD == side)
        return Rows.from_lengths(is_there.sum(axis=1), found.rules[is_there] >> 1 ^ side)

    return literals_on(BODY), literals_on(HEAD)


class Standings:
    """What a rank's threads have found, and the cut-off that follows from it."""

    def __init__(self, goal: Goal, bias: Bias, memory: int) -> None:
        self._goal, self._lock = goal, threading.RLock()
        self._parts = [_room_for_found(0, bias)]
        self._bytes_per_rule = nbytes(_room_for_found(1, bias))
        self._most_rules = int(max(memory * RULES_SHARE, LEAST_RULES_BYTES) / self._bytes_per_rule)
        self._n_rules = 0
        self.best_values = np.empty(0)
        self.cutoff = goal.min_confirmation

    def learn(self, values: Array) -> None:
        if top := self._goal.top:
            with self._lock:
                self.best_values = np.union1d(self.best_values, values)[-top:]
                if len(self.best_values) == top:
                    self.cutoff = self.best_values[0]

    def add(self, found: Found) -> None:
        with self._lock:
            self.learn(found.confirmations)
            self._parts.append(_taken(found, found.confirmations >= self.cutoff))
            self._n_rules += len(self._parts[-1].rules)
            if self._n_rules > self._most_rules:
                self._parts = [self.rules()]
                self._n_rules = len(self._parts[0].rules)
            self.require_room(self._n_rules, is_final=self._goal.top is None)

    def rules(self) -> Found:
        found = _joined(self._parts)
        return _taken(found, found.confirmations >= self.cutoff)

    def require_room(self, n_rules: int, is_final: bool) -> None:
        """Rules that may yet be outranked take memory, but do not count against the cap."""
        remedies = "ask for fewer with --top, --min-confirmation or --literals, or raise"
        if is_final and n_rules > self._goal.max_rules:
            raise LimitError(f"there are more than {self._goal.max_rules:,} rules; {remedies} --max-rules")
        if n_rules > self._most_rules:
            raise LimitError(
                f"more than {self._most_rules:,} rules do not fit in memory; {remedies} --memory"
            )


class Refiner:
    """One thread's agenda, as a worker of the queue."""

    def __init__(self, literals: Literals, bias: Bias, standings: Standings) -> None:
        self._literals, self._bias, self._standings = literals, bias, standings
        self._space = _workspace(len(literals.forms), literals.n_words, bias)
        self._hypotheses_per_turn = max(WORDS_PER_TURN // (literals.n_words + WORDS_PER_HYPOTHESIS), 1)

    def start(self, task: Task) -> None:
        self._standings.learn(task.best_values)
        self._set_heap(task.rules, task.estimates)

    def advance(self) -> bool:
        tallies = self._space.tallies
        stop = self.status() + self._hypotheses_per_turn
        search(self._literals, self._bias, self._space, self._standings.cutoff, stop, FOUND_PER_TURN)
        if tallies[FOUND]:
            self._standings.add(_taken(self._space.found, slice(tallies[FOUND])))
            tallies[FOUND] = 0
        return not tallies[QUEUED] + tallies[STACKED]

    def split(self) -> Task | None:
        """Every second rule of the heap, so that both halves hold some of the best."""
        rules, estimates, _ = self._space.agenda
        order = np.argsort(-estimates[: self._space.tallies[QUEUED]])
        if len(order) < 2:
            return None
        task = Task(rules[order[1::2]], estimates[order[1::2]], self._standings.best_values)
        self._set_heap(rules[order[::2]], estimates[order[::2]])
        return task

    def status(self) -> int:
        return int(self._space.tallies[HYPOTHESES])

    def _set_heap(self, rules: Array, falling_estimates: Array) -> None:
        agenda = self._space.agenda
        agenda.rules[: len(rules)], agenda.estimates[: len(rules)] = rules, falling_estimates
        self._space.tallies[QUEUED] = len(rules)


def _workspace(n_literals: int, n_words: int, bias: Bias) -> Workspace:
    # A rule has fewer children than there are literals, and the stack holds one brood for each length.
    n_waiting = HEAP_RULES + bias.most_literals * n_literals
    return Workspace(
        Agenda(np.empty((n_waiting, bias.most_literals), np.int32), np.empty(n_waiting), HEAP_RULES),
        _room_for_found(FOUND_PER_TURN + n_literals, bias),
        np.zeros(HYPOTHESES + 1, np.int64),
        aligned_words(4 * n_words),
        np.empty(bias.most_literals, np.int32),
    )


def _require_room(job: Job, vocabulary: Vocabulary, bias: Bias) -> None:
    per_thread = nbytes(_workspace(len(vocabulary.forms), vocabulary.n_words, bias))
    needed = 8 * len(vocabulary.labels) * vocabulary.n_words + job.threads * per_thread
    if needed > max(job.memory * SEARCH_SHARE, LEAST_SEARCH_BYTES):
        raise LimitError(
            f"Tertius holds two bits for each row and value, and needs --memory {format_size(needed / SEARCH_SHARE)} "
            "for this table; `pmine rules` works within any budget"
        )


def _room_for_found(n_rules: int, bias: Bias) -> Found:
    return Found(
        np.empty((n_rules, bias.most_literals), np.int32), np.empty(n_rules), np.empty((n_rules, 3), np.int64)
    )


def _taken(found: Found, rows: Array | slice) -> Found:
    return Found(*(column[rows] for column in found))


def _joined(parts: list[Found]) -> Found:
    return Found(*map(np.concatenate, zip(*parts, strict=True)))
