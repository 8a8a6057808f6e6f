"""What checkpoints cost, and how much of a job is done twice when it is killed half-way."""

import json
import shutil
import subprocess
import time
from operator import itemgetter

from benchmarks.measure import BIN, WORK, generated, pmine, require_equal, row, table, warm
from benchmarks.scaling import LONG_JOBS

FOLDER, STATS = WORK / "checkpoint", WORK / "checkpoint.json"


def main():
    table(
        "One thread",
        "Plain s",
        "With checkpoints s",
        "Saves",
        "Saving %",
        "Killed at s",
        "Resumed s",
        "Redone s",
    )
    for title, (name, *options) in LONG_JOBS.items():
        words = (warm(generated(name)), *options, "--count-only", "--threads", 1)
        saving = (*words, "--checkpoint", FOLDER)
        turns = [plain_then_saving(words, saving) for _ in range(2)]
        (plain, expected), (whole, stats) = (
            min(runs, key=itemgetter(0)) for runs in zip(*turns, strict=True)
        )
        shutil.rmtree(FOLDER)
        kill_after(plain / 2, saving)
        rest, resumed = timed(saving)
        require_equal({stats["digest"], resumed["digest"]}, {expected["digest"]})
        saves, share = stats["checkpoint"]["saves"], 100 * stats["checkpoint"]["seconds"] / whole
        row(f"{title}: {name} at {options[1]}", plain, whole, saves, share, plain / 2, rest, rest - plain / 2)


def plain_then_saving(words, saving):
    shutil.rmtree(FOLDER, ignore_errors=True)
    return timed(words), timed(saving)


def timed(words):
    return pmine(*words, "--stats", STATS).seconds, json.loads(STATS.read_text())


def kill_after(seconds, words):
    with subprocess.Popen([BIN / "pmine", *map(str, words), "--stats", STATS, "--quiet"]) as run:
        time.sleep(seconds)
        run.kill()
