"""F-ARMOR beside the row-by-row fuzzy Apriori and PAMI's FFIMiner, on one thread.

The table is generated in the paper's shape: eight numeric and four binary columns, related by hidden factors.
"""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

import parallel_mining as pm
from benchmarks.measure import WORK, fastest, pmine, require_equal, row, table
from parallel_mining.counting.byte_vectors import Fuzzifier

PAPER_ROWS, PAMI_ROWS = 2_500_000, 100_000
SUPPORTS = ("0.4", "0.2", "0.15", "0.075")
PAMI_SUPPORTS = ("0.15", "0.075")
MINING_PHASES = ("first pass", "second pass", "reporting", "further passes", "row by row")
SMALL_MEMORY = "64M"


def main():
    path = WORK / "fuzzy.parquet"
    if not path.exists():
        pyarrow.parquet.write_table(census_like(PAPER_ROWS), path)
    table(
        *("Support", "Itemsets", "Apriori mining s", "F-ARMOR mining s", "Ratio"),
        *("Apriori process s", "F-ARMOR process s", "Ratio"),
    )
    for support in SUPPORTS:
        against_apriori(path, support)
    table("--memory", "Rounds", "Passes", "Vectors MB", "Held MB", "In scratch MB", "Peak MB", "Process s")
    within_memory(path, "0.075")
    table("Rows", "Support", "Itemsets", "FFIMiner s", "pmine s, fitting included", "Ratio")
    for support in PAMI_SUPPORTS:
        against_pami(census_like(PAMI_ROWS), support)


def census_like(n_rows):
    rng = np.random.default_rng(0)
    mixed = rng.normal(size=(12, 3)) @ rng.normal(size=(3, n_rows)) + rng.normal(size=(12, n_rows))
    bells = {f"bell{number}": (40 + 8 * values).round() for number, values in enumerate(mixed[:4])}
    tails = {f"tail{number}": np.exp(6 + values / 3).round() for number, values in enumerate(mixed[4:8])}
    flags = {f"flag{number}": values > number / 2 for number, values in enumerate(mixed[8:])}
    return pa.table(bells | tails | flags)


def run_on(path, support, *words):
    stats = WORK / "fuzzy.json"
    process = pmine("fuzzy", path, "--min-support", support, "--threads", 1, "--stats", stats, *words)
    return process, json.loads(stats.read_text())


def against_apriori(path, support):
    (slow, theirs), (quick, ours) = (
        run_on(path, support, "--algorithm", name) for name in ("apriori", "armor")
    )
    require_equal(ours["digest"], theirs["digest"])
    by_rows, by_vectors = (
        sum(phase["wall_seconds"] for phase in stats["phases"] if phase["name"] in MINING_PHASES)
        for stats in (theirs, ours)
    )
    whole = (slow.seconds, quick.seconds, slow.seconds / quick.seconds)
    row(support, ours["itemsets"], by_rows, by_vectors, by_rows / by_vectors, *whole)


def within_memory(path, support):
    runs = {memory: run_on(path, support, "--memory", memory) for memory in ("4G", SMALL_MEMORY)}
    require_equal(*(stats["digest"] for _, stats in runs.values()))
    for memory, (process, stats) in runs.items():
        sizes = [
            *(stats[f"membership_bytes{part}"] for part in ("", "_held", "_spilled")),
            process.peak_bytes,
        ]
        row(memory, stats["rounds"], stats["passes"], *(size >> 20 for size in sizes), process.seconds)


def against_pami(data, support):
    """FFIMiner is handed our bytes in memory. It also lists itemsets with two sets of a column, which we do not."""
    from PAMI.fuzzyFrequentPattern.basic.FFIMiner import FFIMiner

    seconds, ours = fastest(lambda: pm.fuzzy(data, support, threads=1))
    miner = FFIMiner(memberships_frame(data, ours.parameters), ours.parameters["min_count"])
    their_seconds, _ = fastest(miner.mine, repeats=1)
    theirs = {
        frozenset(items): weight
        for items, weight in miner.getPatterns().items()
        if len({item.partition("=")[0] for item in items}) == len(items)
    }
    require_equal({frozenset(items): round(255 * count) for items, count, _ in ours}, theirs)
    row(len(data), support, len(ours), their_seconds, seconds, their_seconds / seconds)


def memberships_frame(data, parameters):
    sets = parameters["fuzzy_sets"]
    fuzzifier = Fuzzifier(sets, *(parameters[name] for name in Fuzzifier._fields[1:]))
    vectors = {}
    for column in data.column_names:
        values = data[column].to_numpy()
        if column in sets:
            vectors |= zip(fuzzifier.labels_of(column), fuzzifier.bytes_of(column, values), strict=True)
        else:
            vectors |= [(f"{column}={value}", 255 * (values == value)) for value in (False, True)]
    labels, records = np.array(list(vectors), object), np.array(list(vectors.values())).T
    return pd.DataFrame(
        {
            "Transactions": [labels[record > 0].tolist() for record in records],
            "fuzzyValues": [record[record > 0].tolist() for record in records],
        }
    )
