"""Closed and maximal itemsets of the public data sets beside PyFIM: one thread, data loaded, kernels warm."""

from statistics import geometric_mean

import parallel_mining as pm
from benchmarks.cells import CLASSIC
from benchmarks.measure import fastest, lists_of, public_data, pyfim_count, require_equal, row, table


def main():
    folder = public_data()
    table("Data", "Closed", "PyFIM s", "pmine s", "Ratio", "Maximal", "PyFIM s", "pmine s", "Ratio")
    ratios = []
    for cell in CLASSIC:
        rows, baskets = lists_of(cell.text_in(folder)), pm.load(cell.text_in(folder))
        closed = measure(rows, baskets, cell.min_count, "closed", cell.n_closed)
        maximal = measure(rows, baskets, cell.min_count, "maximal", cell.n_maximal)
        row(cell.name, *closed, *maximal)
        ratios.append((closed[-1], maximal[-1]))
    closed, maximal = map(geometric_mean, zip(*ratios, strict=True))
    row("Geometric mean", "", "", "", closed, "", "", "", maximal)


def measure(rows, baskets, min_count, target, expected):
    theirs, their_total = pyfim_count(rows, min_count, repeats=1, target=target[0])
    ours, our_total = fastest(lambda: len(pm.mine(baskets, min_count=min_count, target=target, threads=1)))
    # PyFIM leaves out the itemset of the items that are in every row.
    n_omitted = int(target == "closed" and baskets.catalogue.item_counts[-1] == len(baskets))
    require_equal(our_total, their_total + n_omitted)
    require_equal(our_total, expected)
    return our_total, theirs, ours, theirs / ours
