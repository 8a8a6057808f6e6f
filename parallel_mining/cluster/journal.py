"""A rank's record of a run: what each phase cost, and what the run is doing now."""

import resource
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from parallel_mining.cluster.team import Team

Piece = TypeVar("Piece")

RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Journal:
    def __init__(self, team: Team) -> None:
        self._team = team
        self._phases: dict[str, dict[str, float]] = {}
        self.bytes_read = 0
        self.seconds_reading = 0.0
        self.passes = 0
        # A progress display reads these two from its own thread.
        self.activity = "starting"
        self.fraction_done: float | None = None

    def show(self, activity: str, fraction_done: float | None = None) -> None:
        self.activity, self.fraction_done = activity, fraction_done

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Charge what happens inside to a phase. Phases do not nest; one may be entered again."""
        self.show(name)
        before = self._meters()
        yield
        self._charge(name, before)

    def timed_reading(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        """The same pieces. The time that they take to come, less that spent on other ranks, counts as reading."""

        def clock() -> float:
            return time.perf_counter() - self._team.seconds_waited - self._team.seconds_transferring

        asked = clock()
        for piece in pieces:
            self.seconds_reading += clock() - asked
            yield piece
            asked = clock()

    def record_start_up(self, started: float) -> None:
        """Charge all that the process has done so far, since `started` by `time.perf_counter`."""
        self._charge("start-up", dict.fromkeys(self._meters(), 0) | {"wall_seconds": started})

    def phases(self) -> list[dict[str, Any]]:
        """Each phase's wall time, and its other meters rank by rank. Collective."""
        ranks = self._team.gather(self._phases)
        return [
            {"name": name}
            | {meter: [rank[name][meter] for rank in ranks] for meter in meters}
            | {"elapsed_seconds": [rank[name]["wall_seconds"] for rank in ranks]}
            | {"wall_seconds": max(rank[name]["wall_seconds"] for rank in ranks)}
            for name, meters in self._phases.items()
        ]

    def _meters(self) -> dict[str, float]:
        return {
            "wall_seconds": time.perf_counter(),
            "cpu_seconds": time.process_time() - self._team.cpu_seconds_waited,
            "waiting_seconds": self._team.seconds_waited,
            "communication_seconds": self._team.seconds_transferring,
            "reading_seconds": self.seconds_reading,
            "bytes_read": self.bytes_read,
            "bytes_sent": self._team.bytes_sent,
        }

    def _charge(self, name: str, before: dict[str, float]) -> None:
        totals = self._phases.setdefault(name, dict.fromkeys(before, 0))
        for meter, reading in self._meters().items():
            totals[meter] += reading - before[meter]
        totals["peak_memory_bytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT
