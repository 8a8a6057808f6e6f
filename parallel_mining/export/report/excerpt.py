"""As much of a result as a page or a plot can hold, and the words that say how it was chosen."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from parallel_mining.data.labels import Labels
from parallel_mining.export import confirmed, itemsets
from parallel_mining.export.columns import Columns, Field
from parallel_mining.export.rules import columns_of, fields_of
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.patterns.confirmed import Confirmed
from parallel_mining.patterns.measures import Contingency
from parallel_mining.patterns.ordering import Naming, first_itemsets
from parallel_mining.patterns.result import Result
from parallel_mining.patterns.rule_order import merits_of
from parallel_mining.patterns.rule_set import RuleSet, joined_rules, taken
from parallel_mining.patterns.units import in_rows

# A browser filters and redraws this many without keeping the reader waiting.
MOST_ROWS = 10_000
LEADING_MEASURES = ("support", "confidence", "lift")


class Excerpt(NamedTuple):
    """`kind` is "itemsets", "rules" or "tertius". The result has `total` rows, of which these are some."""

    kind: str
    labels: Labels
    sides: dict[str, Rows]
    measures: dict[str, Array]
    total: int
    choice: str
    source: Result | RuleSet | Confirmed

    @property
    def noun(self) -> str:
        return "itemsets" if self.kind == "itemsets" else "rules"

    @property
    def unit(self) -> str:
        return "rows" if self.kind == "tertius" or "fuzzy_sets" in self.source.parameters else "baskets"

    @property
    def n_shown(self) -> int:
        return next(iter(self.sides.values())).n_rows

    @property
    def caveat(self) -> str:
        """Empty if nothing is left out."""
        shown = f"Showing {self.n_shown:,} of {readable(self.total)} {self.noun}: {self.choice}."
        return shown * (self.n_shown < self.total)


def readable(number: int) -> str:
    return f"{number:,}" if number < 10**18 else f"{Decimal(number):.3e}"


def itemsets_excerpt(result: Result, naming: Naming) -> Excerpt:
    """Collective."""
    rows, counts = first_itemsets(result, naming, min(MOST_ROWS, result.n_itemsets))
    parts = _parts(
        naming.labels, itemsets.FIELDS, (rows, in_rows(counts, result.parameters), counts / result.n_rows)
    )
    return Excerpt("itemsets", *parts, result.n_itemsets, "the most frequent", result)


def confirmed_excerpt(rules: Confirmed) -> Excerpt:
    parts = _parts(rules.labels, confirmed.fields_of(rules), rules.columns(0, MOST_ROWS))
    return Excerpt("tertius", *parts, rules.n_rules, "the best confirmed", rules)


def rules_excerpt(rules: RuleSet) -> Excerpt:
    """The best by each measure, and a sample that shows the shape of the rest. Only the root has rows."""
    measures = list(dict.fromkeys(filter(None, (*LEADING_MEASURES, rules.parameters.get("sort")))))
    n_each = MOST_ROWS // (len(measures) + 1)
    best = _best_positions(rules, measures, n_each)
    n_others = rules.n_rules - len(best)
    n_sampled = min(MOST_ROWS - len(best), n_others)
    among_others = np.arange(n_sampled) * n_others // max(n_sampled, 1)
    sampled = among_others + np.searchsorted(best - np.arange(len(best)), among_others, side="right")
    batch = _rules_at(rules.batches, np.union1d(best, sampled))
    choice = (
        f"the best {n_each:,} by each of {', '.join(measures[:-1])} and {measures[-1]}, "
        f"and {n_sampled:,} taken at even steps from the rest"
    )
    parts = _parts(rules.labels, fields_of(rules), columns_of(rules, batch))
    return Excerpt("rules", *parts, rules.n_rules, choice, rules)


def _best_positions(rules: RuleSet, measures: list[str], n_each: int) -> Array:
    """Rising. Among equals the earlier rule wins."""
    leaders = dict.fromkeys(measures, np.empty((2, 0), np.int64))
    first = 0
    for batch in rules.batches:
        table = Contingency(batch, rules.n_rows)
        for measure, held in leaders.items():
            merits = merits_of(measure, table)
            entering = np.flatnonzero(
                merits > held[0, -1] if held.shape[1] == n_each else np.ones(len(merits))
            )
            both = np.hstack((held, [merits[entering], first + entering]))
            leaders[measure] = both[:, np.argsort(-both[0], kind="stable")[:n_each]]
        first += len(batch.counts)
    return np.unique(np.hstack(list(leaders.values()))[1])


def _rules_at(batches: Iterable[RuleBatch], positions: Array) -> RuleBatch:
    no_rows, no_counts = Rows(np.zeros(1, np.int64), np.empty(0, np.int32)), np.empty(0, np.int64)
    found = [RuleBatch(no_rows, no_rows, no_counts, no_counts, no_counts, np.empty(0))]
    for batch in batches:
        n_inside = np.searchsorted(positions, len(batch.counts))
        found += [taken(batch, positions[:n_inside])] if n_inside else []
        positions = positions[n_inside:] - len(batch.counts)
    return joined_rules(found)


def _parts(
    labels: Labels, fields: Sequence[Field], columns: Columns
) -> tuple[Labels, dict[str, Rows], dict[str, Any]]:
    """The labels that are used, the columns of items numbered by them, and the columns of numbers."""
    named = {field.name: column for field, column in zip(fields, columns, strict=True)}
    sides = {name: named.pop(name) for name in list(named) if isinstance(named[name], Rows)}
    used = np.unique(np.concatenate([side.items for side in sides.values()]))
    renumbered = {name: Rows(side.offsets, np.searchsorted(used, side.items)) for name, side in sides.items()}
    return labels.take(used), renumbered, named
