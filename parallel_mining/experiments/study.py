"""A scaling study: the same question, timed at several rank counts or sizes, or with several algorithms."""

import json
import logging
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from parallel_mining.api.convert import store_of
from parallel_mining.cluster.job import Job
from parallel_mining.data.sample import Sample
from parallel_mining.data.transactions import Transactions
from parallel_mining.errors import PmineError
from parallel_mining.experiments.launchers import PMINE, launcher_for

STUDIES = ("strong", "weak", "size-up")

log = logging.getLogger("parallel_mining")


class Point(NamedTuple):
    """`size` is the share of the baskets that is mined."""

    size: Fraction
    algorithm: str
    ranks: int


class Run(NamedTuple):
    """`seconds` is the whole process, launcher included; `stats` is what `--stats` recorded."""

    point: Point
    seconds: float
    stats: dict[str, Any]


@dataclass(frozen=True)
class Study:
    """`words` are the options that every run gets; `support` is a share, so that it suits every size."""

    kind: str
    ranks: Sequence[int]
    sizes: Sequence[Fraction]
    algorithms: Sequence[str]
    repeats: int
    threads: int
    support: Fraction | None
    words: Sequence[str]
    hosts: str | None = None

    def points(self) -> list[Point]:
        most = max(self.ranks)
        places = {
            "strong": [(Fraction(1), ranks) for ranks in self.ranks],
            "weak": [(Fraction(ranks, most), ranks) for ranks in self.ranks],
            "size-up": [(size, ranks) for ranks in self.ranks for size in self.sizes],
        }
        return [
            Point(size, algorithm, ranks)
            for algorithm in self.algorithms
            for size, ranks in places[self.kind]
        ]

    def runs(self, stores: dict[Fraction, str], scratch: Path) -> Iterator[Run]:
        """Every timed run. Repeats go round by round, so that a passing disturbance does not spoil one point."""
        answers: dict[Fraction, Run] = {}

        def checked(point: Point) -> Run:
            run = self._run(point, stores[point.size], scratch / "stats.json")
            require_same_answer(answers.setdefault(point.size, run), run)
            return run

        # Untimed runs fill the caches, and give each point of a weak study a second rank count to agree with.
        for point in dict.fromkeys(point._replace(ranks=max(self.ranks)) for point in self.points()):
            log.info("warming up: %s", describe(point))
            checked(point)
        for repeat in range(self.repeats):
            for point in self.points():
                yield (run := checked(point))
                log.info("run %d of %d: %s: %.2f s", repeat + 1, self.repeats, describe(point), run.seconds)

    def _run(self, point: Point, store: str, stats: Path) -> Run:
        command = [*launcher_for(point.ranks, self.threads, self.hosts), *PMINE, "mine", *self.words]
        command += [f"--min-support={self.support}"] if self.support else []
        command += [f"--algorithm={point.algorithm}", f"--threads={self.threads}", f"--stats={stats}"]
        started = time.perf_counter()
        done = subprocess.run(
            [*command, "--count-only", "--quiet", "--", store],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        seconds = time.perf_counter() - started
        if done.returncode:
            lines = done.stderr.splitlines() or [f"status {done.returncode}"]
            cause = next((line for line in lines if line.startswith("pmine: ")), lines[-1])
            raise PmineError(f"the run of {describe(point)} failed: {cause.removeprefix('pmine: error: ')}")
        if not stats.exists():
            raise PmineError(
                f"the first host cannot write to {stats.parent}; put this machine first among the hosts"
            )
        run = Run(point, seconds, json.loads(stats.read_text()))
        stats.unlink()
        return run


def require_same_answer(first: Run, other: Run) -> None:
    if first.stats["digest"] != other.stats["digest"]:
        raise PmineError(
            f"the digests differ: {first.stats['digest']} for {describe(first.point)}, "
            f"{other.stats['digest']} for {describe(other.point)}"
        )


def describe(point: Point) -> str:
    share = f", {float(point.size):.1%} of the baskets" if point.size < 1 else ""
    return f"{point.algorithm} on {point.ranks} rank{'s' * (point.ranks > 1)}{share}"


def write_sample(baskets: Transactions, size: Fraction, scratch: Path, job: Job) -> str:
    """A store of this share of the baskets."""
    path = scratch / f"{size.numerator}-in-{size.denominator}.h5"
    store_of(Sample(baskets, size), path, job)
    return str(path)
