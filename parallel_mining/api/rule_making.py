"""The steps from itemsets to rules: thresholds, significance, redundancy, order and the first N."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from parallel_mining.api.load import require_same
from parallel_mining.api.rule_options import RuleOptions
from parallel_mining.api.subset_counts import subset_counts
from parallel_mining.data.labels import Labels
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.count_table import CountTable
from parallel_mining.kernels.rules import ANTECEDENT, CONSEQUENT, RuleBatch
from parallel_mining.kernels.segments import ANY_LENGTH
from parallel_mining.patterns.measures import Bound, Contingency
from parallel_mining.patterns.result import Result
from parallel_mining.patterns.rule_order import sorted_by
from parallel_mining.patterns.rule_set import RuleSet, kept, n_marked
from parallel_mining.patterns.rules import (
    DEFAULT_MOST_RULES,
    Recipe,
    demands_of,
    empty_memo,
    make_rules,
    refuse_sure_excess,
    too_many_rules,
    with_improvements,
)
from parallel_mining.patterns.significance import significant
from parallel_mining.patterns.units import in_rows


def rules_of(result: Result, options: RuleOptions) -> RuleSet:
    """Collective."""
    job, confidence = result.job, options.required_confidence()
    require_reach(result.parameters, result.n_rows, options)
    require_same(job, options)
    most_rules = options.max_rules or DEFAULT_MOST_RULES
    longest_consequent = min(options.max_consequent or ANY_LENGTH, ANY_LENGTH)
    # The kernel sees to the least confidence.
    bounds = [bound for bound in options.bounds if bound != ("confidence", confidence, True)]
    if not (bounds or options.non_redundant or options.antecedent or options.consequent):
        refuse_sure_excess(result, longest_consequent, most_rules)
    only_nearest = longest_consequent == 1 and not options.needs_improvements
    with subset_counts(result, only_nearest) as (naming, table), job.journal.phase("rules"):
        sides, n_placed = _sides(options, naming.labels, result.known_labels)
        demands = demands_of(confidence, result.n_rows, longest_consequent, sides, n_placed)
        memo = empty_memo(result, _sign_suffices(options)) if options.needs_improvements else None
        sift = partial(_sifted, options, bounds, result.n_rows, memo)
        batches, n_rules = make_rules(result, naming.new_ids, table, Recipe(demands, sift, most_rules))
    parameters = options.parameters_after(result.parameters) | {
        "has_improvements": options.needs_improvements
    }
    with job.journal.phase("rules"):
        rules = RuleSet(job, naming.labels, result.n_rows, parameters, batches, n_rules, result.stats)
        return _finished(rules, options)


def refined(rules: RuleSet, options: RuleOptions) -> RuleSet:
    """The same steps on rules that are already made. Collective."""
    if options.needs_improvements:
        _require_improvements(rules)
    sides, n_placed = _sides(options, rules.labels, rules.labels)

    def qualifies(batch: RuleBatch) -> Array:
        n_in_place = n_marked(batch.antecedents, sides == ANTECEDENT)
        n_in_place += n_marked(batch.consequents, sides == CONSEQUENT)
        is_short = batch.consequents.lengths <= min(options.max_consequent or ANY_LENGTH, ANY_LENGTH)
        return (n_in_place == n_placed) & is_short & _meets(options.bounds, batch, rules.n_rows)

    rules = replace(rules, parameters=options.parameters_after(rules.parameters))
    if options.bounds or n_placed or options.max_consequent:
        rules = rules.where(qualifies)
    if options.non_redundant and not options.significance:
        rules = rules.where(_improves)
    if options.max_rules and rules.n_rules > options.max_rules:
        raise too_many_rules(options.max_rules)
    return _finished(rules, options)


def require_reach(parameters: dict[str, Any], n_rows: int, options: RuleOptions) -> None:
    """Refuse a threshold below the one that a result was made with, since rules would be missing."""
    for measure, value, is_least in options.bounds:
        asked = {"count": math.ceil(value), "support": math.ceil(value * n_rows), "confidence": float(value)}
        name = "confidence" if measure == "confidence" else "count"
        if is_least and measure in asked and asked[measure] < (reached := parameters.get(f"min_{name}", 0)):
            reached = in_rows(reached, parameters) if name == "count" else reached
            raise InputError(
                f"--min-{measure} asks for more than this result holds, which was made with --min-{name} "
                f"{reached}; leave it out, or make the rules from the data"
            )


def _require_improvements(rules: RuleSet) -> None:
    if not rules.parameters["has_improvements"]:
        raise InputError(
            "improvement and redundancy take the itemsets' counts, which rules do not keep; "
            "make the rules again with --measures improvement or --non-redundant"
        )


def _sides(options: RuleOptions, labels: Labels, known: Labels) -> tuple[Array, int]:
    """Where each item must stand, and how many are named. A known item may be too rare to be in `labels`."""
    sides = np.zeros(len(labels), np.uint8)
    for side, (option, names) in zip((ANTECEDENT, CONSEQUENT), options.placed_items.items(), strict=True):
        known.ids_of(names, option)
        sides[labels.marks(names)] = side
    return sides, len(options.antecedent) + len(options.consequent)


def _sifted(
    options: RuleOptions,
    bounds: list[Bound],
    n_rows: int,
    memo: Array | None,
    batch: RuleBatch,
    table: CountTable,
) -> RuleBatch:
    """Redundant rules stay for now if there is a test of significance, since they count among its tests."""
    last = [bound for bound in bounds if bound.measure == "improvement"]
    batch = kept(batch, _meets([bound for bound in bounds if bound not in last], batch, n_rows))
    if memo is not None:
        batch = with_improvements(batch, table, memo, _sign_suffices(options))
        batch = kept(batch, _meets(last, batch, n_rows))
    return kept(batch, _improves(batch)) if options.non_redundant and not options.significance else batch


def _sign_suffices(options: RuleOptions) -> bool:
    """Whether it only matters that an improvement is not positive, and not by how much."""
    return options.non_redundant and all(bound.measure != "improvement" for bound in options.bounds)


def _finished(rules: RuleSet, options: RuleOptions) -> RuleSet:
    if options.significance:
        rules = significant(rules, options.significance, str(options.adjust))
        rules = rules.where(_improves) if options.non_redundant else rules
    if options.sort:
        return sorted_by(rules, options.sort, options.top)
    return rules.holding(rules.between(0, options.top)) if options.top else rules


def _meets(bounds: list[Bound], batch: RuleBatch, n_rows: int) -> Array:
    table, meets = Contingency(batch, n_rows), np.ones(len(batch.counts), np.bool_)
    for bound in bounds:
        meets &= bound.is_met(table)
    return meets


def _improves(batch: RuleBatch) -> Array:
    return batch.improvements > 0
