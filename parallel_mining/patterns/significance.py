"""Fisher's test on every rule, adjusted for the number of rules tested."""

from collections.abc import Iterable

import numpy as np

from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.listing import Batch
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.patterns.measures import Contingency, measured
from parallel_mining.patterns.merging import merged
from parallel_mining.patterns.rule_set import RuleSet

ADJUSTMENTS = ("bonferroni", "holm", "bh")


def significant(rules: RuleSet, alpha: float, adjust: str) -> RuleSet:
    """The rules whose adjusted p is at most `alpha`. Collective."""

    def chances(batch: RuleBatch) -> Array:
        return measured("fisher_p", Contingency(batch, rules.n_rows))

    def sorted_run(batch: RuleBatch) -> Batch:
        """The sort takes falling counts, and the bits of a positive float rise with it."""
        bits = np.sort(chances(batch)).view(np.int64)
        return Batch(Rows(np.zeros(len(bits) + 1, np.int64), np.empty(0, np.int32)), -bits)

    job = rules.job
    job.journal.show("testing rules")
    if adjust == "bonferroni":
        return rules.where(lambda batch: chances(batch) * rules.n_rules <= alpha)
    rising = ((-run.counts).view(np.float64) for run in merged(job.spread(sorted_run, rules.batches), job))
    largest = job.team.broadcast(_largest_passing(rising, rules.n_rules, alpha, adjust))
    return rules.where(lambda batch: chances(batch) <= largest)


def _largest_passing(rising: Iterable[Array], n_tests: int, alpha: float, adjust: str) -> float:
    """Holm stops at the first p that fails; Benjamini and Hochberg go on to the last that passes."""
    largest, n_smaller = -1.0, 0
    for chances in rising:
        ranks = n_smaller + 1 + np.arange(len(chances))
        n_smaller += len(chances)
        if adjust == "bh":
            largest = chances[chances * n_tests <= alpha * ranks].max(initial=largest)
            continue
        passes = np.logical_and.accumulate(chances * (n_tests + 1 - ranks) <= alpha)
        largest = chances[passes].max(initial=largest)
        if not passes.all():
            break
    return float(largest)
