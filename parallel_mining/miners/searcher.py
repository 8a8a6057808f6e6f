"""One thread's depth-first search, as a worker of the dynamic queue."""

import copy
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.resources import format_size
from parallel_mining.errors import LimitError
from parallel_mining.kernels.arrays import Array, Tree, aligned_words
from parallel_mining.kernels.frames import ALL, FRAME, Goal, Workspace
from parallel_mining.kernels.projecting import SharedRows
from parallel_mining.kernels.search import (
    ARENA_FULL,
    FINISHED,
    PLACE,
    SEGMENT_FULL,
    SPARE_NODES,
    Stack,
    open_root,
    search,
)
from parallel_mining.kernels.segments import Segment
from parallel_mining.miners.problem import Question
from parallel_mining.patterns.result import Collector

# A few milliseconds, after which the thread can be asked to split its task or to stop.
EFFORT_OF_TURN = 1 << 24
ARENAS_SHARE = 1 / 4
FIRST_ARENA_WORDS = 1 << 16
# Positions in the arena are kept as 32-bit numbers of half words.
MOST_ARENA_WORDS = 1 << 30
# From this size on, NumPy asks for huge pages.
FIRST_SEGMENT_NODES = 1 << 18
# So few are copied out, which gives the pages back.
FEW_NODES = 1 << 14
NODE_BYTES = 16
# For the progress display: the part of a task that is taken to lie in a level's unvisited extensions.
GIVEN_UP_SHARE = 0.9


class SearchTooLargeError(LimitError):
    """A thread's frames have outgrown its share of the budget."""


class Task(NamedTuple):
    """The extensions from `start` to `stop` of the frame reached by taking the positions in `route`.

    `share` is its estimated part of the whole search, for the progress display.
    """

    route: tuple[int, ...]
    start: int
    stop: int
    share: float


class Allowance(NamedTuple):
    """A thread's memory, and how many threads of a rank may have that much."""

    arena_bytes: int
    segment_bytes: int
    n_threads: int


class Aim(NamedTuple):
    """A kernel and its target. The first `n_barred` items are only guards, and are in no itemset."""

    search: Callable[..., int] = search
    target: int = ALL
    n_barred: int = 0


ALL_ITEMSETS = Aim()


