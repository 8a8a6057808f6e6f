"""What all benchmarks share: timing, whole processes, generated stores and Markdown tables."""

import gc
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
WORK = Path(os.environ.get("PMINE_BENCH_DIR", "build/bench")).resolve()
# The exit status of coreutils' timeout.
TIMED_OUT = 124


class ProcessError(RuntimeError):
    def __init__(self, command, done):
        super().__init__(f"{command} failed:\n{done.stderr}")
        self.status = done.returncode


class Process(NamedTuple):
    seconds: float
    peak_bytes: int
    stdout: str


def public_data():
    if "PMINE_DATA" not in os.environ:
        raise FileNotFoundError("set PMINE_DATA to the folder of public data sets")
    return Path(os.environ["PMINE_DATA"]).resolve()


def fastest(work, repeats=3):
    """The least wall time of some calls, with the garbage collector off, and what the last one returned."""
    times = []
    for _ in range(repeats):
        outcome = None
        gc.collect()
        gc.disable()
        started = time.perf_counter()
        outcome = work()
        times.append(time.perf_counter() - started)
        gc.enable()
    return min(times), outcome


def run(command, repeats=1, **options):
    """The quickest of some runs of a whole process. The peak is that of its largest descendant."""
    runs = []
    for _ in range(repeats):
        # A process inherits its parent's peak, so a small go-between starts it.
        done = subprocess.run(
            [sys.executable, "-S", Path(__file__).with_name("stopwatch.py"), *map(str, command)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **options,
        )
        if done.returncode:
            raise ProcessError(command, done)
        seconds, peak_bytes = done.stderr.split()[-2:]
        runs.append(Process(float(seconds), int(peak_bytes), done.stdout))
    return min(runs)


@contextmanager
def one_core():
    """ARMOR reads ahead on a thread, which must not get a core that its peer lacks."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    yield
    os.sched_setaffinity(0, cores)


def run_within(seconds, command, **options):
    """As `run`, or None if the command and its children had to be stopped."""
    try:
        return run(["timeout", seconds, *command], **options)
    except ProcessError as error:
        if error.status != TIMED_OUT:
            raise
        return None


def pmine(*words, ranks=1, repeats=1, **options):
    launcher = [BIN / "mpirun", "-n", ranks] if ranks > 1 else []
    return run([*launcher, BIN / "pmine", *words], repeats, **options)


def generated(name, suffix=".h5", *words):
    """Quest data, made on first use."""
    path = WORK / ("".join(map(str, (name, *words))) + suffix)
    if not path.exists():
        pmine("generate", name, "-o", path, *words)
    return path


def warm(path):
    """Bring a file into the page cache."""
    with path.open("rb") as file:
        while file.read(1 << 24):
            pass
    return path


def stats_of(launcher, *words):
    """The wall seconds and the `--stats` of a count on one thread a rank. `launcher` wraps pmine's command."""
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        stats = Path(folder, "stats.json")
        done = run(launcher([BIN / "pmine", *words, "--count-only", "--threads", 1, "--stats", stats]))
        return done.seconds, json.loads(stats.read_text())


def lists_of(path):
    """FIMI text as the lists of integers that PyFIM takes in quickest."""
    numbers = {}
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        return [[numbers.setdefault(word, int(word)) for word in line.split()] for line in lines]


def pyfim_count(rows, min_count, repeats=3, **options):
    """The time of PyFIM's quicker miner when it only counts, and its number of itemsets."""
    import fim

    seconds, spectrum = min(
        (
            fastest(lambda miner=miner: miner(rows, supp=-min_count, report="#", **options), repeats)
            for miner in (fim.eclat, fim.fpgrowth)
        ),
        key=lambda timed: timed[0],
    )
    return seconds, round(sum(spectrum.values()))


def omitted_by_pyfim(baskets):
    """PyFIM leaves out the itemsets that are made only of items in every row."""
    return 2 ** int((baskets.catalogue.item_counts == len(baskets)).sum()) - 1


def require_equal(ours, theirs):
    if ours != theirs:
        raise AssertionError(f"the answers differ: {ours} against {theirs}")


def table(*headings):
    print("", "| " + " | ".join(headings) + " |", "|---" + "|--:" * (len(headings) - 1) + "|", sep="\n")


def row(*cells):
    print("| " + " | ".join(map(_shown, cells)) + " |", flush=True)


def _shown(cell):
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:#.3g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
