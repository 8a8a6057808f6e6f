"""Rules on one thread: listing them beside PyFIM, the memory of dropping redundant ones, and recommending."""

import random

import fim
import pyarrow.compute as pc

import parallel_mining as pm
from benchmarks.measure import WORK, fastest, lists_of, pmine, public_data, require_equal, row, table

# Data, minimum count and confidence in percent, for over 5 million rules with one-item consequents.
LISTED = [("chess", 1700, 80), ("mushroom", 600, 80), ("accidents_10k", 1950, 80)]
REDUNDANCY_COUNTS = [2280, 2150, 2000]
N_BASKETS = 1_000_000
N_CHECKED = 300


def main():
    folder = public_data()
    table("Data", "Min count", "Confidence", "Rules", "PyFIM to list s", "pmine to Arrow s", "Ratio")
    for name, min_count, percent in LISTED:
        listing(name, folder / "fimi" / f"{name}.dat.gz", min_count, percent)
    table("Rules of chess", "Non-redundant", "Process s", "Peak MB", "Peak MB with the filter off")
    for min_count in REDUNDANCY_COUNTS:
        redundancy(folder / "fimi" / "chess.dat.gz", min_count)
    table("Rules of Groceries", "Baskets", "Recommendations", "To Arrow s", "Baskets a second")
    recommending(folder / "files" / "groceries.csv")


def listing(name, path, min_count, percent):
    rows, baskets = lists_of(path), pm.load(path)

    def ours():
        return (
            pm.mine(baskets, min_count=min_count, threads=1).rules(f"{percent}%", max_consequent=1).to_arrow()
        )

    def theirs(miner):
        # PyFIM compares floats, so a hair less keeps the rules that tie with the threshold.
        options = {"target": "r", "supp": -min_count, "conf": percent - 1e-9, "mode": "o", "zmin": 2}
        seconds, rules = fastest(lambda: miner(rows, report="ascl", **options), repeats=2)
        return seconds, len(rules), sum(rule[2] for rule in rules), sum(rule[0] for rule in rules)

    their_seconds, *their_totals = min(map(theirs, (fim.eclat, fim.fpgrowth)))
    our_seconds, rules = fastest(ours, repeats=4)
    consequents = pc.list_flatten(rules["consequent"]).cast("int64")
    require_equal([len(rules), pc.sum(rules["count"]).as_py(), pc.sum(consequents).as_py()], their_totals)
    row(name, min_count, f"{percent}%", len(rules), their_seconds, our_seconds, their_seconds / our_seconds)


def redundancy(path, min_count):
    saved = WORK / "rules.h5"
    words = [
        "rules",
        path,
        "--min-count",
        min_count,
        "--min-confidence",
        0,
        "--max-consequent",
        1,
        "--threads",
        1,
    ]
    unfiltered = pmine(*words, "-o", saved)
    rules = pm.open_result(saved)
    filtered = pmine(*words, "--non-redundant", "-o", WORK / "non-redundant.h5")
    kept = {rule[:2] for rule in pm.open_result(WORK / "non-redundant.h5")}
    require_equal(kept ^ non_redundant(rules), set())
    row(len(rules), len(kept), filtered.seconds, filtered.peak_bytes / 1e6, unfiltered.peak_bytes / 1e6)


def non_redundant(rules):
    """Of rules at any confidence, in whose order each comes after those with a smaller antecedent."""
    best, kept = {}, set()
    for left, right, _, _, confidence, _, right_count in rules.filter(measures="consequent_count"):
        best[(), right] = right_count / rules.n_transactions
        rival = max(best[left[:place] + left[place + 1 :], right] for place in range(len(left)))
        best[left, right] = max(confidence, rival)
        if confidence > rival:
            kept.add((left, right))
    return kept


def recommending(path):
    rules = pm.mine(path, "0.1%", threads=1).rules(0.5, max_consequent=1)
    groceries = [[label.strip() for label in line.split(",")] for line in path.read_text().splitlines()]
    drawn = random.Random(0).choices(groceries, k=N_BASKETS)
    baskets = pm.load(drawn)
    # Filtering gives new rules, which have yet to build their index.
    seconds, advice = fastest(lambda: rules.filter().recommend(baskets).to_arrow())
    ranked = sorted(rules, key=lambda rule: (-rule.confidence, -rule.lift))
    expected = []
    for basket in map(set, drawn[:N_CHECKED]):
        offered = (rule.consequent[0] for rule in ranked if basket.issuperset(rule.antecedent))
        expected += [item for item in dict.fromkeys(offered) if item not in basket][:5]
    require_equal(advice.filter(pc.field("basket") < N_CHECKED)["item"].to_pylist(), expected)
    row(len(rules), N_BASKETS, len(advice), seconds, N_BASKETS / seconds)
