"""FP-growth: every rank turns its rows into FP-trees, the trees are shared, and the queue hands out the items."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import numpy as np

from parallel_mining.cluster.resources import MEGABYTE, format_size
from parallel_mining.counting.direct import pruned
from parallel_mining.errors import LimitError
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.fp_growth import grow, open_tree
from parallel_mining.kernels.hashing import empty_slots
from parallel_mining.kernels.linked_trees import NODE_CELLS, index_tree, insert_rows
from parallel_mining.miners.checkpoint import Stage
from parallel_mining.miners.levelwise import can_grow, report_items
from parallel_mining.miners.problem import LevelNote, Problem
from parallel_mining.miners.search import (
    LEAST_SHARED_BYTES,
    MOST_CELLS,
    shared_parts,
    thread_allowance,
    visit_classes,
)
from parallel_mining.miners.searcher import Searcher
from parallel_mining.miners.stints import require_budget, saved_rows

# The trees are held twice while they are shared.
TREES_SHARE = 1 / 3
# A node's cells and its link.
NODE_BYTES = 4 * (NODE_CELLS + 1)
# The rows of one tree: what an entry takes while the tree is built, and the part of the budget for all threads.
BUILDING_BYTES = 32
BUILDING_SHARE = 1 / 4
MOST_BUILDING_BYTES = 256 * MEGABYTE


class Grower(Searcher):
    other_way = "--algorithm dci"

    def _open_root(self) -> int:
        return open_tree(self._space, self._counts, self._frames)

    def _visit(self, effort: int) -> int:
        return grow(self._space, self.shared, self._stack, self._found, self._question.min_count, effort)


def mine(problem: Problem) -> None:
    if not can_grow(report_items(problem), problem):
        return
    job, counts, collector = problem.job, problem.counts, problem.collector
    question = problem.question._replace(shortest=max(problem.question.shortest, 2))
    if problem.checkpoint.stage is Stage.SEARCH:
        if (n_bytes := problem.checkpoint.facts["n_bytes"]) > LEAST_SHARED_BYTES:
            require_budget(job, n_bytes / TREES_SHARE / max(job.n_sharing, 1e-9))
        forest = saved_rows(problem.checkpoint)
    else:
        with job.journal.phase("building"):
            trees, indexes, n_rows = _plant(problem)
        if problem.checkpoint.stage is not Stage.CLASSES:
            problem.notes.append(LevelNote(2, "conditional trees", None, None, n_rows))
        forest = shared_parts(job, trees, indexes, len(counts))
    if problem.notes[-1].rows:
        allowance = thread_allowance(job)
        with ExitStack() as sharing:
            with job.journal.phase("sharing"):
                shared = sharing.enter_context(forest)
            growers = [Grower(shared, counts, question, collector, allowance) for _ in range(job.threads)]
            visit_classes(problem, growers, counts)


def _plant(problem: Problem) -> tuple[list[Array], list[tuple[Array, Array]], int]:
    """This rank's trees with their header tables and node-links, and the number of rows in all ranks' trees."""
    job, team = problem.job, problem.job.team
    most_bytes = max(job.memory * TREES_SHARE, LEAST_SHARED_BYTES)

    def require_room(n_bytes: int, room: float) -> None:
        if n_bytes > min(room, MOST_CELLS // NODE_CELLS * NODE_BYTES):
            raise LimitError(
                f"the FP-tree does not fit in --memory {format_size(job.memory)}; raise that or the threshold, "
                "or use --algorithm dci, which keeps to any budget"
            )

    trees, indexes, n_rows, n_bytes = [], [], 0, 0
    for tree, index, more_rows in job.map(lambda blocks: _tree_of(blocks, problem), _groups(problem)):
        trees.append(tree)
        indexes.append(index)
        n_rows, n_bytes = n_rows + more_rows, n_bytes + tree.nbytes + sum(part.nbytes for part in index)
        require_room(n_bytes, most_bytes)
    require_room(team.total(n_bytes), max(job.node_memory * TREES_SHARE, LEAST_SHARED_BYTES))
    return trees, indexes, team.total(n_rows)


def _groups(problem: Problem) -> Iterator[list[Rows]]:
    """The rows of one tree after another: all of a thread's share, if there is room to build that at once."""
    job = problem.job
    n_bytes = min(job.memory * BUILDING_SHARE / job.threads, MOST_BUILDING_BYTES)
    size = min(
        n_bytes / BUILDING_BYTES, problem.transactions.catalogue.n_entries / job.team.size / job.threads
    )
    group, n_entries = [], 0
    for rows in problem.transactions.read(job):
        group.append(rows)
        if (n_entries := n_entries + len(rows.items)) >= size:
            yield group
            group, n_entries = [], 0
    if group:
        yield group


def _tree_of(blocks: Iterable[Rows], problem: Problem) -> tuple[Array, tuple[Array, Array], int]:
    paths = [pruned(rows, problem.new_ids, 2)[0] for rows in blocks]
    n_rows, n_cells = sum(rows.n_rows for rows in paths), 0
    tree = np.empty(NODE_CELLS * (1 + sum(len(rows.items) for rows in paths)), np.int32)
    branches = empty_slots(n_rows)
    for rows in paths:
        n_cells = insert_rows(rows, tree, n_cells, branches)
    tree.resize(n_cells, refcheck=False)
    index = np.empty(len(problem.counts) + 1, np.int64), np.empty(n_cells // NODE_CELLS - 1, np.int32)
    index_tree(tree, *index)
    return tree, index, n_rows
