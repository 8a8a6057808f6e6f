"""What a miner knows of checkpoints. This base class is the run without any; `export/checkpoint.py` saves them."""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from parallel_mining.kernels.arrays import Array

if TYPE_CHECKING:
    from parallel_mining.miners.problem import Problem


class Stage(StrEnum):
    """What a checkpoint holds besides the itemsets found so far."""

    START = "start"
    LEVELS = "levels"
    ROUNDS = "rounds"
    BRANCHES = "branches"
    CLASSES = "classes"
    SEARCH = "search"
    MINED = "mined"


class Checkpoint:
    """Unless a method says otherwise it is collective. `stage` and `facts` are what this run resumes from."""

    saves = False

    def __init__(self) -> None:
        self.stage = Stage.START
        self.facts: dict[str, Any] = {}

    def pinned[Choice](self, name: str, choose: Callable[[], Choice]) -> Choice:
        """A plain value on which saved work depends, so that a resumed run may not choose it again."""
        return choose()

    def run(self, problem: Problem, mine: Callable[[], None]) -> None:
        """Give the problem back its saved itemsets and notes, and mine the rest."""
        mine()

    def offer(self, stage: Stage, arrays: Mapping[str, Array], **facts: Any) -> bool:
        """Save the itemsets so far, with all else that a run needs to go on from here, if that is affordable."""
        return False

    def is_warned(self) -> bool:
        """Whether this rank has been told to save and stop. Not collective, and for any thread."""
        return False

    def seconds_of_stint(self, n_bytes: int = 0) -> float:
        """How long to work before the next offer, so that arrays of this size are affordable."""
        return math.inf

    def stint_of(self, rounds: range) -> range:
        """The first of these rounds: as many as to read before the next offer."""
        return rounds

    def shared(self, name: str) -> AbstractContextManager[Array]:
        """A saved array, held once a node."""
        raise NotImplementedError("nothing was saved")

    def array(self, name: str) -> Array:
        """This rank's own copy of a saved array."""
        with self.shared(name) as array:
            return array.copy()

    def refusal(self, cause: str) -> Exception:
        """The error for a checkpoint from which this run cannot go on. Not collective."""
        raise NotImplementedError("nothing was saved")
