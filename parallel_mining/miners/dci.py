"""DCI: count directly while that is cheaper or the rows are too many, then intersect bit vectors."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.counting.bit_vectors import BitCounter
from parallel_mining.counting.candidates import Level
from parallel_mining.counting.direct import DirectCounter, pruned
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.pruning import DROPPED
from parallel_mining.miners.dci_plan import Extent, Method, Planner, Work
from parallel_mining.miners.levelwise import LevelCounter, LevelTooLargeError, report
from parallel_mining.miners.question import LevelNote, Question
from parallel_mining.miners.search import search_classes
from parallel_mining.patterns.result import Collector


class Dci:
    """One run. Its items are the frequent ones, numbered from 0 by their rising `counts`."""

    def __init__(
        self,
        job: Job,
        counts: Array,
        question: Question,
        collector: Collector,
        plan: str | None,
        switch_level: int | None,
    ) -> None:
        self._job, self._counts, self._question, self._collector = job, counts, question, collector
        self._planner = Planner(job, counts, question.min_count, plan, switch_level)
        self._levels = LevelCounter(job, question.min_count)
        self._rows = DirectCounter(job, len(counts))
        self._bits: BitCounter | None = None
        self.notes: list[LevelNote] = []

    def mine(self, transactions: Transactions) -> None:
        frequent: Level | None = Level.of_items(self._counts)
        report(self._job, frequent, self._question, self._collector)
        catalogue = transactions.catalogue
        self.notes.append(LevelNote(1, "catalogue", catalogue.n_items, len(self._counts), catalogue.n_rows))
        if self._can_grow(frequent):
            self._read(transactions)
        while frequent is not None and self._can_grow(frequent):
            frequent = self._next_level(frequent)

    def _can_grow(self, frequent: Level) -> bool:
        return len(frequent) > frequent.length and frequent.length < self._question.longest

    def _read(self, transactions: Transactions) -> None:
        n_infrequent = transactions.catalogue.n_items - len(self._counts)
        new_ids = np.arange(-n_infrequent, len(self._counts), dtype=np.int32).clip(min=DROPPED)
        with self._job.journal.phase("reading"):
            self._rows.fill(transactions.read(self._job), lambda rows: pruned(rows, new_ids, 2))
            self._extent = Extent.of(self._job, self._rows)

    def _next_level(self, frequent: Level) -> Level | None:
        """The next level; or None, when the search has taken over and found all the rest."""
        length = frequent.length + 1
        with self._job.journal.phase("planning"):
            method, work, candidates = self._plan_level(frequent)
        if method is not Method.SEARCH:
            try:
                with self._job.journal.phase("counting" if method is Method.DIRECT else "intersecting"):
                    return self._count_level(frequent, method, work, candidates)
            except LevelTooLargeError:
                if not self._planner.can_search(self._extent):
                    raise
        self._bits = None
        question = self._question._replace(shortest=max(length, self._question.shortest))
        search_classes(self._job, self._rows.blocks.drain(), self._counts, question, self._collector)
        self.notes.append(LevelNote(length, Method.SEARCH.value, None, None, self._extent.n_rows))
        return None

    def _plan_level(self, frequent: Level) -> tuple[Method, Work, Iterator[Array]]:
        length, has_bits = frequent.length + 1, self._bits is not None
        n_joins = int(frequent.n_siblings_after.sum())
        n_live = len(frequent.live_items(len(self._counts)))
        n_tests = float((frequent.n_siblings_after * frequent.counts.astype(float)).sum())
        work = Work(length, n_live, n_joins, n_joins, n_tests)
        candidates = frequent.extensions(self._levels.batch_size(length))
        # Most unions have an infrequent subset. See how many survive, unless even none would be too dear.
        if (
            length > 2
            and self._planner.choose(self._extent, work.surviving(0), has_bits) is not Method.SEARCH
        ):
            first_batch = list(itertools.islice(candidates, 1))
            if (n_first := sum(map(len, first_batch))) < self._levels.batch_size(length):
                work = work.surviving(n_first)
            candidates = itertools.chain(first_batch, candidates)
        method = self._planner.choose(self._extent, work, has_bits)
        if method is Method.DIRECT and length > 2 and work.n_candidates:
            self._rows.prune(frequent)
            self._extent = Extent.of(self._job, self._rows)
            method = self._planner.choose(self._extent, work, has_bits)
        self._planner.charge(self._extent, work, method, has_bits)
        return method, work, candidates

    def _count_level(self, frequent: Level, method: Method, work: Work, candidates: Iterable[Array]) -> Level:
        counter = self._rows if method is Method.DIRECT else self._bit_counter(frequent, work)
        if counter is self._rows and work.length == 2:
            level = self._levels.count_pairs(self._rows)
        else:
            level = self._levels.count(counter, candidates, work.length)
        report(self._job, level, self._question, self._collector)
        n_rows = self._job.team.total(counter.n_rows)
        self.notes.append(LevelNote(work.length, method.value, self._levels.n_candidates, len(level), n_rows))
        return level

    def _bit_counter(self, frequent: Level, work: Work) -> BitCounter:
        live_items = frequent.live_items(len(self._counts))
        if self._bits is None:
            blocks: Iterable[Rows] = self._rows.blocks
            allowance = self._planner.bits_allowance
            if not self._planner.can_search(self._extent):
                blocks = self._rows.blocks.drain()
            self._bits = BitCounter(self._job, blocks, live_items, len(self._counts), allowance)
        self._bits.drop_dead_columns(live_items, work.length, work.n_candidates)
        return self._bits
