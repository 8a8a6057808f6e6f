"""Apriori: join and prune a level into candidates, and count these in one scan of all the rows.

An itemset with the count of its prefix is a perfect extension. It is joined with no other, and its last item
becomes optional in all that the prefix begins.
"""

from copy import deepcopy
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from parallel_mining.counting.levels import SEGMENT_NODES, Level
from parallel_mining.counting.scans import ScanCounter
from parallel_mining.kernels.arrays import Array, Tree
from parallel_mining.kernels.perfect_extensions import hang_level
from parallel_mining.kernels.segments import ANY_LENGTH, Segment
from parallel_mining.miners.checkpoint import Stage
from parallel_mining.miners.levelwise import LevelCounter, report_items
from parallel_mining.miners.problem import LevelNote, Problem


class Front(NamedTuple):
    """The last level, which of its itemsets are to be joined, and its tree."""

    frequent: Level
    is_joined: Array
    segment: Segment


def mine(problem: Problem) -> None:
    job, front = problem.job, _first_front(problem)
    levels = LevelCounter(job, problem.question.min_count)
    scans = ScanCounter(job, problem.transactions, problem.new_ids, problem.counts)
    while (parents := front.frequent.take(front.is_joined)).n_joins:
        if (length := parents.length + 1) > problem.question.longest:
            return
        with job.journal.phase("counting"):
            candidates = parents.extensions(levels.batch_size(length), among=front.frequent)
            if length == 2:
                frequent = levels.count_pairs(scans, scans.tallies)
            else:
                frequent = levels.count(scans, candidates, length)
            front = _next_front(front.segment, parents, frequent)
            problem.notes.append(LevelNote(length, "scans", levels.n_candidates, None, scans.n_rows))
            _report(problem, front)


def _first_front(problem: Problem) -> Front:
    frequent = report_items(problem)
    if problem.checkpoint.stage is not Stage.LEVELS:
        return Front(
            frequent, np.ones(len(frequent), np.bool_), Segment(frequent.tree, frequent.counts, 1, 1)
        )
    is_joined, depths, items, counts = map(problem.checkpoint.array, ("is_joined", *Tree._fields, "of_nodes"))
    return Front(frequent, is_joined, Segment(Tree(depths, items), counts, 1, ANY_LENGTH))


def _next_front(above: Segment, parents: Level, frequent: Level) -> Front:
    most_nodes, counts = len(above.counts) + len(frequent), frequent.counts.copy()
    room = Segment(Tree(*np.empty((2, most_nodes), np.int32)), np.empty(most_nodes, np.int64), 1, ANY_LENGTH)
    path = np.empty(above.tree.height, np.int32)
    n_nodes = hang_level(above, parents.itemsets, frequent.itemsets, counts, path, room)
    return Front(frequent, counts > 0, room.between(0, n_nodes))


def _report(problem: Problem, front: Front) -> None:
    """Hand this rank's runs of first items to the result, and offer to save the front."""
    frequent, is_joined, segment = front
    team, (_, shortest, longest) = problem.job.team, problem.question
    firsts = np.flatnonzero(segment.tree.depths == 0)
    step = min(SEGMENT_NODES, len(segment.counts) // team.size + 1)
    cuts = [*firsts[np.diff(firsts // step, prepend=-1) > 0], len(segment.counts)]
    # The collector clears the counts of unwanted lengths, which the next level needs, so it gets copies.
    for start, stop in list(pairwise(cuts))[team.rank :: team.size]:
        problem.collector.add(
            deepcopy(segment.between(start, stop))._replace(shortest=shortest, longest=longest)
        )
    arrays = {"itemsets": frequent.itemsets, "counts": frequent.counts, "is_joined": is_joined}
    problem.checkpoint.offer(Stage.LEVELS, arrays | segment.tree._asdict() | {"of_nodes": segment.counts})
