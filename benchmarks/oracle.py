"""The ARMOR paper's Table 3 and its BMS experiment: ARMOR beside an Oracle that is told the answer.

Both run in this process, on one core with one thread. The Oracle counts the frequent itemsets and their negative
border, and is charged for arranging them only in the ratio that says so.
"""

import numpy as np

import parallel_mining as pm
from benchmarks.cells import LARGE
from benchmarks.measure import WORK, fastest, generated, one_core, public_data, require_equal, row, table
from parallel_mining.api.mining_options import MiningOptions
from parallel_mining.cluster.job import Job
from parallel_mining.counting.oracle import Oracle
from parallel_mining.kernels.arrays import Rows
from parallel_mining.miners.inquiry import Inquiry
from parallel_mining.miners.problem import Settings

MEMORY = "256M"
PAPER_RATIOS = {"T10I4D10M": 1.63, "T20I12D10M": 1.41, "T40I8D10M": 1.19}


def main():
    table(
        *("Data", "Support", "Oracle s", "ARMOR s", "Ratio", "Paper", "With arranging"),
        *("Rounds read again", "Frequent + border", "Candidates / those", "Of 3+ items"),
    )
    for (name, in_paper), cell in zip(PAPER_RATIOS.items(), LARGE, strict=True):
        measure(name, generated(name), cell.min_support, in_paper, repeats=2)
    pm.convert(public_data() / "fimi" / "BMS-WebView-1.dat.gz", WORK / "BMS-WebView-1.h5")
    measure("BMS-WebView-1", WORK / "BMS-WebView-1.h5", "0.06%", 1.83, repeats=5)


def measure(name, path, min_support, in_paper, repeats):
    job, store = Job.start(threads=1, memory=MEMORY), pm.load(path)
    itemsets, counts = frequent_and_border(job, store, min_support)
    arranging, oracle = fastest(lambda: Oracle(job, store, itemsets), repeats)
    with one_core():
        oracles, counted = fastest(oracle.count, repeats)
        armors, mined = fastest(
            lambda: pm.mine(store, min_support, algorithm="armor", memory=MEMORY, threads=1), repeats
        )
    require_equal(counted.tolist(), counts.tolist())
    require_equal(mined.digest, pm.mine(store, min_support, algorithm="dci").digest)
    # For each length, the most that were ever tracked.
    stats, candidates = mined.stats, [level["candidates"] for level in mined.stats["levels"]]
    row(
        *(name, min_support, oracles, armors, armors / oracles, in_paper, armors / (arranging + oracles)),
        *(f"{stats['rounds_read_again']} of {stats['rounds']}", itemsets.n_rows),
        *(sum(candidates) / itemsets.n_rows, sum(candidates[2:]) / np.count_nonzero(itemsets.lengths > 2)),
    )


def frequent_and_border(job, store, min_support):
    """In the store's ids, with their counts."""
    question = MiningOptions(min_support).question(len(store))
    answer = Inquiry(job, store, "all", [], []).answer(question, "armor", Settings(negative_border="kept"))
    result = answer.collector.finish(len(store), {})
    store_ids = np.flatnonzero(store.catalogue.item_counts >= question.min_count).astype(np.int32)
    batches = [*result.batches(store_ids), *answer.problem.border.batches]
    return Rows.joined(batch.rows for batch in batches), np.concatenate([batch.counts for batch in batches])
