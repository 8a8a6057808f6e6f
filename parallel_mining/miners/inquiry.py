"""Targets and constraints around any miner.

The itemsets that hold some items are those of the baskets that hold them, with these items added. So a miner
is handed a selection of the baskets, and the included items become a stem above each of its segments.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data.labels import Labels
from parallel_mining.data.selection import Selection
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import NO_TREE, Tree
from parallel_mining.kernels.segments import ANY_LENGTH, Segment
from parallel_mining.miners.algorithms import solve
from parallel_mining.miners.checkpoint import Checkpoint
from parallel_mining.miners.condensed import Condenser
from parallel_mining.miners.levelwise import LevelTooLargeError
from parallel_mining.miners.problem import LevelNote, Problem, Question, Settings
from parallel_mining.miners.searcher import SearchTooLargeError
from parallel_mining.miners.witnesses import Witnesses
from parallel_mining.patterns.result import DEFAULT_MOST_ITEMSETS, Collector

TARGETS = ("all", "closed", "maximal", "generators")


class Answer(NamedTuple):
    collector: Collector
    algorithm: str
    notes: list[LevelNote]
    problem: Problem


class StemCollector(Collector):
    """Adds the last `n_stems` of its items to every itemset."""

    def __init__(self, job: Job, labels: Labels, n_stems: int, **keeping: Any) -> None:
        super().__init__(job, labels, **keeping)
        self._stem = np.arange(len(labels) - n_stems, len(labels), dtype=np.int32)

    def add(self, segment: Segment) -> int:
        return super().add(self._stemmed(segment) if len(self._stem) else segment)

    def add_stem(self, count: int) -> None:
        """Report the stem as an itemset of its own."""
        segment = self._stemmed(Segment(NO_TREE, np.empty(0, np.int64), 0, 0))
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
        self, job: Job, source: Transactions, target: str, include: Sequence[int], exclude: Sequence[int]
    ) -> None:
        self.job, self._source, self._target = job, source, target
        self._include, self._exclude = include, exclude
        self.baskets, self._source_ids = source, np.arange(source.catalogue.n_items)
        # An excluded item can still keep an itemset from being closed or maximal.
        dropped = () if target in ("closed", "maximal") else exclude
        if include or dropped:
            self.baskets = Selection(job, source, include, dropped)
            self._source_ids = self.baskets.source_ids

    def answer(
        self,
        question: Question,
        algorithm: str,
        settings: Settings,
        most_to_sift: int = DEFAULT_MOST_ITEMSETS,
        checkpoint: Checkpoint | None = None,
        **keeping: Any,
    ) -> Answer:
        """`keeping` goes to the collector. A search that outgrows the budget gives way to levels."""
        checkpoint = checkpoint or Checkpoint()
        attempt = partial(self._attempt, question, algorithm, most_to_sift, checkpoint, keeping)
        try:
            with self.job.team.together():
                return attempt(settings)
        except SearchTooLargeError as error:
            if settings.plan or checkpoint.saves or algorithm not in ("auto", "dci"):
                raise
            # Only the words are kept, as the error holds on to the search's memory.
            shortage = str(error)
        try:
            answer = attempt(settings._replace(plan="rows"))
        except LevelTooLargeError as error:
            raise SearchTooLargeError(shortage.partition(", fewer")[0]) from error
        answer.problem.details["choice"] = "Chose dci level by level: its search outgrew --memory"
        return answer

    def _attempt(
        self,
        question: Question,
        algorithm: str,
        most_to_sift: int,
        checkpoint: Checkpoint,
        keeping: dict[str, Any],
        settings: Settings,
    ) -> Answer:
        min_count, shortest, longest = question
        catalogue, n_stems = self.baskets.catalogue, len(self._include)
        first = np.searchsorted(catalogue.item_counts, min_count)
        is_barred = np.isin(self._source_ids[first:], self._exclude)
        order = np.argsort(~is_barred, kind="stable")
        items = self._source_ids[first:][order]
        labels = self._source.catalogue.labels.take(np.append(items, np.array(self._include, np.int64)))
        collector = StemCollector(self.job, labels, n_stems, **keeping)
        rest = Question(min_count, max(shortest - n_stems, 1), longest - n_stems * (longest < ANY_LENGTH))
        problem = Problem(
            self.job,
            self.baskets,
            catalogue.item_counts[first:],
            rest,
            settings,
            collector,
            checkpoint,
        )
        witnesses = Witnesses(
            self.job, self._source, self._include if self._target == "generators" else (), items
        )
        if shortest <= n_stems and self._wants_stem(problem, witnesses) and self.job.team.is_root:
            collector.add_stem(catalogue.n_rows)
        if rest.longest and self._target == "all":
            algorithm = solve(problem, algorithm)
        elif rest.longest:
            new_ids, n_barred = np.argsort(order), int(is_barred.sum())
            algorithm = Condenser(problem, self._target, new_ids, n_barred, most_to_sift, witnesses).mine(
                algorithm
            )
        elif algorithm == "auto":
            # The included items fill --max-length, so the first level, which all miners share, was enough.
            algorithm = "dci"
        notes = [note._replace(length=note.length + n_stems) for note in problem.notes]
        return Answer(collector, algorithm, notes, problem)

    def _wants_stem(self, problem: Problem, witnesses: Witnesses) -> bool:
        """Whether the included items alone are an itemset of the target."""
        n_rows, highest = len(self.baskets), problem.counts.max(initial=0)
        is_spoiled = {
            "closed": highest == n_rows,
            "maximal": highest > 0,
            "generators": n_rows in witnesses.sizes,
        }
        return n_rows >= problem.question.min_count and not is_spoiled.get(self._target)
