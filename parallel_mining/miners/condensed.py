"""Closed, maximal and generator itemsets: from the search, or sifted out of any miner's full result."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from parallel_mining.cluster.team import Team
from parallel_mining.data.selection import holders_in
from parallel_mining.errors import LimitError
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.frames import CLOSED, GENERATORS, MAXIMAL
from parallel_mining.kernels.pruning import DROPPED
from parallel_mining.kernels.search import search
from parallel_mining.kernels.search_closed import search_closed
from parallel_mining.kernels.search_maximal import search_maximal
from parallel_mining.kernels.segments import ANY_LENGTH
from parallel_mining.miners.algorithms import solve
from parallel_mining.miners.dci_plan import CACHED_CELLS, itemsets_if_independent
from parallel_mining.miners.levelwise import LevelTooLargeError
from parallel_mining.miners.problem import LevelNote, Problem, Question
from parallel_mining.miners.search import Bulk, fits_search, search_classes
from parallel_mining.miners.searcher import Aim
from parallel_mining.miners.sieve import Sieve
from parallel_mining.miners.witnesses import Witnesses
from parallel_mining.patterns.result import Collector

# Finding and sifting an itemset takes about as long as the search spends on a few entries.
ENTRIES_PER_SIFTED_ITEMSET = 8
AIMS = {
    "closed": Aim(search_closed, CLOSED),
    "maximal": Aim(search_maximal, MAXIMAL),
    "generators": Aim(search, GENERATORS),
}


class TooManyToSiftError(LimitError):
    """The itemsets that a condensed form would be picked from have passed their cap."""


class _Unsifted(Collector):
    def check_limit(self, n_itemsets: int) -> None:
        if self._most_itemsets is not None and n_itemsets > self._most_itemsets:
            raise TooManyToSiftError(
                f"this --target would be picked out of more than {self._most_itemsets:,} itemsets; raise the "
                "threshold, set --max-length, or let --algorithm auto search for it, with enough --memory"
            )


@dataclass
class Condenser:
    """The problem's collector knows item `i` as `new_ids[i]`.

    The first `n_barred` of those are in no itemset that is reported, though they can still spoil one.
    """

    problem: Problem
    target: str
    new_ids: Array
    n_barred: int
    most_to_sift: int
    witnesses: Witnesses

    def mine(self, algorithm: str) -> str:
        """Returns the algorithm that ran. Collective."""
        problem = self.problem
        is_searched = problem.checkpoint.pinned("is_searched", lambda: self._can_search(algorithm))
        if is_searched and (most_itemsets := self._most_worth_sifting()):
            with suppress(TooManyToSiftError, LevelTooLargeError), problem.job.team.together():
                return self._sifted(lambda wider: solve(wider, algorithm), most_itemsets)
            problem.notes.clear()
        if not is_searched:
            return self._sifted(lambda wider: solve(wider, algorithm), self.most_to_sift)
        if algorithm == "auto":
            problem.details["choice"] = (
                "Chose dci: the baskets fit in memory, and its search finds this target"
            )
        return (
            self._sifted(self._search, self.most_to_sift)
            if self.target == "generators"
            else self._search(problem)
        )

    def _most_worth_sifting(self) -> int:
        """Large, sparse data often has so few itemsets that sifting them all beats starting the search."""
        problem, n_entries = self.problem, int(self.problem.counts.sum())
        # A trial that is given up must leave nothing in a checkpoint.
        if n_entries <= CACHED_CELLS or problem.settings.plan or problem.checkpoint.saves:
            return 0
        most = min(n_entries // ENTRIES_PER_SIFTED_ITEMSET, self.most_to_sift)
        n_expected = itemsets_if_independent(
            problem.counts, len(problem.transactions), problem.question.min_count
        )
        return most if n_expected < most else 0

    def _sifted(self, mine: Callable[[Problem], str], most_itemsets: int) -> str:
        problem, (min_count, shortest, longest) = self.problem, self.problem.question
        if self.target == "generators":
            shortest = max(shortest - 1, 1)
        else:
            longest = min(longest + 1, ANY_LENGTH)
        unsifted = _Unsifted(problem.job, problem.collector.labels, most_itemsets)
        algorithm = mine(
            replace(problem, question=Question(min_count, shortest, longest), collector=unsifted)
        )
        self._sift(Sieve(unsifted.finish(len(problem.transactions), {}), self.new_ids))
        return algorithm

    def _can_search(self, algorithm: str) -> bool:
        problem, job = self.problem, self.problem.job
        return (
            algorithm in ("auto", "dci")
            and problem.settings.plan != "rows"
            and not problem.settings.switch_level
            and fits_search(job, problem.counts, Bulk(len(problem.transactions), int(problem.counts.sum())))
        )

    def _search(self, problem: Problem) -> str:
        job, catalogue = problem.job, problem.transactions.catalogue
        problem.notes += [
            LevelNote(1, "catalogue", catalogue.n_items, len(problem.counts), catalogue.n_rows),
            LevelNote(1, "search", None, None, catalogue.n_rows),
        ]
        if len(problem.counts) > self.n_barred:
            new_ids = np.append(self.new_ids, DROPPED).astype(np.int32)[problem.new_ids]
            blocks = job.map(
                partial(holders_in, required=(), new_ids=new_ids), problem.transactions.read(job)
            )
            counts, aim = (
                problem.counts[np.argsort(self.new_ids)],
                AIMS[self.target]._replace(n_barred=self.n_barred),
            )
            problem.checkpoint.run(
                problem, lambda: search_classes(problem, blocks, counts, problem.question, aim)
            )
        return "dci"

    def _sift(self, sieve: Sieve) -> None:
        job, (_, shortest, longest) = self.problem.job, self.problem.question
        with job.journal.phase("sifting"):
            for length in [length for length in sieve.totals if shortest <= length <= longest]:
                job.journal.show(f"sifting itemsets of {length} items")
                for level in sieve.sift(self.target, length):
                    level = self.witnesses.vet(level.take(level.itemsets[:, 0] >= self.n_barred).in_order())
                    for segment in level.segments(Team()):
                        self.problem.collector.add(segment)
