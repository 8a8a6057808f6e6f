"""FP-growth and Apriori beside PyFIM's of the same name, and the papers' claims. One thread, data loaded."""

from statistics import geometric_mean

import fim

import parallel_mining as pm
from benchmarks.cells import CLASSIC, LARGE
from benchmarks.measure import (
    fastest,
    generated,
    lists_of,
    omitted_by_pyfim,
    public_data,
    require_equal,
    row,
    table,
)

# Apriori holds a whole level, so it gets higher thresholds, at which both take seconds at most.
APRIORI_COUNTS = {
    "chess": 1600,
    "mushroom": 800,
    "connect": 56000,
    "accidents_10k": 2000,
    "covtype": 500,
    "retail": 10,
    "T10I4D100K": 20,
    "BMS-WebView-1": 36,
    "OnlineRetail": 80,
}
# The last two have a tenth of the large cells' rows, to keep PyFIM's Apriori to seconds.
APRIORI_QUEST = [("T10I4D2M", "0.1%"), ("T20I12D100K", "0.4%"), ("T40I8D100K", "1.15%")]


def main():
    texts = {cell.name: cell.text_in(public_data()) for cell in CLASSIC}
    fpgrowth = [(cell.name, texts[cell.name], {"min_count": cell.min_count}) for cell in CLASSIC]
    apriori = [(name, texts[name], {"min_count": count}) for name, count in APRIORI_COUNTS.items()]
    beside_pyfim("fpgrowth", fpgrowth + quest(LARGE))
    beside_pyfim("apriori", apriori + quest(APRIORI_QUEST))
    claims(apriori + quest(LARGE))


def quest(cells):
    return [(name, generated(name, ".dat"), {"min_support": support}) for name, support in cells]


def timed(baskets, threshold, **options):
    repeats = 3 if len(baskets) < 500_000 else 1
    return fastest(lambda: pm.mine(baskets, **threshold, **options, threads=1), repeats)


def beside_pyfim(algorithm, cells):
    table("Data", "Min count", "Itemsets", f"PyFIM {algorithm} s", f"pmine {algorithm} s", "Ratio")
    ratios = [one_beside_pyfim(algorithm, *cell) for cell in cells]
    row("Geometric mean", "", "", "", "", geometric_mean(ratios))


def one_beside_pyfim(algorithm, name, path, threshold):
    baskets, rows = pm.load(path), lists_of(path)
    ours, itemsets = timed(baskets, threshold, algorithm=algorithm)

    def peer():
        return getattr(fim, algorithm)(rows, supp=-itemsets.min_count, report="#")

    theirs, spectrum = fastest(peer, repeats=1)
    if theirs < 1:
        theirs = min(theirs, fastest(peer, repeats=2)[0])
    require_equal(len(itemsets), round(sum(spectrum.values())) + omitted_by_pyfim(baskets))
    row(name, itemsets.min_count, len(itemsets), theirs, ours, theirs / ours)
    return theirs / ours


def claims(cells):
    """DCI's authors claim 10 times Apriori at low support, and CBA's that clusters save time."""
    table("Data", "Min count", "Apriori s", "DCI s", "Ratio", "CBA without clusters s", "CBA s", "Ratio")
    ratios = []
    for name, path, threshold in cells:
        baskets = pm.load(path)
        (apriori, dci, without, cba), results = zip(
            timed(baskets, threshold, algorithm="apriori"),
            timed(baskets, threshold, algorithm="dci"),
            timed(baskets, threshold, algorithm="cba", no_clusters=True),
            timed(baskets, threshold, algorithm="cba"),
            strict=True,
        )
        for result in results[1:]:
            require_equal(result.digest, results[0].digest)
        ratios.append((apriori / dci, without / cba))
        row(name, results[0].min_count, apriori, dci, apriori / dci, without, cba, without / cba)
    of_dci, of_clusters = map(geometric_mean, zip(*ratios, strict=True))
    row("Geometric mean", "", "", "", of_dci, "", "", of_clusters)
