"""What a counter is, and how one is run over a rank's blocks."""

from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.candidates import NO_NODE, Candidates


class Counter(Protocol):
    """Holds some of a rank's rows in a form of its own."""

    @property
    def n_rows(self) -> int: ...

    def count(self, candidates: Candidates) -> Array:
        """Each candidate's 64-bit weight in these rows. Not collective."""


class RowSource(Protocol):
    """A rank's rows, which can be gone through again and again."""

    n_items: int

    @property
    def blocks(self) -> Iterable[Rows]: ...


def n_counted(candidates: Candidates) -> int:
    return int(candidates.targets.max(initial=-1)) + 1


def nodes_of_first_items(candidates: Candidates, n_items: int) -> Array:
    nodes, top = np.full(n_items, NO_NODE, np.int32), np.flatnonzero(candidates.tree.depths == 0)
    nodes[candidates.tree.items[top]] = top
    return nodes


def accumulate[Block](
    job: Job, blocks: Iterable[Block], add: Callable[[Block, Array], None], length: int
) -> Array:
    """Let `add` add each block's weights to an array of its thread's, and sum the threads' arrays."""
    total, *others = job.fold(
        lambda: np.zeros(length, np.int64), lambda weights, block: add(block, weights), blocks
    )
    for weights in others:
        total += weights
    return total
