"""DCI: count directly while that is cheaper or the rows are too many, then intersect bit vectors."""

import itertools
from collections.abc import Iterable, Iterator

from parallel_mining.counting.bit_vectors import BitCounter
from parallel_mining.counting.class_vectors import ClassCounter, partners_in
from parallel_mining.counting.counter import Counter, n_counted
from parallel_mining.counting.direct import DirectCounter, pruned
from parallel_mining.counting.held_rows import bytes_to_hold
from parallel_mining.counting.levels import Level
from parallel_mining.counting.tallies import StreamCounter, Tallies
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.miners.branches import branch_out, resume_branches
from parallel_mining.miners.checkpoint import Stage
from parallel_mining.miners.dci_plan import ON_ROWS, Method, Planner, Work
from parallel_mining.miners.levelwise import LevelCounter, LevelTooLargeError, can_grow, report, report_items
from parallel_mining.miners.problem import LevelNote, Problem
from parallel_mining.miners.search import Bulk, search_classes


def mine(problem: Problem) -> None:
    frequent: Level | None = report_items(problem)
    if problem.checkpoint.stage is Stage.SEARCH:
        _search(problem, ())
    elif problem.checkpoint.stage is Stage.CLASSES:
        Dci(problem, Planner(problem)).search()
    elif problem.checkpoint.stage is Stage.BRANCHES:
        blocks = problem.transactions.read(problem.job)
        resume_branches(problem, (pruned(rows, problem.new_ids, 3)[0] for rows in blocks))
    elif frequent and can_grow(frequent, problem):
        planner, catalogue = Planner(problem), problem.transactions.catalogue
        if frequent.length == 1 and planner.searches_at_once(Bulk.at_most(problem)):
            problem.notes.append(LevelNote(2, Method.SEARCH.value, None, None, catalogue.n_rows))
            _search(problem, problem.transactions.read(problem.job), catalogue.n_items - len(problem.counts))
            return
        dci = Dci(problem, planner)
        while frequent and can_grow(frequent, problem) and dci.has_rows:
            frequent = dci.next_level(frequent)


def bytes_of_rows(problem: Problem) -> int:
    """At most this much of the rows, as they are held, falls to a rank."""
    return bytes_to_hold(*Bulk.at_most(problem), len(problem.counts)) // problem.job.team.size


def _search(problem: Problem, blocks: Iterable[Rows], n_rare: int = 0) -> None:
    """Find all the rest, from the length in the last note on."""
    shortest = max(problem.notes[-1].length, problem.question.shortest)
    search_classes(
        problem, blocks, problem.counts, problem.question._replace(shortest=shortest), n_rare=n_rare
    )


class Dci:
    """The rows of one run, in the form in which they are now counted."""

    def __init__(self, problem: Problem, planner: Planner) -> None:
        job = problem.job
        self._problem, self._job, self._counts = problem, job, problem.counts
        self._planner = planner
        self._levels = LevelCounter(job, problem.question.min_count)
        self._rows = DirectCounter(job, len(problem.counts))
        self._counter: Counter = self._rows
        with job.journal.phase("reading"):
            self._rows.fill(problem.transactions.read(job), lambda rows: pruned(rows, problem.new_ids, 2))
            self._extent = self._planner.measure(self._rows)

    @property
    def has_rows(self) -> bool:
        return self._extent.n_rows > 0

    def next_level(self, frequent: Level) -> Level | None:
        """The next level; or None, when branches or the search have taken over and found all the rest."""
        with self._job.journal.phase("planning"):
            work, candidates = self._survey(frequent)
        method = self._planner.choose(self._extent, work)
        if method in ON_ROWS and work.length > 2 and work.n_candidates:
            with self._job.journal.phase("pruning"):
                self._rows.prune(frequent, locally=method is Method.DIRECT)
                self._extent = self._planner.measure(self._rows)
            method = self._planner.choose(self._extent, work)
        if method is Method.CLASS_BITS and isinstance(self._counter, ClassCounter):
            with self._job.journal.phase("intersecting"):
                self._counter.narrow_if_worthwhile(frequent, work.n_candidates)
            if self._planner.branches_out(self._extent, frequent, self._counter.n_bytes):
                self._note(work, Method.BRANCHES)
                self._rows.clear()
                branch_out(self._problem, self._counter, frequent)
                return None
        if method is not Method.SEARCH:
            try:
                with self._job.journal.phase("counting" if method is Method.DIRECT else "intersecting"):
                    return self._count_level(frequent, method, work, candidates)
            except LevelTooLargeError:
                if not self._extent.can_search:
                    raise
        self._counter = self._rows
        self._note(work, Method.SEARCH)
        self.search()
        return None

    def search(self) -> None:
        _search(self._problem, self._rows.blocks.drain())

    def _note(self, work: Work, method: Method) -> None:
        self._problem.notes.append(LevelNote(work.length, method.value, None, None, self._extent.n_rows))

    def _survey(self, frequent: Level) -> tuple[Work, Iterator[Candidates]]:
        """The size of the next level, and its candidates."""
        n_joins = frequent.n_joins
        length, batch_size = frequent.length + 1, self._levels.batch_size(frequent.length + 1)
        if isinstance(self._counter, ClassCounter):
            # It counts a candidate in less time than looking its subsets up takes, and few lack one.
            return Work(length, 0, n_joins, n_joins, 0), frequent.extensions(batch_size, checked=False)
        n_tests = float((frequent.joins_of_each * frequent.counts.astype(float)).sum())
        work = Work(length, len(frequent.live_items(len(self._counts))), n_joins, n_joins, n_tests)
        candidates = frequent.extensions(batch_size)
        if work.length == 2 or self._planner.choose(self._extent, work.surviving(0)) is Method.SEARCH:
            return work, candidates
        # Most unions have an infrequent subset, so see how many survive.
        first_batch = list(itertools.islice(candidates, 1))
        if (n_first := sum(map(n_counted, first_batch))) < batch_size:
            work = work.surviving(n_first)
        work = work._replace(partners=partners_in(frequent.tree, len(self._counts), frequent.length))
        return work, itertools.chain(first_batch, candidates)

    def _count_level(
        self, frequent: Level, method: Method, work: Work, candidates: Iterable[Candidates]
    ) -> Level:
        if self._planner.commit(self._extent, work, method) or method in ON_ROWS:
            self._counter = self._rows  # frees the old vectors before the new ones are built
            self._counter = self._counter_for(frequent, method, work)
        if work.length == 2 and method is Method.DIRECT:
            level = self._levels.count_pairs(self._rows, Tallies.of_held(self._job, self._rows, self._counts))
        else:
            level = self._levels.count(self._counter, candidates, work.length)
        report(self._problem, level, method.value, self._levels.n_candidates, self._extent.n_rows)
        return level

    def _counter_for(self, frequent: Level, method: Method, work: Work) -> Counter:
        blocks, n_items, allowance = self._rows.blocks, len(self._counts), self._planner.bits_allowance
        if method is Method.DIRECT:
            return self._rows
        if method is Method.STREAM:
            return StreamCounter(Tallies.of_held(self._job, self._rows, self._counts), blocks)
        if method is Method.BITS:
            return BitCounter(self._job, blocks, frequent.live_items(n_items), n_items, allowance)
        assert work.partners
        return ClassCounter(self._job, blocks, work.partners, allowance)
