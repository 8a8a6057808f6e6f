"""ARMOR on baskets: two passes over data of any size, in memory that follows the result."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.cluster.spool import Spool
from parallel_mining.counting.candidates import candidates_of, rows_of
from parallel_mining.counting.counter import Counter
from parallel_mining.counting.direct import pruned
from parallel_mining.counting.levels import Level, leaves_of
from parallel_mining.counting.pairs import NO_PAIRS, Band, n_pairs_of
from parallel_mining.counting.tallies import StartTally, Tallies, tally
from parallel_mining.counting.tracked import Tracked
from parallel_mining.data.rounds import Rounds
from parallel_mining.kernels.arrays import NO_ROWS, Array, Rows, Tree
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.kernels.pruning import DROPPED
from parallel_mining.kernels.tracking import Standings
from parallel_mining.miners.checkpoint import Checkpoint, Stage
from parallel_mining.miners.levelwise import LevelCounter, can_grow, report, report_items
from parallel_mining.miners.problem import Problem, Task
from parallel_mining.miners.search import Bulk
from parallel_mining.miners.two_pass import State, TwoPass, Weigher

log = logging.getLogger("parallel_mining")

# Parts of the memory budget, and what each takes besides from the allowance for the runtime.
ROUND_SHARE, ROUND_BYTES = 1 / 5, 24 * MEGABYTE
CANDIDATES_SHARE, CANDIDATES_BYTES = 1 / 3, 112 * MEGABYTE
# Past two passes each batch of candidates costs one, so batches are larger than usual.
FURTHER_BATCH_BYTES = 12 * MEGABYTE
# Larger rounds are no quicker, as new memory costs more than reading again, and progress is saved between rounds.
# A rank's part does not shrink without end, since every rank does all the revising of a round.
USUAL_ROUND_BYTES, LEAST_PART_OF_THREAD = 128 * MEGABYTE, 32 * MEGABYTE
# A round with fewer rows of a just frequent itemset says little. Larger rounds than fit use scratch space.
LEAST_COUNT_OF_ROUND = 40


def mine(problem: Problem) -> None:
    frequent = report_items(problem)
    if not can_grow(frequent, problem):
        return
    with problem.job.journal.phase("dealing"):
        weigher = BasketWeigher(problem)
    mine_rounds(problem, weigher, frequent, weigher.rounds.signature())


def mine_rounds(problem: Task, weigher: Weigher, frequent: Level, dealing: Sequence[int] = ()) -> None:
    """Find and report all that grows from a level. `dealing` tells a checkpoint which rows the rounds hold."""
    is_complete = False
    if frequent.length == 1 and (room := room_beside_pairs(problem, weigher.row_weight)) >= 0:
        frequent, is_complete = _in_two_passes(problem, weigher, frequent, room, dealing)
    if not is_complete and can_grow(frequent, problem):
        problem.details["further_passes"] = (
            f"The candidates of {frequent.length + 1} items did not fit in --memory, "
            "so from there on each length took passes of its own"
        )
        level_by_level(problem, weigher, frequent, "further passes")


def room_beside_pairs(problem: Task, row_weight: int = 1) -> int:
    """The bytes left for longer candidates by the triangle: its totals, a mask, and a copy a thread. Collective."""
    job = problem.job
    bytes_of_pair = 1 + _pair_type(row_weight).itemsize * (1 + max(job.team.gather(job.threads)))
    return (
        int(job.memory * CANDIDATES_SHARE)
        + CANDIDATES_BYTES
        - bytes_of_pair * n_pairs_of(len(problem.counts))
    )


def _pair_type(row_weight: int) -> np.dtype[Any]:
    return np.dtype(np.int32 if row_weight == 1 else np.int64)


def _in_two_passes(
    problem: Task, weigher: Weigher, frequent: Level, room: int, dealing: Sequence[int]
) -> tuple[Level, bool]:
    """Report the levels that two passes settle. Returns the last of them, and whether it ends the result."""
    (min_count, _, longest), band = problem.question, Band.whole(len(problem.counts))
    checkpoint = problem.checkpoint
    state = _saved_state(checkpoint, dealing) or State(np.zeros(len(band), _pair_type(weigher.row_weight)))
    passes = TwoPass(
        problem.job, weigher, band, min_count, longest, room, problem.border is not None, checkpoint.stint_of
    )
    for _ in passes.steps(state):
        _offer_state(checkpoint, dealing, state)
    problem.details |= {"rounds": weigher.n_rounds, "rounds_read_again": state.n_rounds_read_again}
    if state.capped_length == 2:
        return frequent, False
    with problem.job.journal.phase("reporting"):
        if problem.border:
            problem.border.add_pairs(band, state.pair_counts)
        frequent = band.reaching(min_count, state.pair_counts)
        report(problem, frequent, "two passes", len(band), weigher.n_rows, is_step=False)
        for level, n_candidates in zip(state.levels, state.most_tracked, strict=False):
            if problem.border:
                problem.border.add(leaves_of(level.tree, level.length), level.counts)
            frequent = level.level_where(level.counts >= min_count, level.counts)
            report(problem, frequent, "two passes", n_candidates, weigher.n_rows, is_step=False)
    return frequent, not state.capped_length


def _offer_state(checkpoint: Checkpoint, dealing: Sequence[int], state: State) -> None:
    numbers = dict(vars(state))
    arrays = {"pair_counts": numbers.pop("pair_counts")}
    for index, level in enumerate(numbers.pop("levels")):
        columns = level.tree._asdict() | level.standings._asdict()
        arrays |= {f"{name}_{index}": column for name, column in columns.items()}
    facts = {"dealing": dealing, "n_levels": len(state.levels), "numbers": numbers, "has_trees": True}
    checkpoint.offer(Stage.ROUNDS, arrays, **facts)


def _saved_state(checkpoint: Checkpoint, dealing: Sequence[int]) -> State | None:
    if checkpoint.stage is not Stage.ROUNDS:
        return None
    if checkpoint.facts["dealing"] != list(dealing):
        log.warning("ARMOR starts again: this run cannot deal the baskets to the checkpoint's rounds")
        return None
    levels = [_saved_level(checkpoint, index) for index in range(checkpoint.facts["n_levels"])]
    return State(checkpoint.array("pair_counts"), levels, **checkpoint.facts["numbers"])


def _saved_level(checkpoint: Checkpoint, index: int) -> Tracked:
    def saved(name: str) -> Array:
        return checkpoint.array(f"{name}_{index}")

    if checkpoint.facts.get("has_trees"):
        tree = Tree(*map(saved, Tree._fields))
    else:
        tree = candidates_of(rows_of(saved("itemsets"))).tree
    return Tracked(index + 3, tree, *map(saved, Standings._fields))


def level_by_level(problem: Task, weigher: Weigher, frequent: Level, method: str) -> None:
    counter = _AllRounds(weigher)
    levels = LevelCounter(problem.job, problem.question.min_count, problem.border, FURTHER_BATCH_BYTES)
    while can_grow(frequent, problem):
        with problem.job.journal.phase(method):
            if frequent.length == 1:
                frequent = levels.count_bands(len(problem.counts), counter.count_band)
            else:
                frequent = levels.count_next(counter, frequent)
            report(problem, frequent, method, levels.n_candidates, weigher.n_rows)


class _AllRounds:
    """A `Counter` that reads all rounds for each batch."""

    def __init__(self, weigher: Weigher) -> None:
        self._weigher, self._rounds, self.n_rows = weigher, range(weigher.n_rounds), weigher.n_rows

    def count(self, candidates: Candidates) -> Array:
        return self._weigher.weigh(self._rounds, NO_PAIRS, candidates)[2]

    def count_band(self, band: Band) -> Array:
        return self._weigher.weigh(self._rounds, band, candidates_of(NO_ROWS))[1]


def _bytes_of_rows(problem: Problem) -> int:
    """At most this much of the rows, without their infrequent items, falls to a rank."""
    bulk = Bulk.at_most(problem)
    return (4 * bulk.n_entries + 8 * bulk.n_rows) // problem.job.team.size


class BasketWeigher:
    """A `Weigher` on the Oracle's counter."""

    row_weight = 1

    def __init__(self, problem: Problem) -> None:
        self._problem, self._job, self.n_rows = problem, problem.job, len(problem.transactions)
        self._allowance = int(problem.job.memory * ROUND_SHARE) + ROUND_BYTES
        most_rounds = max(problem.question.min_count // LEAST_COUNT_OF_ROUND, 1)
        threads = min(self._job.team.gather(self._job.threads))
        usual_part = max(USUAL_ROUND_BYTES // self._job.team.size, LEAST_PART_OF_THREAD * threads)
        round_bytes = min(self._allowance, usual_part)
        n_rounds = min(_bytes_of_rows(problem) // round_bytes + 1, most_rounds)
        self.n_rounds = problem.checkpoint.pinned("n_rounds", lambda: n_rounds)
        self.rounds = Rounds(problem.transactions, problem.job, self.n_rounds)

    def weigh(self, rounds: range, band: Band, candidates: Candidates) -> tuple[int, Array, Array]:
        new_ids, tallies = self._problem.new_ids, self._tallies(len(rounds))
        if not len(band):
            # Without pairs to count, little of most rows matters.
            is_live = np.bincount(candidates.tree.items, minlength=len(self._problem.counts)) > 0
            new_ids = np.where(is_live[new_ids], new_ids, DROPPED)
        starts = [tallies.of_band(band), tallies.of_tree(candidates)]
        n_rows, (pair_counts, counts) = self._tally(
            rounds, starts, lambda rows: pruned(rows, new_ids, 2 if len(band) else 3)[0]
        )
        return n_rows, pair_counts, counts

    def hold(self, number: int, band: Band) -> tuple[int, Array, Callable[[Candidates], Counter]]:
        held: Spool[Rows] = Spool(self._allowance)

        def prune_and_hold(rows: Rows) -> Rows:
            rows, _ = pruned(rows, self._problem.new_ids, 2)
            held.append(rows)
            return rows

        tallies = self._tallies(1)
        n_rows, (pair_counts,) = self._tally(
            range(number, number + 1), [tallies.of_band(band)], prune_and_hold
        )
        return n_rows, pair_counts, lambda triples: tallies.counter_for(held, triples)

    def _tallies(self, n_rounds: int) -> Tallies:
        part = n_rounds / (self.n_rounds * self._job.team.size)
        return Tallies(self._job, self.n_rows * part, self._problem.counts * part)

    def _tally(
        self, rounds: range, starts: list[StartTally], prepare: Callable[[Rows], Rows]
    ) -> tuple[int, list[Array]]:
        n_rows, journal = 0, self._job.journal
        activity, rows_of_round = journal.activity, self.n_rows / (self.n_rounds * self._job.team.size)

        def blocks() -> Iterator[Rows]:
            nonlocal n_rows
            for block in self.rounds.read(rounds):
                n_rows += block.n_rows
                journal.show(activity, min((rounds.start + n_rows / rows_of_round) / self.n_rounds, 1))
                yield block

        weights = tally(self._job, blocks(), starts, prepare)
        return n_rows, weights
