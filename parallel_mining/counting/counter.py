"""What a counter is, and how one is run over a rank's blocks."""

import threading
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.candidates import Candidates

Block = TypeVar("Block")


class Counter(Protocol):
    """Holds some of a rank's rows in a form of its own."""

    method: str

    @property
    def n_rows(self) -> int: ...

    def count(self, candidates: Candidates) -> Array:
        """Each candidate's 64-bit weight in these rows. Not collective."""


def n_counted(candidates: Candidates) -> int:
    return int(candidates.targets.max(initial=-1)) + 1


def height_of(candidates: Candidates) -> int:
    return int(candidates.tree.depths.max(initial=-1)) + 1


def accumulate(
    job: Job, blocks: Iterable[Block], add: Callable[[Block, Array], None], length: int, dtype: Any = np.int64
) -> Array:
    """Let `add` add each block's weights to an array of its thread's, and sum the threads' arrays."""
    by_thread: dict[int, Array] = {}

    def add_to_own(block: Block) -> None:
        if threading.get_ident() not in by_thread:
            by_thread[threading.get_ident()] = np.zeros(length, dtype)
        add(block, by_thread[threading.get_ident()])

    for _ in job.map(add_to_own, blocks):
        pass
    total, *others = by_thread.values() or [np.zeros(length, dtype)]
    for weights in others:
        total += weights
    return total
