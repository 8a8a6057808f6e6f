"""The public data sets beside PyFIM: one thread, data loaded, kernels warm."""

from statistics import geometric_mean

import parallel_mining as pm
from benchmarks.cells import CLASSIC
from benchmarks.measure import (
    fastest,
    lists_of,
    omitted_by_pyfim,
    public_data,
    pyfim_count,
    require_equal,
    row,
    table,
)


def main():
    folder = public_data()
    table("Data", "Min count", "Itemsets", "PyFIM s", "pmine s", "Ratio")
    ratios = [measure(cell, cell.text_in(folder)) for cell in CLASSIC]
    row("Geometric mean", "", "", "", "", geometric_mean(ratios))


def measure(cell, path):
    rows, baskets = lists_of(path), pm.load(path)

    def mine():
        return pm.mine(baskets, min_count=cell.min_count, threads=1)

    theirs, their_total = pyfim_count(rows, cell.min_count, repeats=5)
    ours, our_total = fastest(lambda: len(mine()), repeats=5)
    require_equal(our_total, their_total + omitted_by_pyfim(baskets))
    require_equal(our_total, cell.n_itemsets)
    row(cell.name, cell.min_count, our_total, theirs, ours, theirs / ours)
    return theirs / ours
