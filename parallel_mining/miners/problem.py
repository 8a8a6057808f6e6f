"""What every itemset miner is handed, and where it leaves what it finds."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.pruning import DROPPED
from parallel_mining.kernels.segments import ANY_LENGTH
from parallel_mining.miners.border import Border
from parallel_mining.miners.checkpoint import Checkpoint
from parallel_mining.patterns.result import Collector


class Question(NamedTuple):
    """The itemsets of `shortest` to `longest` items that at least `min_count` rows hold."""

    min_count: int
    shortest: int = 1
    longest: int = ANY_LENGTH


class Settings(NamedTuple):
    """Options that steer one algorithm or another, and never change the answer."""

    plan: str | None = None
    switch_level: int | None = None
    no_clusters: bool = False
    negative_border: str | os.PathLike[str] | None = None


class LevelNote(NamedTuple):
    """`rows` is how many were still in play. A search takes all remaining levels at once, and has one note.

    `frequent` is None where perfect extensions stay unexpanded. The run's stats fill it in.
    """

    length: int
    method: str
    candidates: int | None
    frequent: int | None
    rows: int


class Task(Protocol):
    """What the level-wise and two-pass drivers need of a problem, whatever its rows are."""

    job: Job
    counts: Array
    question: Question
    collector: Collector
    checkpoint: Checkpoint
    notes: list[LevelNote]
    details: dict[str, Any]

    @property
    def border(self) -> Border | None: ...


@dataclass(eq=False)
class Problem:
    """A miner's items are the frequent ones, numbered from 0 by their rising `counts`."""

    job: Job
    transactions: Transactions
    counts: Array
    question: Question
    settings: Settings
    collector: Collector
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    notes: list[LevelNote] = field(default_factory=list)
    # What the miner adds to the run's stats.
    details: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def border(self) -> Border | None:
        """Where the infrequent candidates go, if they are wanted."""
        if self.settings.negative_border is None:
            return None
        return Border(self.job, self.transactions.catalogue, self.question.min_count)

    @cached_property
    def new_ids(self) -> Array:
        """The miner's id for each item of the transactions, or `DROPPED`."""
        n_infrequent = self.transactions.catalogue.n_items - len(self.counts)
        return np.arange(-n_infrequent, len(self.counts), dtype=np.int32).clip(min=DROPPED)
