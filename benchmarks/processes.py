"""Whole processes: start-up, the first run, more ranks than cores, and a result far above the budget."""

import os
import tempfile

from benchmarks.measure import WORK, generated, pmine, require_equal, row, table

LONG_JOBS = {
    "search split": ("T30I14D400K", "--min-count", 25, "--plan", "search"),
    "rows split": ("T40I8D20M", "--min-support", "0.2%", "--plan", "rows"),
}


def main():
    start_up()
    oversubscription()
    streaming()


def start_up():
    table("Tiny job", "Seconds")
    (WORK / "tiny.txt").write_text("a b c\na b\na c\nb c d\n")
    tiny = (WORK / "tiny.txt", "--min-count", 2, "-o", WORK / "tiny.parquet")
    with tempfile.TemporaryDirectory() as empty:
        row("first run, text to Parquet", pmine(*tiny, env=os.environ | {"PMINE_CACHE_DIR": empty}).seconds)
    row("warm", pmine(*tiny, repeats=5).seconds)
    row("warm, 8 ranks", pmine(*tiny, ranks=8, repeats=3).seconds)
    row("`pmine --help`", pmine("--help", repeats=5).seconds)


def oversubscription():
    table("Long job", "1 rank s", "2 ranks s", "8 ranks s", "1 against 2", "8 against 2")
    for title, (name, *words) in LONG_JOBS.items():
        runs = [pmine(generated(name), *words, "--count-only", "--threads", 1, ranks=n) for n in (1, 2, 8)]
        require_equal(len({run.stdout for run in runs}), 1)
        one, two, eight = (run.seconds for run in runs)
        row(f"{title}: {name} at {words[1]}", one, two, eight, one / two, eight / two)


def streaming():
    table("Output at `--memory 64M`, 2 ranks", "Seconds", "File MB", "Peak MB of a rank")
    for suffix in (".h5", ".txt", ".parquet"):
        output = WORK / f"large{suffix}"
        run = pmine(generated("T40I8D1M"), "--min-count", 250, "--memory", "64M", "-o", output, ranks=2)
        row(suffix, run.seconds, output.stat().st_size // 10**6, run.peak_bytes // 10**6)
        output.unlink()
