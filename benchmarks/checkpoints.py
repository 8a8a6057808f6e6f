"""What checkpoints cost, and how much of a job is done twice when it is killed half-way."""

import json
import shutil
import subprocess
import time

from benchmarks.measure import BIN, WORK, generated, pmine, require_equal, row, table, warm

FOLDER, STATS = WORK / "checkpoint", WORK / "checkpoint.json"
JOBS = {
    "Rows split": ("T20I12D1M", "--min-support 0.15% --plan rows"),
    "Search split": ("T40I8D1M", "--min-support 0.4% --plan search"),
    "ARMOR": ("T20I12D10M", "--min-support 0.4% --algorithm armor --memory 256M"),
}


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
    for title, (name, options) in JOBS.items():
        words = (warm(generated(name)), *options.split(), "--count-only", "--threads", 1)
        saving = (*words, "--checkpoint", FOLDER)
        plain, expected = timed(words)
        shutil.rmtree(FOLDER, ignore_errors=True)
        whole, stats = timed(saving)
        shutil.rmtree(FOLDER)
        kill_after(plain / 2, saving)
        rest, resumed = timed(saving)
        require_equal({stats["digest"], resumed["digest"]}, {expected["digest"]})
        saves, share = stats["checkpoint"]["saves"], 100 * stats["checkpoint"]["seconds"] / whole
        row(f"{title}, {name}", plain, whole, saves, share, plain / 2, rest, rest - plain / 2)


def timed(words):
    return pmine(*words, "--stats", STATS).seconds, json.loads(STATS.read_text())


def kill_after(seconds, words):
    with subprocess.Popen([BIN / "pmine", *map(str, words), "--stats", STATS, "--quiet"]) as run:
        time.sleep(seconds)
        run.kill()
