"""Constraints around any miner.

The itemsets that hold some items are those of the baskets that hold them, with these items added. So a miner
is handed a selection of the baskets, and the included items become a stem above each of its segments.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data.labels import Labels
from parallel_mining.data.selection import Selection
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import Array, Tree
from parallel_mining.kernels.segments import ANY_LENGTH, Segment
from parallel_mining.miners.algorithms import solve
from parallel_mining.miners.problem import LevelNote, Problem, Question, Settings
from parallel_mining.patterns.result import Collector


class Answer(NamedTuple):
    collector: Collector
    algorithm: str
    notes: list[LevelNote]


class StemCollector(Collector):
    """Adds the last `n_stems` of its items to every itemset."""

    def __init__(self, job: Job, labels: Labels, n_stems: int, **keeping: Any) -> None:
        super().__init__(job, labels, **keeping)
        self._stem = np.arange(len(labels) - n_stems, len(labels), dtype=np.int32)

    def add(self, segment: Segment) -> int:
        return super().add(self._stemmed(segment) if len(self._stem) else segment)

    def add_stem(self, count: int) -> None:
        """Report the stem as an itemset of its own."""
        segment = self._stemmed(Segment(Tree(*np.empty((2, 0), np.int32)), np.empty(0, np.int64), 0, 0))
        segment.counts[-1] = count
        super().add(segment)

    def _stemmed(self, segment: Segment) -> Segment:
        (depths, items), counts, *lengths = segment
        n_stems = len(self._stem)
        return Segment(
            Tree(
                np.concatenate((np.arange(n_stems, dtype=np.int32), depths + n_stems)),
                np.concatenate((self._stem, items)),
            ),
            np.pad(counts, (n_stems, 0)),
            *(min(length + n_stems, ANY_LENGTH) for length in lengths),
        )


class Inquiry:
    """What is wanted of some baskets, at whatever threshold. Making one and asking it are collective."""

    def __init__(
        self, job: Job, source: Transactions, include: Sequence[int], exclude: Sequence[int]
    ) -> None:
        self.job, self._source, self._include = job, source, include
        self.baskets, self._source_ids = source, np.arange(source.catalogue.n_items)
        if include or exclude:
            self.baskets = Selection(job, source, include, exclude)
            self._source_ids = self.baskets.source_ids

    def answer(self, question: Question, algorithm: str, settings: Settings, **keeping: Any) -> Answer:
        """`keeping` goes to the collector."""
        min_count, shortest, longest = question
        catalogue, n_stems = self.baskets.catalogue, len(self._include)
        first = np.searchsorted(catalogue.item_counts, min_count)
        items: Array = np.concatenate((self._source_ids[first:], np.array(self._include, np.int64)))
        collector = StemCollector(self.job, self._source.catalogue.labels.take(items), n_stems, **keeping)
        rest = Question(min_count, max(shortest - n_stems, 1), longest - n_stems * (longest < ANY_LENGTH))
        problem = Problem(self.job, self.baskets, catalogue.item_counts[first:], rest, settings, collector)
        if shortest <= n_stems and catalogue.n_rows >= min_count and self.job.team.is_root:
            collector.add_stem(catalogue.n_rows)
        if rest.longest:
            algorithm = solve(problem, algorithm)
        notes = [note._replace(length=note.length + n_stems) for note in problem.notes]
        return Answer(collector, algorithm, notes)
