"""Quest data: our whole process on one thread, store to saved result, beside PyFIM's call on loaded lists."""

from statistics import geometric_mean

import parallel_mining as pm
from benchmarks.cells import LARGE
from benchmarks.measure import WORK, generated, lists_of, pmine, pyfim_count, require_equal, row, table


def main():
    table("Data", "Support", "Itemsets", "PyFIM s", "pmine s", "Ratio", "pmine peak MB")
    row("Geometric mean", "", "", "", "", geometric_mean(map(measure, LARGE)), "")


def measure(cell):
    output = WORK / "result.h5"
    ours = pmine(
        generated(cell.name), "--min-support", cell.min_support, "--threads", 1, "-o", output, repeats=5
    )
    itemsets = pm.open_result(output)
    theirs, their_total = pyfim_count(lists_of(generated(cell.name, ".dat")), itemsets.min_count, repeats=1)
    require_equal(len(itemsets), their_total)
    row(
        cell.name,
        cell.min_support,
        their_total,
        theirs,
        ours.seconds,
        theirs / ours.seconds,
        ours.peak_bytes // 10**6,
    )
    return theirs / ours.seconds
