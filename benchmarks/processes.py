"""Whole processes: start-up, the first run, and a result far above the budget."""

import os
import tempfile

from benchmarks.measure import WORK, generated, pmine, row, table


def main():
    start_up()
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


def streaming():
    table("Output at `--memory 64M`, 2 ranks", "Seconds", "File MB", "Peak MB of a rank")
    for suffix in (".h5", ".txt", ".parquet"):
        output = WORK / f"large{suffix}"
        run = pmine(generated("T10I4D200K"), "--min-count", 2, "--memory", "64M", "-o", output, ranks=2)
        row(suffix, run.seconds, output.stat().st_size // 10**6, run.peak_bytes // 10**6)
        output.unlink()
