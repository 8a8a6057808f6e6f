"""Branches: with the class vectors pooled, parts of a level are extended depth-first, each by one thread.

The unions of siblings need nothing from the rest of their level. So no candidate is made twice, no count travels,
and each branch narrows the vectors to its own few partners.
"""

import time
from collections.abc import Iterable
from contextlib import ExitStack

import numpy as np

from parallel_mining.cluster.queue import work_through
from parallel_mining.cluster.team import Team
from parallel_mining.counting.class_vectors import ClassCounter, partners_in
from parallel_mining.counting.levels import SEGMENT_NODES, Level
from parallel_mining.kernels.arrays import Rows, Tree
from parallel_mining.kernels.segments import Segment
from parallel_mining.miners.checkpoint import Stage
from parallel_mining.miners.dci_plan import BITS_SHARE
from parallel_mining.miners.problem import Problem
from parallel_mining.miners.stints import require_budget

# Enough to hide Python, and few enough that a thread soon hears of an idle one.
JOINS_OF_BRANCH, LEAST_JOINS = 1 << 15, 1 << 11
BRANCHES_PER_WORKER = 2


def branch_out(problem: Problem, counter: ClassCounter, frequent: Level) -> None:
    """Find all that grows from a level. The counter is used up."""
    kept = partners_in(frequent.tree, len(problem.counts), frequent.length)
    # Each rank has narrowed when it saw fit, but a pool has one list of partners.
    if not all(map(np.array_equal, kept, counter.partners, strict=True)):
        with problem.job.journal.phase("intersecting"):
            counter.narrow(kept, frequent.length)
    n_wanted = BRANCHES_PER_WORKER * problem.job.team.total(problem.job.threads)
    _grow(problem, counter, frequent.branches(min(frequent.n_joins // n_wanted + 1, JOINS_OF_BRANCH)))


def resume_branches(problem: Problem, blocks: Iterable[Rows]) -> None:
    job, checkpoint = problem.job, problem.checkpoint
    columns = (np.split(checkpoint.array(name), checkpoint.facts["ends"][:-1]) for name in Tree._fields)
    branches = list(map(Tree, *columns, strict=True))
    partners = Rows(checkpoint.array("partner_offsets"), checkpoint.array("partners"))
    with job.journal.phase("intersecting"):
        counter = ClassCounter(job, blocks, partners, int(job.memory * BITS_SHARE))
        counter.narrow(partners, min(branch.height for branch in branches))
    require_budget(job, job.team.total(counter.n_bytes) / BITS_SHARE / job.n_sharing)
    _grow(problem, counter, branches)


def _grow(problem: Problem, counter: ClassCounter, branches: Iterable[Tree]) -> None:
    job, checkpoint, n_found_before = problem.job, problem.checkpoint, 0

    def watch(n_found: list[int]) -> None:
        problem.collector.check_limit(n_itemsets := n_found_before + sum(n_found))
        job.journal.show(f"searching: {n_itemsets:,} itemsets")

    with ExitStack() as sharing:
        with job.journal.phase("sharing"):
            pooled = sharing.enter_context(counter.pooled())
        with job.journal.phase("searching"):
            while True:
                n_found_before = job.team.total(problem.collector.n_itemsets)
                end = time.perf_counter() + checkpoint.seconds_of_stint()
                growers = [_Grower(problem, pooled, end) for _ in range(job.threads)]
                work_through(job.team, branches, growers, watch)
                own_left = [branch for grower in growers for branch in grower.finish()]
                if not (branches := [branch for left in job.team.gather(own_left) for branch in left]):
                    return
                _offer(problem, pooled.partners, branches)


def _offer(problem: Problem, partners: Rows, branches: list[Tree]) -> None:
    arrays = Tree.joined(branches)._asdict() | {
        "partner_offsets": partners.offsets,
        "partners": partners.items,
    }
    ends = np.cumsum([len(branch.depths) for branch in branches]).tolist()
    problem.checkpoint.offer(Stage.BRANCHES, arrays, ends=ends)


class _Grower:
    """A worker of the queue. From the `end` of its stint on, it sets all branches aside."""

    def __init__(self, problem: Problem, pooled: ClassCounter, end: float) -> None:
        self._problem, self._pooled, self._end = problem, pooled, end
        self._stack: list[tuple[Tree, ClassCounter]] = []
        self._left: list[Tree] = []
        self._found: list[Segment] = []
        self._n_nodes = self._n_itemsets = 0
        self._is_over = False

    def start(self, branch: Tree) -> None:
        self._stack.append((branch, self._pooled))

    def advance(self) -> bool:
        if not self._is_over:
            self._extend(*self._stack.pop())
            self._is_over = time.perf_counter() >= self._end or self._problem.checkpoint.is_warned()
        while self._is_over and self._stack:
            self._left.append(self._stack.pop()[0])
        return not self._stack

    def split(self) -> Tree | None:
        if len(self._stack) == 1:
            ((branch, counter),) = self._stack
            level = Level.of_branch(branch)
            self._stack = [
                (half, counter) for half in level.branches(max(level.n_joins // 2 + 1, LEAST_JOINS))
            ]
        return self._stack.pop(0)[0] if len(self._stack) > 1 else None

    def status(self) -> int:
        return self._n_itemsets

    def finish(self) -> list[Tree]:
        """Hand over what has been found. Returns the branches that were set aside."""
        self._flush()
        return self._left

    def _extend(self, branch: Tree, wider: ClassCounter) -> None:
        min_count, shortest, longest = self._problem.question
        level, counter = Level.of_branch(branch), wider.fork()
        counter.narrow_if_worthwhile(level, level.n_joins)
        for candidates in level.extensions(2 * JOINS_OF_BRANCH, checked=False):
            longer = Level.reaching(min_count, candidates, counter.count(candidates))
            if longer.length >= shortest:
                self._keep(longer)
            if longer.length < longest:
                self._stack += [(part, counter) for part in longer.branches(JOINS_OF_BRANCH)]

    def _keep(self, level: Level) -> None:
        self._found += level.segments(Team())
        self._n_nodes += len(level.tree.depths)
        if self._n_nodes >= SEGMENT_NODES:
            self._flush()

    def _flush(self) -> None:
        if self._n_nodes:
            trees, counts, lengths, _ = zip(*self._found, strict=True)
            joined = Segment(Tree.joined(trees), np.concatenate(counts), min(lengths), max(lengths))
            self._n_itemsets += self._problem.collector.add(joined)
        self._found, self._n_nodes = [], 0
