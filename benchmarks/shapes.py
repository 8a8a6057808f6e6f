"""Shapes of data that nothing was tuned to: beside PyFIM, beside each forced plan, and at ten times the rows."""

import numpy as np
import pyarrow as pa

import parallel_mining as pm
from benchmarks.measure import fastest, generated, lists_of, pyfim_count, require_equal, row, table


def zipf(n_rows, n_items, mean_length, rng):
    weights = 1 / np.arange(1, n_items + 1)
    lengths = 1 + rng.poisson(mean_length - 1, n_rows)
    items = rng.choice(n_items, lengths.sum(), p=weights / weights.sum())
    return pa.LargeListArray.from_arrays(np.concatenate(([0], lengths.cumsum())), items).to_pylist()


def independent(n_rows, chances, rng):
    return [np.flatnonzero(rng.random(len(chances)) < chances).tolist() for _ in range(n_rows)]


def with_long_baskets(n_rows, rng):
    return zipf(n_rows, 20_000, 8, rng) + independent(4, np.full(20_000, 0.15), rng)


def repeated(n_rows, rng):
    kinds = independent(300, np.linspace(0.05, 0.6, 60), rng)
    return [kinds[kind] for kind in rng.integers(len(kinds), size=n_rows)]


def quest(name, n_rows, *words):
    return lists_of(generated(f"{name}D{n_rows}", ".dat", *words))


# Each has a number of rows, a minimum support, and the way to make that many rows.
SHAPES = {
    "T25I10, another seed": (500_000, 0.003, lambda n, _: quest("T25I10", n, "--seed", 7)),
    "T15I6, 5,000 items": (500_000, 0.0002, lambda n, _: quest("T15I6", n, "--items", 5000)),
    "200,000 items, Zipf": (1_000_000, 0.00002, lambda n, rng: zipf(n, 200_000, 10, rng)),
    "short baskets": (10_000_000, 0.0001, lambda n, rng: zipf(n, 2000, 2.5, rng)),
    "10,000 items, few rows": (500, 0.03, lambda n, rng: independent(n, np.full(10_000, 0.08), rng)),
    "four baskets of 3,000 items": (200_000, 0.0005, with_long_baskets),
    "300 kinds of row": (1_000_000, 0.02, repeated),
    "dense, independent": (300_000, 0.1, lambda n, rng: independent(n, np.linspace(0.1, 0.8, 40), rng)),
}


def main():
    headings = ("Rows", "Itemsets", "PyFIM s", "auto s", "Ratio", "rows s", "search s", "auto / best")
    table("Shape", *headings, "Time / a tenth's")
    for title in SHAPES:
        measure(title)


def measure(title):
    n_rows, support, make = SHAPES[title]
    rows = make(n_rows, np.random.default_rng(0))
    baskets, tenth = pm.load(rows), pm.load(rows[::10])

    def timed(data, **options):
        return fastest(lambda: pm.mine(data, support, threads=1, **options), repeats=2)

    auto, itemsets = timed(baskets)
    forced = [timed(baskets, plan=plan) for plan in ("rows", "search")]
    theirs, their_total = pyfim_count(rows, itemsets.min_count, repeats=1)
    for total in (their_total, *(len(found) for _, found in forced)):
        require_equal(len(itemsets), total)
    by_rows, by_search = (seconds for seconds, _ in forced)
    # A tenth of few rows is another job altogether, since chance alone then makes itemsets frequent.
    growth = auto / timed(tenth)[0] if itemsets.min_count >= 100 else ""
    comparison = (theirs, auto, theirs / auto, by_rows, by_search, auto / min(by_rows, by_search))
    row(title, len(rows), len(itemsets), *comparison, growth)
