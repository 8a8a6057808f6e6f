"""ARMOR's two passes, whatever the rows are and however they are weighed.

A candidate's `counts` are exact from its `first` round on, and `missed` bounds its weight before that. Their sum
never falls below the true weight so far, so no threshold but the last can lose an itemset: the others only decide
the cost. All decisions rest on all-reduced integers, so the ranks agree without exchanging itemsets.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.team import Team
from parallel_mining.counting.counter import Counter
from parallel_mining.counting.levels import Level, leaves_of
from parallel_mining.counting.pairs import NO_PAIRS, Band
from parallel_mining.counting.tracked import JointTree, Tracked
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.kernels.tracking import ABSENT

# An itemset is extended while it is this many standard errors short of the threshold, but no more than this part
# of it. What enters early needs little of the second pass; what enters in vain is counted in vain.
STANDARD_ERRORS = 4
MOST_SLACK = 0.005
# Revisions thin out, as the candidates settle: the rounds read grow this many times from one to the next.
GROWTH = 4
MOST_ROUNDS_UNREVISED = 32
JOIN_BATCH = 1 << 16


class Weigher(Protocol):
    """The rounds of some data. Every rank makes the same calls, and gets the weights of its own rows."""

    n_rounds: int
    n_rows: int
    # The weight that a row gives an itemset which it holds in full.
    row_weight: int

    def weigh(self, rounds: range, band: Band, candidates: Candidates) -> tuple[int, Array, Array]:
        """The number of rows in these rounds, the band's weights in them, and the candidates'."""

    def hold(self, number: int, band: Band) -> tuple[int, Array, Callable[[Candidates], Counter]]:
        """As `weigh`, for a round that is kept: given its candidate triples, it makes a counter for all lengths."""


@dataclass(eq=False)
class State:
    """All that one step hands to the next. It is the same on every rank, whatever their number."""

    pair_counts: Array
    # From the triples on.
    levels: list[Tracked] = field(default_factory=list)
    most_tracked: list[int] = field(default_factory=list)
    n_rounds_read: int = 0
    n_rows_read: int = 0
    n_rounds_read_again: int = 0
    # The length from which the latest revision left candidates out for want of memory, or 0.
    capped_length: int = 0


@dataclass(frozen=True, eq=False)
class TwoPass:
    """Finds the itemsets of 2 to `longest` items that weigh `threshold`, and `with_border` their negative border.

    `band` is the whole triangle. The longer candidates take at most `allowance` bytes.
    """

    job: Job
    weigher: Weigher
    band: Band
    threshold: int
    longest: int
    allowance: int
    with_border: bool = False
    # How many of some rounds to read in one step: a run with checkpoints takes short ones.
    stint_of: Callable[[range], range] = lambda rounds: rounds

    def steps(self, state: State) -> Iterator[State]:
        """Advance the state to its end, yielding it wherever a run could resume.

        At the end `levels` holds exact counts. If `capped_length` is set, it stops short of that length.
        """
        n_rounds, joint = self.weigher.n_rounds, None
        while (done := state.n_rounds_read) < n_rounds:
            self.job.journal.show("first pass", done / n_rounds)
            revised = min(_next_revision(done), n_rounds - 1)
            with self.job.journal.phase("first pass"):
                if revised > done:
                    # One tree serves all the stints between two revisions.
                    joint = joint or JointTree.of(state.levels)
                    self._count(state, self.stint_of(range(done, revised)), joint)
                if state.n_rounds_read == revised:
                    joint = None
                    self._revise(state, revised)
            yield state
        while True:
            with self.job.journal.phase("second pass"):
                self._tighten(state)
                if not any(level.missed.any() for level in state.levels):
                    return
                self._count_again(state)
            yield state

    def _count(self, state: State, rounds: range, joint: JointTree) -> None:
        n_rows, pair_weights, weights = self._weigh(rounds, self.band, joint)
        state.pair_counts += self.job.team.sum(pair_weights)
        for level, level_weights in zip(state.levels, weights, strict=True):
            level.counts[:] += level_weights
        state.n_rounds_read, state.n_rows_read = rounds.stop, state.n_rows_read + self.job.team.total(n_rows)

    def _revise(self, state: State, number: int) -> None:
        """Count a round length by length, on candidates that follow from the shorter ones' new counts."""
        team, is_last = self.job.team, number == self.weigher.n_rounds - 1
        n_rows, weights, make_counter = self.weigher.hold(number, self.band)
        state.pair_counts += team.sum(weights)
        state.n_rounds_read, state.n_rows_read = number + 1, state.n_rows_read + team.total(n_rows)
        threshold = self.threshold if is_last else self._threshold_after(state.n_rows_read)
        older, state.levels, state.capped_length = state.levels, [], 0
        is_active = state.pair_counts >= threshold
        room = self.allowance - int(np.count_nonzero(is_active)) * bytes_of_candidate(2, 0)
        if room < 0:
            state.capped_length = 2
            return
        # The active itemsets, with their bounds as they stood before this round.
        cells = np.flatnonzero(is_active)
        active = Level(
            self.band.pairs_at(cells), (state.pair_counts[cells] - weights[cells]).astype(np.int64)
        )
        del is_active, weights
        counter, threads = None, max(team.gather(self.job.threads))
        room -= sum(len(old.counts) * bytes_of_candidate(old.length, threads) for old in older)
        while len(active) > active.length and (length := active.length + 1) <= self.longest:
            old = older.pop(0) if older else Tracked.unseen(length, number)
            size = bytes_of_candidate(length, threads)
            most = len(old.counts) + room // size
            level = None if state.capped_length else _extended(team, active, old, number, most)
            if level is None:
                state.capped_length = state.capped_length or length
                if is_last:
                    return
                level = old.where(_least_of_subsets(team, active, old, np.arange(len(old.counts))) != ABSENT)
            if not len(level.counts):
                return
            room -= (len(level.counts) - len(old.counts)) * size
            candidates = level.candidates()
            counter = counter or make_counter(candidates)
            earlier_bounds = level.bounds
            level.counts[:] += team.sum(counter.count(candidates))
            active = level.level_where(level.bounds >= threshold, earlier_bounds)
            state.levels.append(level)
            state.most_tracked += [0] * (len(state.levels) - len(state.most_tracked))
            state.most_tracked[length - 3] = max(state.most_tracked[length - 3], len(level.counts))

    def _threshold_after(self, n_rows: int) -> int:
        part = n_rows / self.weigher.n_rows
        expected = self.threshold * part
        error = math.sqrt(expected * self.weigher.row_weight * max(1 - part, 0))
        return max(math.ceil(expected - min(STANDARD_ERRORS * error, MOST_SLACK * expected)), 1)

    def _tighten(self, state: State) -> None:
        """Bound each candidate by its subsets, and drop those that are known to be unwanted."""
        if not state.levels:
            return
        possible = self.band.reaching(self.threshold, state.pair_counts)
        for index, level in enumerate(state.levels):
            if not self.with_border:
                level = level.where(level.bounds >= self.threshold)
            unsure = np.flatnonzero((level.missed > 0) | (level.counts < self.threshold))
            least = _least_of_subsets(self.job.team, possible, level, unsure)
            level.missed[unsure] = np.minimum(level.missed[unsure], least - level.counts[unsure])
            is_wanted = np.ones(len(level.counts), bool)
            is_wanted[unsure] = least != ABSENT
            frequent = level.where(level.bounds >= self.threshold)
            state.levels[index] = level.where(is_wanted) if self.with_border else frequent
            possible = Level(frequent.tree, frequent.bounds, frequent.length)

    def _count_again(self, state: State) -> None:
        """Read on to the next round at which an unfinished candidate entered."""
        unfinished = [np.flatnonzero(level.missed > 0) for level in state.levels]
        pairs = list(zip(state.levels, unfinished, strict=True))
        stop = int(np.concatenate([level.first[rows] for level, rows in pairs]).min())
        self.job.journal.show("second pass", state.n_rounds_read_again / self.weigher.n_rounds)
        rounds = self.stint_of(range(state.n_rounds_read_again, stop))
        stop = rounds.stop
        joint = JointTree.of([level.where(level.missed > 0) for level in state.levels])
        _, _, weights = self._weigh(rounds, NO_PAIRS, joint)
        for (level, rows), level_weights in zip(pairs, weights, strict=True):
            level.counts[rows] += level_weights
            level.missed[rows] = np.where(level.first[rows] == stop, 0, level.missed[rows] - level_weights)
        state.n_rounds_read_again = stop

    def _weigh(self, rounds: range, band: Band, joint: JointTree) -> tuple[int, Array, list[Array]]:
        """This rank's rows and pair weights, and all ranks' weights for each length."""
        n_rows, pair_weights, weights = self.weigher.weigh(rounds, band, joint.candidates)
        return n_rows, pair_weights, joint.split(self.job.team.sum(weights))


