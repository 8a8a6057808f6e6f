"""Saving a run's progress as often as is cheap, and taking it up again."""

import json
import logging
import math
import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.cluster.team import Team
from parallel_mining.data import hdf5
from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import SuspendedError
from parallel_mining.export.checkpoint_folder import VERSION, Folder, new_part
from parallel_mining.export.result_file import read_result, save_result
from parallel_mining.kernels.arrays import Array
from parallel_mining.miners.checkpoint import Checkpoint, Stage
from parallel_mining.miners.problem import LevelNote, Problem
from parallel_mining.patterns.result import Collector
from parallel_mining.patterns.totals import Shape

log = logging.getLogger("parallel_mining")

# Saving may take this part of the time so far, and these seconds besides.
SAVING_SHARE, FREE_SECONDS = 0.03, 0.03
# A pause between two of ARMOR's revisions costs about as much again as its save.
PAUSING_SHARE = 0.018
# A stint is this part of the time so far, within these bounds.
STINT_SHARE, LEAST_STINT_SECONDS, MOST_STINT_SECONDS = 0.05, 2.0, 60.0
# Until a save of at least a piece has been timed.
BYTES_PER_SECOND = 300 * MEGABYTE
PIECE_BYTES = 16 * MEGABYTE
# Rows of an array that are enough to guess how small it will be when saved.
N_SAMPLED = 1000


@dataclass
class Saved:
    """The index's content. `results` and `arrays` name parts; a count has `shapes` and `digest` for results."""

    identity: dict[str, Any]
    stage: str = Stage.START
    pins: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[Any] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    results: list[str] = field(default_factory=list)
    shapes: list[list[int]] = field(default_factory=list)
    digest: int = 0
    arrays: str | None = None
    layouts: dict[str, Any] = field(default_factory=dict)

    @property
    def tally(self) -> Counter[Shape]:
        return Counter({Shape(*shape): n_nodes for *shape, n_nodes in self.shapes})


@contextmanager
def checkpoint_in(path: str | os.PathLike[str], job: Job, identity: dict[str, Any]) -> Iterator[Checkpoint]:
    """`identity` holds the plain values that a resumed run must share, by the names that a user knows. Collective."""
    folder, saved = Folder(path), Saved(json.loads(json.dumps(identity)))
    with ExitStack() as holding:
        if job.team.is_root:
            holding.enter_context(folder.held())
            if content := folder.read():
                _require_identity(folder, content["identity"], saved.identity)
                saved = Saved(**content)
            else:
                folder.commit(vars(saved), [])
        yield Saver(job, folder, job.team.broadcast(saved))


def _require_identity(folder: Folder, theirs: dict[str, Any], ours: dict[str, Any]) -> None:
    if theirs["data"] != ours["data"]:
        raise folder.refusal("is of other data")
    for name, value in ours.items():
        if theirs.get(name) != value:
            was, now = _shown(theirs.get(name)), _shown(value)
            raise folder.refusal(f"is of another run: its {name} was {was}, and is now {now}")


def _shown(value: Any) -> str:
    return "given" if value is True else json.dumps(value, ensure_ascii=False) if value else "not given"


