"""ARMOR as a whole process on one core: beside PyFIM, on ten times the rows, and on 20,000 items."""

import json

import parallel_mining as pm
from benchmarks.cells import LARGE
from benchmarks.measure import (
    WORK,
    generated,
    lists_of,
    one_core,
    pmine,
    pyfim_count,
    require_equal,
    row,
    table,
)


def main():
    beside_pyfim()
    more_rows()
    more_items()


def streamed(store, min_support, memory, algorithm="armor", repeats=1):
    """The process and its stats, with its answer checked against DCI's in memory."""
    output, stats = WORK / "armor.h5", WORK / "armor.json"
    words = ("--min-support", min_support, "--algorithm", algorithm, "--memory", memory, "--threads", 1)
    with one_core():
        process = pmine(store, *words, "-o", output, "--stats", stats, repeats=repeats)
    require_equal(pm.open_result(output).digest, pm.mine(store, min_support, algorithm="dci").digest)
    return process, json.loads(stats.read_text())


def beside_pyfim():
    table("ARMOR at `--memory 256M`", "Support", "PyFIM s", "ARMOR s", "Ratio", "Peak MB")
    for name, min_support in LARGE:
        ours, stats = streamed(generated(name), min_support, "256M", repeats=3)
        theirs, their_total = pyfim_count(lists_of(generated(name, ".dat")), stats["min_count"], repeats=1)
        require_equal(stats["itemsets"], their_total)
        row(name, min_support, theirs, ours.seconds, theirs / ours.seconds, ours.peak_bytes // 10**6)


def more_rows():
    table("At 0.1% and `--memory 4M`", "Store MB", "Passes", "Seconds", "Peak MB")
    for algorithm in ("armor", "dci"):
        for name in ("T10I4D2M", "T10I4D20M"):
            process, stats = streamed(store := generated(name), "0.1%", "4M", algorithm)
            size, peak = store.stat().st_size // 10**6, process.peak_bytes // 10**6
            row(f"{algorithm}, {name}", size, stats["passes"], process.seconds, peak)


def more_items():
    table("T10I4D10M at `--memory 256M`", "Support", "Candidates", "Passes", "Seconds", "Peak MB")
    for title, words in (("1,000 items", ()), ("20,000 items", ("--items", 20_000))):
        for min_support in ("0.1%", "0.5%"):
            process, stats = streamed(generated("T10I4D10M", ".h5", *words), min_support, "256M")
            n_candidates = sum(level["candidates"] for level in stats["levels"])
            row(
                title,
                min_support,
                n_candidates,
                stats["passes"],
                process.seconds,
                process.peak_bytes // 10**6,
            )