class Searcher:
    other_way = "--plan rows"

    def __init__(
        self,
        shared: SharedRows,
        counts: Array,
        question: Question,
        collector: Collector,
        allowance: Allowance,
        aim: Aim = ALL_ITEMSETS,
    ) -> None:
        self.shared, self._counts, self._question = shared, counts, question
        self._collector, self._allowance, self._aim = collector, allowance, aim
        self._space = Workspace(
            np.empty(0, np.int64),
            np.empty(0, np.int32),
            np.zeros(len(counts), np.int64),
            *np.zeros((2, len(counts) + 2), np.int32),
        )
        self._stack = Stack(np.zeros(len(counts) + 2, FRAME), np.zeros(1, PLACE))
        self._frames, self._place = self._stack.frames, self._stack.place[0]
        self._found = self._new_segment(0)
        self._share_done = self._share = 0.0
        self._n_itemsets = 0

    def start(self, task: Task) -> None:
        if not len(self._space.arena):
            while (needed := self._open_root()) > len(self._space.arena):
                self._grow_arena(needed)
        self._place["level"], self._share = 0, task.share
        for level, position in enumerate(task.route):
            self._frames[level]["next"], self._frames[level]["stop"] = position, position + 1
            while self._place["level"] == level:
                first_node = self._place["n_nodes"]
                if self._search(effort=1) != SEGMENT_FULL:
                    # Whoever gave this task up has reported the route's own itemsets.
                    self._found.counts[first_node : self._place["n_nodes"]] = 0
        frame = self._frames[len(task.route)]
        frame["next"], frame["stop"] = task.start, task.stop

    def advance(self) -> bool:
        is_finished = self._search(EFFORT_OF_TURN) == FINISHED
        if is_finished:
            self._share_done, self._share = self._share_done + self._share, 0.0
        return is_finished

    def split(self) -> Task | None:
        """Give up the later half of the unvisited extensions nearest the root."""
        frames = self._frames[: self._place["level"] + 1]
        for level, frame in enumerate(frames):
            start, stop = int(frame["next"]), int(frame["stop"])
            # The last two extensions have next to nothing below them.
            if (n_left := min(stop, frame["n_extensions"] - 2) - start) > (level == len(frames) - 1):
                frame["stop"] = middle = start + int(n_left) // 2
                self._share /= 2
                return Task(self._route_to(level), middle, stop, self._share)
        return None

    def give_up(self, n_levels: float) -> list[Task]:
        """Give up all unvisited extensions of this many levels, from the root down."""
        tasks = []
        for level, frame in enumerate(self._frames[: min(self._place["level"] + 1, n_levels)]):
            if (start := int(frame["next"])) < (stop := int(frame["stop"])):
                share, self._share = self._share * GIVEN_UP_SHARE, self._share * (1 - GIVEN_UP_SHARE)
                tasks.append(Task(self._route_to(level), start, stop, share))
                frame["stop"] = start
        return tasks

    def status(self) -> tuple[float, int]:
        """The share of the search that this thread has finished, and the itemsets that it has handed over."""
        return self._share_done, self._n_itemsets

    def flush(self, is_between_tasks: bool = False) -> None:
        """Hand over what has been found so far. Between tasks the segment then starts anew."""
        segment = self._found.between(0, self._place["n_nodes"])
        is_copied = is_between_tasks or len(segment.counts) < FEW_NODES
        self._n_itemsets += self._collector.add(copy.deepcopy(segment) if is_copied else segment)
        if is_between_tasks:
            self._place["n_nodes"] = 0

    def _route_to(self, level: int) -> tuple[int, ...]:
        return tuple((self._frames["next"][:level] - 1).tolist())

    def _open_root(self) -> int:
        return open_root(self._space, self.shared, self._counts, self._aim.n_barred, self._frames)

    def _visit(self, effort: int) -> int:
        goal = Goal(self._aim.target, self._question.min_count)
        return self._aim.search(self._space, self.shared, self._stack, self._found, goal, effort)

    def _search(self, effort: int) -> int:
        outcome = self._visit(effort)
        if outcome == ARENA_FULL:
            self._grow_arena(int(self._place["arena_needed"]))
        elif outcome == SEGMENT_FULL:
            self.flush()
            self._found = self._new_segment(len(self._found.counts))
        return outcome

    def _new_segment(self, previous_nodes: int) -> Segment:
        """Segments grow, so that a small result takes little and a large one has few."""
        n_nodes = min(
            max(8 * previous_nodes, FIRST_SEGMENT_NODES), self._allowance.segment_bytes // NODE_BYTES
        )
        n_nodes = max(n_nodes, 2 * len(self._counts) + SPARE_NODES)
        counts, tree = np.split(np.empty(2 * n_nodes, np.int64), 2)
        depths, items = np.split(tree.view(np.int32), 2)
        n_stems = self._place["n_nodes"] = self._frames[self._place["level"]]["depth"]
        depths[:n_stems], items[:n_stems], counts[:n_stems] = (
            np.arange(n_stems),
            self._space.path[:n_stems],
            0,
        )
        if self._aim.target != ALL:
            np.maximum(items[:n_stems], ~items[:n_stems], out=items[:n_stems])
        return Segment(Tree(depths, items), counts, self._question.shortest, self._question.longest)

    def _grow_arena(self, n_words: int) -> None:
        most_words = min(self._allowance.arena_bytes // 8, MOST_ARENA_WORDS)
        if n_words > most_words:
            enough = format_size(2 * 8 * n_words * self._allowance.n_threads / ARENAS_SHARE)
            raise SearchTooLargeError(
                f"the search needs more memory; try --memory {enough}, fewer --threads, or {self.other_way}"
            )
        arena = aligned_words(min(max(4 * n_words, FIRST_ARENA_WORDS), most_words))
        in_use = self._frames[self._place["level"]]["end"] if len(self._space.arena) else 0
        arena[: min(in_use, len(self._space.arena))] = self._space.arena[:in_use]
        self._space = self._space._replace(arena=arena, cells=arena.view(np.int32))
