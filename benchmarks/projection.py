"""Efficiency projected from CPU time for more ranks than this machine has cores, and a rank at half speed."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from benchmarks.cells import LARGE
from benchmarks.measure import BIN, generated, pmine, public_data, require_equal, row, stats_of, table, warm
from parallel_mining.experiments.figures import critical_path

RANKS = (8, 32)
# The published supports take a few seconds on one rank, and these take over twenty.
LONG_CELLS = [("T10I4D10M", "0.002%"), ("T20I12D10M", "0.15%"), ("T40I8D10M", "0.5%")]
DENSE = ("accidents_10k", 25)
# About a rank's part of a 10M-row cell.
CONTROL = ("T20I12D500K", "0.4%")
UNEVEN_JOBS = {
    "search split": ("T30I14D400K", "--min-count", 100, "--plan", "search"),
    "rows split": ("T40I8D10M", "--min-support", "1.15%", "--plan", "rows"),
    "ARMOR": ("T40I8D10M", "--min-support", "1.15%", "--algorithm", "armor"),
}


def main():
    pmine("doctor")
    half_speed()
    table(
        "Projected from CPU time",
        "1 rank s",
        *(f"{ranks} ranks {unit}" for ranks in RANKS for unit in ("s", "efficiency")),
        "Start-up s",
    )
    for cell in LARGE:
        name = cell.name.partition("D")[0] + "D10M"
        words = (warm(generated(name)), "--min-support", cell.min_support)
        row(f"{name} at {cell.min_support}", *project(*words, repeats=3))
    for name, min_support in LONG_CELLS:
        row(f"{name} at {min_support}", *project(warm(generated(name)), "--min-support", min_support))
    name, min_count = DENSE
    row(
        f"{name} at {min_count}",
        *project(public_data() / "fimi" / f"{name}.dat.gz", "--min-count", min_count),
    )
    control()


def project(*words, repeats=1):
    def once(ranks):
        # The same budget a rank at every count, and so large that one rank alone needs no scratch space.
        return stats_of(lambda command: [BIN / "mpirun", "-n", ranks, *command], *words, "--memory", "16G")[1]

    turns = [[once(ranks) for ranks in (1, *RANKS)] for _ in range(repeats)]
    alone, *teams = (min(runs, key=critical_path) for runs in zip(*turns, strict=True))
    figures = [critical_path(alone)]
    for stats in teams:
        require_equal(stats["digest"], alone["digest"])
        figures += [critical_path(stats), f"{figures[0] / critical_path(stats) / stats['ranks']:.0%}"]
    return *figures, max(teams[-1]["phases"][0]["cpu_seconds"])


def control():
    """Copies of one job that share nothing have no serial part, so the machine alone keeps them from 100%."""
    name, min_support = CONTROL
    words = (warm(generated(name)), "--min-support", min_support, "--memory", "16G")

    def slowest_of(n_copies):
        with ThreadPoolExecutor(n_copies) as pool:
            copies = list(pool.map(lambda _: stats_of(list, *words)[1]["phases"], range(n_copies)))
        phases = [
            {"name": alike[0]["name"], "cpu_seconds": [phase["cpu_seconds"][0] for phase in alike]}
            for alike in zip(*copies, strict=True)
        ]
        return critical_path({"phases": phases})

    table("Control", "Alone s", *(f"{n} copies {unit}" for n in RANKS for unit in ("s", "efficiency")))
    for turn in range(1, 6):
        alone, *crowds = map(slowest_of, (1, *RANKS))
        figures = (figure for seconds in crowds for figure in (seconds, f"{alone / seconds:.0%}"))
        row(f"{name} at {min_support}, turn {turn}", alone, *figures)


def half_speed():
    """A spinning process takes half of the second rank's core, so the ideal is 2 / 1.5 of the even time."""
    first, second, *_ = sorted(os.sched_getaffinity(0))

    def pinned(command):
        return [
            BIN / "mpirun",
            "-n",
            1,
            "taskset",
            "-c",
            first,
            *command,
            ":",
            "-n",
            1,
            "taskset",
            "-c",
            second,
            *command,
        ]

    table("One of two ranks at half speed", "Even s", "Uneven s", "Ideal s", "Above the ideal")
    for title, (name, *words) in UNEVEN_JOBS.items():
        even, even_stats = stats_of(pinned, warm(generated(name)), *words)
        spin = ["taskset", "-c", str(second), sys.executable, "-c", "while True: pass"]
        with subprocess.Popen(spin, start_new_session=True) as spinner:
            try:
                uneven, stats = stats_of(pinned, generated(name), *words)
            finally:
                spinner.kill()
        require_equal(stats["digest"], even_stats["digest"])
        ideal = even * 2 / 1.5
        row(f"{title}: {name} at {words[1]}", even, uneven, ideal, f"{uneven / ideal - 1:.0%}")
