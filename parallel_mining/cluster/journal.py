"""A rank's record of a run: what each phase cost, and what the run is doing now."""

import resource
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from parallel_mining.cluster.team import Team
from parallel_mining.kernels.toolchain.calling import SPENT_LOADING

START_UP, OTHER = "start-up", "other"
STATUS = Path("/proc/self/status")


class Journal:
    def __init__(self, team: Team) -> None:
        self._team = team
        self.bytes_read = 0
        self.seconds_reading = 0.0
        self.passes = 0
        # A progress display reads these two from its own thread.
        self.activity = "starting"
        self.fraction_done: float | None = None
        self._charged, self._charged_loading = self._meters(), dict(SPENT_LOADING)
        self._phases: dict[str, dict[str, float]] = {}
        self._charge(START_UP)

    def show(self, activity: str, fraction_done: float | None = None) -> None:
        self.activity, self.fraction_done = activity, fraction_done

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Charge what happens inside to a phase. Phases do not nest; one may be entered again."""
        self.show(name)
        self._charge(OTHER, with_peak=False)
        yield
        self._charge(name)

    def timed_reading[Piece](self, pieces: Iterable[Piece]) -> Iterator[Piece]:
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
        self._charged = dict.fromkeys(self._charged, 0) | {"wall_seconds": started}
        self._charge(START_UP)

    def phases(self) -> list[dict[str, Any]]:
        """Each phase's wall time, and its other meters rank by rank. Collective."""
        self._charge(OTHER)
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

    def _charge(self, name: str, with_peak: bool = True) -> None:
        """Charge all since the last charge, so that nothing escapes the books.

        Kernels are loaded when they are first called, in whatever phase, but that is part of start-up.
        """
        loading_before, self._charged_loading = self._charged_loading, dict(SPENT_LOADING)
        before, self._charged = self._charged, self._meters()
        totals = self._phases.setdefault(name, dict.fromkeys(before, 0))
        for meter, reading in self._charged.items():
            totals[meter] += reading - before[meter]
        for meter, reading in self._charged_loading.items():
            loading = min(reading - loading_before[meter], self._charged[meter] - before[meter])
            totals[meter] -= loading
            self._phases[START_UP][meter] += loading
        if with_peak:
            totals["peak_memory_bytes"] = _peak_memory()


def _peak_memory() -> int:
    """On Linux `getrusage` will not do: a process inherits its parent's peak."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return int(STATUS.read_bytes().partition(b"VmHWM:")[2].split()[0]) * 1024
