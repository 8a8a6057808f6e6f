"""What checkpoints cost, and how much of a job is done twice when it is killed half-way."""

import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measure import BIN, WORK, generated, one_core, require_equal, row, stats_of, table, warm
from benchmarks.scaling import LONG_JOBS
from parallel_mining.export.checkpoint_folder import INDEX

FOLDER = WORK / "checkpoint"


def main():
    table("One thread", "Plain s", "Cost", "Saves", "Killed at s", "Unsaved s", "Resumed s", "Redone s")
    for title, (name, *options) in LONG_JOBS.items():
        words = (warm(generated(name)), *options)
        saving = (*words, "--checkpoint", FOLDER)
        shutil.rmtree(FOLDER, ignore_errors=True)
        # Two runs that share a core meet the same noise, and the later ends after the other by its extra time.
        with one_core(), ThreadPoolExecutor() as pool:
            (shared, expected), (later, stats) = pool.map(timed, (words, saving))
        plain = shared / 2
        shutil.rmtree(FOLDER)
        with one_core():
            kill_after(plain / 2, saving)
            unsaved = time.time() - (FOLDER / INDEX).stat().st_mtime
            rest, resumed = timed(saving)
        require_equal({stats["digest"], resumed["digest"]}, {expected["digest"]})
        cost, saves = f"{(later - shared) / plain:.1%}", stats["checkpoint"]["saves"]
        row(
            f"{title}: {name} at {options[1]}", plain, cost, saves, plain / 2, unsaved, rest, rest - plain / 2
        )


def timed(words):
    return stats_of(list, *words)


def kill_after(seconds, words):
    counting = ("--count-only", "--threads", 1, "--stats", WORK / "checkpoint.json", "--quiet")
    with subprocess.Popen([BIN / "pmine", *map(str, (*words, *counting))]) as run:
        time.sleep(seconds)
        run.kill()
