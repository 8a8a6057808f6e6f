"""From timed runs to the figures of a study. docs/scaling.md gives the formulas."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from parallel_mining.cluster.journal import START_UP
from parallel_mining.experiments.study import Point, Run

# These phases do nothing but take data in or put it out.
FILE_PHASES = ("loading", "writing")

type Row = dict[str, Any]


def critical_path(stats: dict[str, Any]) -> float:
    """The CPU time of the busiest rank in each phase, added up, without start-up."""
    return sum(max(phase["cpu_seconds"]) for phase in stats["phases"] if phase["name"] != START_UP)


def run_row(run: Run) -> Row:
    stats, phases = run.stats, run.stats["phases"]
    return _identity(run) | {
        "seconds": run.seconds,
        "start_up_seconds": run.seconds - sum(sum(_uses(phase).values()) for phase in _working(run)),
        "critical_path_cpu_seconds": critical_path(stats),
        "peak_memory_bytes": max(max(phase["peak_memory_bytes"]) for phase in phases),
        "bytes_read": sum(sum(phase["bytes_read"]) for phase in phases),
        "bytes_sent": sum(sum(phase["bytes_sent"]) for phase in phases),
        "passes": stats["passes"],
        "itemsets": stats["itemsets"],
        "digest": stats["digest"],
    }


def phase_rows(run: Run) -> list[Row]:
    """How the average rank spent each phase. Start-up takes the rest of the process's time."""
    spent = [(phase["name"], *use) for phase in _working(run) for use in _uses(phase).items()]
    spent.append((START_UP, START_UP, run_row(run)["start_up_seconds"]))
    return [_identity(run) | {"phase": name, "use": use, "seconds": seconds} for name, use, seconds in spent]


def by_point(runs: Sequence[Run]) -> list[list[Run]]:
    """Each point's runs, quickest first."""
    grouped: dict[Point, list[Run]] = defaultdict(list)
    for run in runs:
        grouped[run.point].append(run)
    return [sorted(repeats, key=lambda run: run.seconds) for repeats in grouped.values()]


def median_of(repeats: Sequence[Run]) -> Run:
    return repeats[(len(repeats) - 1) // 2]


def summary_rows(kind: str, runs: Sequence[Run]) -> list[Row]:
    """Each point's median run, compared with the first point of its series."""
    rows: list[Row] = []
    firsts: dict[tuple[str, int], Row] = {}
    for repeats in by_point(runs):
        row = run_row(median_of(repeats))
        row |= {"least_seconds": repeats[0].seconds, "most_seconds": repeats[-1].seconds}
        first = firsts.setdefault((repeats[0].point.algorithm, kind == "size-up" and row["ranks"]), row)
        if kind == "size-up":
            rows.append(row | {"size_up": row["seconds"] / first["seconds"]})
            continue
        times_ranks = row["ranks"] / first["ranks"]
        times_work = times_ranks if kind == "weak" else 1
        speed_up = times_work * first["seconds"] / row["seconds"]
        projected = times_work * first["critical_path_cpu_seconds"] / row["critical_path_cpu_seconds"]
        row |= {"speed_up": speed_up, "efficiency": speed_up / times_ranks}
        row |= {"karp_flatt": karp_flatt(speed_up, times_ranks)}
        rows.append(row | {"projected_speed_up": projected, "projected_efficiency": projected / times_ranks})
    return rows


def karp_flatt(speed_up: float, times_ranks: float) -> float | None:
    """The serial fraction that would explain this speed-up by Amdahl's law."""
    return (1 / speed_up - 1 / times_ranks) / (1 - 1 / times_ranks) if times_ranks > 1 else None


def _identity(run: Run) -> Row:
    stats = run.stats
    return {
        "algorithm": run.point.algorithm,
        "ranks": stats["ranks"],
        "threads": stats["threads"],
        "rows": stats["transactions"],
        "oversubscribed": stats["oversubscribed"],
    }


def _working(run: Run) -> list[dict[str, Any]]:
    return [phase for phase in run.stats["phases"] if phase["name"] != START_UP]


def _uses(phase: dict[str, Any]) -> dict[str, float]:
    uses = {
        "communication": fmean(phase["communication_seconds"]),
        "waiting": fmean(phase["waiting_seconds"]),
    }
    busy = max(fmean(phase["elapsed_seconds"]) - sum(uses.values()), 0)
    files = busy if phase["name"] in FILE_PHASES else min(fmean(phase["reading_seconds"]), busy)
    return {"compute": busy - files, "I/O": files} | uses