class Saver(Checkpoint):
    """The root's clock makes every decision."""

    saves = True

    def __init__(self, job: Job, folder: Folder, saved: Saved) -> None:
        self._job, self._team, self._folder, self._saved = job, job.team, folder, saved
        self.stage, self.facts = Stage(saved.stage), saved.facts
        self._started = self._stint_started = time.perf_counter()
        self._seconds_saving, self._bytes_per_second = 0.0, float(BYTES_PER_SECOND)
        self._n_saves = self._rounds_of_stint = self._bytes_offered = 0

    def pinned[Choice](self, name: str, choose: Callable[[], Choice]) -> Choice:
        if name not in self._saved.pins:
            self._saved.pins[name] = choose()
        return self._saved.pins[name]

    def run(self, problem: Problem, mine: Callable[[], None]) -> None:
        self._problem = problem
        if self.stage is not Stage.START:
            log.info("Resuming from the checkpoint in %s", self._folder.path)
            with self._job.journal.phase("resuming"):
                self._restore(problem)
        self._mark = problem.collector.mark()
        if self.stage is not Stage.MINED:
            mine()
            self.offer(Stage.MINED, {})
        problem.details["checkpoint"] = self._team.broadcast(
            {"resumed_from": self.stage.value, "saves": self._n_saves, "seconds": self._seconds_saving}
        )

    def offer(self, stage: Stage, arrays: Mapping[str, Array], **facts: Any) -> bool:
        # A search's rows never change.
        new_arrays = None if stage == self._saved.stage == Stage.SEARCH else arrays
        own_bytes = self._problem.collector.mark().n_bytes - self._mark.n_bytes
        warnings, sizes = zip(*self._team.gather((self.is_warned(), own_bytes)), strict=True)
        n_bytes = sum(sizes) + sum(map(_likely_bytes, (new_arrays or {}).values()))
        started, self._bytes_offered = time.perf_counter(), n_bytes
        if not self._team.broadcast(any(warnings) or self._seconds_until_affordable(n_bytes) <= 0):
            return False
        self._save(stage, new_arrays, facts)
        seconds = time.perf_counter() - started
        self._n_saves, self._seconds_saving = self._n_saves + 1, self._seconds_saving + seconds
        if n_bytes >= PIECE_BYTES:
            self._bytes_per_second = n_bytes / seconds
        if any(warnings):
            raise SuspendedError(f"progress is saved in {self._folder.path}; the same command resumes")
        return True

    def is_warned(self) -> bool:
        return signal.SIGUSR1 in signal.sigpending()

    def seconds_of_stint(self, n_bytes: int = 0) -> float:
        seconds = STINT_SHARE * (time.perf_counter() - self._started)
        seconds = min(max(seconds, LEAST_STINT_SECONDS), MOST_STINT_SECONDS)
        return self._team.broadcast(max(seconds, self._seconds_until_affordable(n_bytes)))

    def stint_of(self, rounds: range) -> range:
        pace = self._rounds_of_stint / (time.perf_counter() - self._stint_started)
        until_affordable = self._seconds_until_affordable(self._bytes_offered, PAUSING_SHARE)
        # Even a pause that cannot save must come in time for a warning.
        seconds = min(max(self.seconds_of_stint(), until_affordable), MOST_STINT_SECONDS)
        stint = rounds[: self._team.broadcast(max(math.ceil(pace * seconds), 1))]
        self._rounds_of_stint, self._stint_started = len(stint), time.perf_counter()
        return stint

    @contextmanager
    def shared(self, name: str) -> Iterator[Array]:
        dtype, shape = self._saved.layouts[name]
        pieces = list(self._team.deal(self._pieces_of(name)))
        with self._team.concatenated(pieces, dtype) as whole:
            pieces.clear()
            yield whole.reshape(shape)

    def refusal(self, cause: str) -> Exception:
        return self._folder.refusal(cause)

    def _seconds_until_affordable(self, n_bytes: int, share: float = SAVING_SHARE) -> float:
        cost = self._seconds_saving + n_bytes / self._bytes_per_second - FREE_SECONDS
        return cost / share - (time.perf_counter() - self._started)

    def _pieces_of(self, name: str) -> Iterator[Array]:
        """In such an order that dealing them gives each rank one stretch of the array."""
        with hdf5.reading(self._folder.path / str(self._saved.arrays)) as file:
            dtype, n_ranks = np.dtype(self._saved.layouts[name][0]), self._team.size
            column = file[name].astype(dtype)
            n_turns = len(column) * dtype.itemsize // (PIECE_BYTES * n_ranks) + 1
            length = -(-len(column) // (n_turns * n_ranks))
            for turn in range(n_turns):
                for number in range(turn, n_turns * n_ranks, n_turns):
                    yield column[number * length : (number + 1) * length]

    def _restore(self, problem: Problem) -> None:
        saved, collector = self._saved, problem.collector
        problem.notes[:] = [LevelNote(*note) for note in saved.notes]
        problem.details |= saved.details
        alone = replace(self._job, team=Team())
        results = (read_result(self._folder.path / name, alone) for name in saved.results)
        for segment in self._team.deal(segment for result in results for segment in result.segments.drain()):
            # Whatever a kind of collector does to a segment was done before it was saved.
            Collector.add(collector, segment)
        if self._team.is_root:
            collector.add_totals(saved.tally, saved.digest)

    def _save(self, stage: Stage, new_arrays: Mapping[str, Array] | None, facts: dict[str, Any]) -> None:
        saved, problem = self._saved, self._problem
        saved.stage, saved.facts, saved.notes, saved.details = stage, facts, problem.notes, problem.details
        self._save_itemsets(problem)
        if self._team.is_root:
            if new_arrays is not None:
                self._save_arrays(new_arrays)
            self._folder.commit(vars(saved), [*saved.results, *filter(None, [saved.arrays])])
        # No rank goes on, or ends the job, before the checkpoint stands.
        self._team.gather(None)

    def _save_itemsets(self, problem: Problem) -> None:
        saved, collector = self._saved, problem.collector
        parameters = {"min_count": problem.question.min_count}
        new = collector.finish(len(problem.transactions), parameters, self._mark)
        self._mark = collector.mark()
        if not collector.keep:
            shapes = new.shapes + saved.tally
            saved.shapes = [[*shape, n_nodes] for shape, n_nodes in shapes.items()]
            saved.digest += new.known_digest or 0
        elif new.shapes:
            saved.results.append(new_part())
            save_result(new, self._folder.path / saved.results[-1])

    def _save_arrays(self, arrays: Mapping[str, Array]) -> None:
        self._saved.layouts = {name: (array.dtype.name, array.shape) for name, array in arrays.items()}
        self._saved.arrays = new_part() if arrays else None
        if self._saved.arrays:
            with (
                whole_file(self._folder.path / self._saved.arrays) as output,
                hdf5.writing(output, "pmine checkpoint part", VERSION) as file,
            ):
                for name, array in arrays.items():
                    _write_narrowly(file, name, array.reshape(-1))


def _narrowest(values: Array) -> np.dtype[Any]:
    """Items and counts seldom need half of their bits."""
    can_narrow = values.dtype.kind == "i" and values.min(initial=0) == 0
    return np.min_scalar_type(values.max(initial=0)) if can_narrow else values.dtype


def _likely_bytes(array: Array) -> int:
    return array.size * _narrowest(array[:: len(array) // N_SAMPLED + 1]).itemsize


def _write_narrowly(file: hdf5.NewFile, name: str, values: Array) -> None:
    column, step = file.create_dataset(name, values.shape, _narrowest(values)), PIECE_BYTES // values.itemsize
    for start in range(0, len(values), step):
        column[start : start + step] = values[start : start + step].astype(column.dtype, copy=False)
