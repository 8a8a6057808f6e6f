"""Sorting rules by a measure. Each travels through the itemsets' sort as a row, with its merit for a count."""

from collections.abc import Iterator
from itertools import accumulate, tee

import numpy as np

from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.listing import NO_LIMIT, Batch
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.patterns.measures import BEST_WHEN_LOW, Contingency, measured
from parallel_mining.patterns.merging import merged, refitted
from parallel_mining.patterns.ordering import in_order
from parallel_mining.patterns.rule_set import (
    BATCH_RULES,
    RuleSet,
    rules_between,
    runs_of,
    side_by_side,
    taken,
)

# A row opens with six 64-bit numbers: the position, the antecedent's length, three counts, the improvement.
HEADER_ITEMS = 12


def sorted_by(rules: RuleSet, measure: str, n_wanted: int | None = None) -> RuleSet:
    """Best first and NaN last. Equals stay in their order. Collective."""

    def sort_run(placed: tuple[int, RuleBatch]) -> Batch:
        first, batch = placed
        merits = merits_of(measure, Contingency(batch, rules.n_rows))
        contenders = np.arange(len(merits))
        if n_wanted and n_wanted < len(merits):
            contenders = np.flatnonzero(merits >= np.partition(merits, -n_wanted)[-n_wanted])
        rows = _packed(taken(batch, contenders), first + contenders)
        return in_order(Batch(rows, merits[contenders]), n_wanted)

    rules.job.journal.show("sorting")
    batches, copies = tee(rules.batches)
    firsts = accumulate((len(batch.counts) for batch in copies), initial=0)
    runs = rules.job.spread(sort_run, zip(firsts, batches, strict=False))
    ordered = map(_unpacked, _in_batches(merged(runs, rules.job)))
    return rules.holding(rules_between(ordered, 0, n_wanted or NO_LIMIT))


def merits_of(measure: str, table: Contingency) -> Array:
    """Integers that rise as the measure gets better."""
    values = measured(measure, table) * (-1.0 if measure in BEST_WHEN_LOW else 1.0) + 0.0
    bits = values.view(np.int64)
    return np.where(np.isnan(values), -NO_LIMIT, np.where(bits < 0, bits ^ NO_LIMIT, bits))


def _in_batches(chunks: Iterator[Batch]) -> Iterator[Batch]:
    return refitted(chunks, None, BATCH_RULES, BATCH_RULES * 2 * HEADER_ITEMS)


def _packed(rules: RuleBatch, positions: Array) -> Rows:
    numbers = (positions, rules.antecedents.lengths, *rules[2:5], rules.improvements.view(np.int64))
    headers = np.column_stack(numbers).view(np.int32)
    # Made negative, the position alone breaks ties.
    headers[:, 0], headers[:, 1] = divmod(positions - (1 << 62), 1 << 31)
    header_rows = Rows(np.arange(len(positions) + 1) * HEADER_ITEMS, headers.ravel())
    return side_by_side(header_rows, rules.antecedents, rules.consequents)


def _unpacked(batch: Batch) -> RuleBatch:
    offsets, items = batch.rows
    headers = runs_of(items, offsets, np.full(len(batch.counts), HEADER_ITEMS)).items
    _, lengths, both, left, right, improvements = headers.reshape(-1, HEADER_ITEMS).view(np.int64).T.copy()
    starts = offsets[:-1] + HEADER_ITEMS
    antecedents = runs_of(items, starts, lengths)
    consequents = runs_of(items, starts + lengths, offsets[1:] - starts - lengths)
    return RuleBatch(antecedents, consequents, both, left, right, improvements.view(np.float64))
