"""Measuring rules on other baskets than those they were found in."""

from dataclasses import replace

import numpy as np

from parallel_mining.counting.given import with_counts
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.patterns.rule_set import RuleSet, side_by_side


def evaluated(rules: RuleSet, transactions: Transactions) -> RuleSet:
    """The same rules in the same order, with other counts. No threshold holds for these. Collective."""
    data_ids = rules.labels.ids_among(transactions.catalogue.labels)
    itemsets = (
        rows for left, right, *_ in rules.batches for rows in (side_by_side(left, right), left, right)
    )
    counts = (batch.counts.copy() for batch in with_counts(rules.job, transactions, data_ids, itemsets))
    originals = iter(rules.batches)
    recounted = (
        RuleBatch(*next(originals)[:2], both, left, right, np.full(len(both), np.nan))
        for both, left, right in zip(counts, counts, counts, strict=True)
        if rules.job.team.is_root
    )
    parameters = {
        "input": transactions.name,
        "fingerprint": transactions.catalogue.fingerprint,
        "rules_from": rules.parameters.get("input"),
        "min_count": 0,
        "measures": [name for name in rules.parameters["measures"] if name != "improvement"],
        "has_improvements": False,
    }
    return replace(rules, n_rows=len(transactions), parameters=parameters, stats={}).holding(recounted)