def _next_revision(n_read: int) -> int:
    """The first revised round from this one on. It must not depend on where a stint has ended."""
    revised = 0
    while revised < n_read:
        revised = min(GROWTH * (revised + 1) - 1, revised + 1 + MOST_ROUNDS_UNREVISED)
    return revised


def bytes_of_candidate(length: int, threads: int) -> int:
    """Its nodes and numbers, their copies while they are revised, its row for look-ups, and a weight a thread."""
    return 12 * length + 80 + 8 * threads


def _extended(team: Team, active: Level, old: Tracked, number: int, most: int) -> Tracked | None:
    """The unions of active siblings, with what is known of them; or None if there are too many. Collective.

    A new one needs all its subsets active. Testing an old one again costs more than counting it.
    """
    parts, n_itemsets = [], 0
    # Triples are tested all the same, as most unions of pairs lack their third subset.
    are_tested = active.length == 2
    # Each batch walks the old tree, so it is no smaller than that.
    for batch, _ in active.unions(max(JOIN_BATCH, 2 * len(old.counts)), checked=are_tested):
        part = Tracked.unseen(old.length, number, batch)
        part.inherit(old)
        # In the first round nothing has been missed, so tested unions need no second look.
        if number or not are_tested:
            new = np.flatnonzero(part.first == number)
            part.missed[new] = _least_of_subsets(team, active, part, new)
        parts.append(part.where(part.missed != ABSENT))
        if (n_itemsets := n_itemsets + len(parts[-1].counts)) > most:
            return None
    return Tracked.joined(parts or [Tracked.unseen(old.length, number)])


def _least_of_subsets(team: Team, level: Level, longer: Tracked, leaves: Array) -> Array:
    """As the level's own method for some longer candidates, with the look-ups shared among the ranks. Collective."""
    share, least = team.share_of(len(leaves)), np.zeros(len(leaves), np.int64)
    itemsets = leaves_of(longer.tree, longer.length, leaves[share.start : share.stop])
    least[share.start : share.stop] = level.least_of_subsets(itemsets) - ABSENT
    return team.sum(least) + ABSENT
