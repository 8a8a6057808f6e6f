"""The public face of association rules."""

import operator
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np

from parallel_mining.api.display import rules_view
from parallel_mining.api.evaluation import evaluated
from parallel_mining.api.load import transactions_of
from parallel_mining.api.mining_options import labels_in
from parallel_mining.api.plots import Plottable
from parallel_mining.api.recommendations import Recommendations, for_one_basket, numbered_blocks
from parallel_mining.api.rule_making import refined
from parallel_mining.api.rule_options import RuleOptions
from parallel_mining.api.tabular import Tabular, broadcasts, label_tuples, rule_type
from parallel_mining.api.thresholds import at_least_one
from parallel_mining.data.transactions import BLOCK_ENTRIES
from parallel_mining.errors import InputError
from parallel_mining.export.outputs import suffix_of
from parallel_mining.export.report.excerpt import Excerpt, rules_excerpt
from parallel_mining.export.rules import columns_of, fields_of, rules_table, write_rules
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.patterns.recommending import Recommender
from parallel_mining.patterns.rule_set import RuleSet, n_marked, taken
from parallel_mining.patterns.units import row_weight

DEFAULT_TOP = 5


class Rules(Tabular, Plottable):
    """Association rules in a fixed order. A rule is a named tuple of the columns.

    With a communicator, every rank knows the total. All else is collective, and tables arrive on rank 0.
    """

    def __init__(self, rule_set: RuleSet) -> None:
        self.rule_set = rule_set
        self._team = rule_set.job.team
        self._rule_type = rule_type(tuple(self.columns))

    @property
    def n_rules(self) -> int:
        return self.rule_set.n_rules

    @property
    def n_transactions(self) -> int:
        return self.rule_set.n_rows // row_weight(self.parameters)

    @property
    def parameters(self) -> dict[str, Any]:
        return self.rule_set.parameters

    @property
    def stats(self) -> dict[str, Any]:
        return self.rule_set.stats

    @property
    def columns(self) -> list[str]:
        return [field.name for field in fields_of(self.rule_set)]

    def __len__(self) -> int:
        return self.n_rules

    def __repr__(self) -> str:
        return rules_view(self.rule_set).text()

    def _repr_html_(self) -> str:
        return rules_view(self.rule_set).html()

    def __iter__(self) -> Iterator[Any]:
        """Every rank is given all rules."""
        return self._rules_in(self.rule_set.batches)

    def __getitem__(self, key: Any) -> Any:
        """The rule at a position, the `Rules` of a slice, or the rule `[antecedent, consequent]`."""
        if isinstance(key, tuple):
            if not (found := list(self._rules_in(self._matches(*key)))):
                raise KeyError(key)
            return found[0]
        if isinstance(key, slice):
            start, stop, step = key.indices(self.n_rules)
            if step != 1:
                raise ValueError("a slice of rules takes no step")
            with self._team.together():
                return Rules(self.rule_set.holding(self.rule_set.between(start, stop)))
        if not -self.n_rules <= (position := operator.index(key)) < self.n_rules:
            raise IndexError(f"there is no rule {position} among {self.n_rules:,}")
        (rule,) = self[position : position + 1 or None]
        return rule

    def __contains__(self, rule: Any) -> bool:
        return bool(list(self._rules_in(self._matches(*rule[:2]))))

    def filter(self, **options: Any) -> Rules:
        """The rules that pass. Takes the keywords of `Itemsets.rules`, such as `min_lift` or `consequent`."""
        with self._team.together():
            return Rules(refined(self.rule_set, RuleOptions.of(options, row_weight(self.parameters))))

    def sort(self, by: str) -> Rules:
        """The rules by a measure, best first."""
        return self.filter(sort=by)

    def top(self, n: int = 10, by: str | None = None) -> Rules:
        """The first `n` rules, or the best by a measure."""
        return self.filter(sort=by, top=n) if n else self[:0]

    def recommend(self, baskets: Any, top: int = DEFAULT_TOP, **reader_options: Any) -> Any:
        """Up to `top` items that a basket lacks, by the confidence and then the lift of the best rule for each.

        One basket, as a list, tuple or set of labels, gives a list. Anything else that `load` accepts, such as
        a list of lists or a path, gives `Recommendations`.
        """
        with self._team.together():
            top, recommender = at_least_one(top, "--top"), self._recommender
            if self._team.broadcast(_is_one_basket(baskets)):
                return for_one_basket(
                    self.rule_set, recommender, self._team.broadcast(labels_in(baskets)), top
                )
            transactions = transactions_of(baskets, self.rule_set.job, **reader_options)
            return Recommendations(self.rule_set, recommender, transactions, top)

    def evaluate(self, data: Any, **reader_options: Any) -> Rules:
        """The same rules in the same order, measured on other baskets, such as held-out or newer ones."""
        with self._team.together():
            self._require_whole_rows("evaluate")
            return Rules(evaluated(self.rule_set, transactions_of(data, self.rule_set.job, **reader_options)))

    def baskets(self, rule: Any, data: Any, **reader_options: Any) -> list[Any]:
        """The ids, or the row numbers from 0, of the baskets that hold both sides of a rule."""
        with self._team.together():
            self._require_whole_rows("baskets")
            labels = self.rule_set.labels
            wanted = [label for side in rule[:2] for label in labels_in(side)]
            is_wanted = np.isin(np.arange(len(labels)), labels.ids_of(wanted, "baskets"))
            transactions = transactions_of(data, self.rule_set.job, **reader_options)
            ids = []
            for first_row, block in numbered_blocks(transactions, self.rule_set, BLOCK_ENTRIES):
                rows = first_row + np.flatnonzero(n_marked(block, is_wanted) == is_wanted.sum())
                ids += transactions.ids_of(rows).to_pylist()
            return self._team.broadcast(ids)

    def to_arrow(self, measures: Any = None) -> Any:
        """A table of the columns and any further `measures`; None on ranks other than 0."""
        with self._team.together():
            return rules_table(self.filter(measures=measures).rule_set)

    def to_mlxtend(self) -> Any:
        """The frame that mlxtend's `association_rules` returns, with frozensets on both sides."""
        from parallel_mining.export.mlxtend import NEEDED, rules_frame

        return rules_frame(self.to_arrow(NEEDED), self.n_transactions)

    def save(self, path: str | os.PathLike[str], measures: Any = None) -> None:
        """Write the format that the suffix names, or text to standard output for `-`."""
        with self._team.together():
            rules = self.filter(measures=measures).rule_set
            if suffix_of(path) == ".h5":
                from parallel_mining.export.rules_file import save_rules

                save_rules(rules, path)
            elif suffix_of(path) == ".html":
                Rules(rules)._save_report(path)
            else:
                write_rules(rules, path)

    @cached_property
    def _recommender(self) -> Recommender:
        return Recommender(self.rule_set)

    def _excerpt(self) -> Excerpt:
        return rules_excerpt(self.rule_set)

    def _require_whole_rows(self, method: str) -> None:
        if row_weight(self.parameters) != 1:
            raise InputError(
                f"{method} counts rows that hold an item or lack it, and these rules are fuzzy; "
                "mine the other table with the same sets, and compare the rules"
            )

    def _matches(self, antecedent: Any, consequent: Any) -> Iterator[RuleBatch]:
        wanted = [labels_in(side) for side in (antecedent, consequent)]
        marks = list(map(self.rule_set.labels.marks, wanted))
        for batch in self.rule_set.batches:
            is_match = np.ones(len(batch.counts), np.bool_)
            for rows, labels, is_marked in zip(batch[:2], wanted, marks, strict=True):
                is_match &= (rows.lengths == len(labels)) & (n_marked(rows, is_marked) == len(labels))
            if is_match.any():
                yield taken(batch, np.flatnonzero(is_match))
                return

    def _rules_in(self, batches: Iterable[RuleBatch]) -> Iterator[Any]:
        """The root's rules, on every rank."""
        for batch in broadcasts(self._team, batches):
            left, right, *numbers = columns_of(self.rule_set, batch)
            sides = [label_tuples(side, self.rule_set.labels) for side in (left, right)]
            yield from map(self._rule_type, *sides, *(column.tolist() for column in numbers), strict=True)


def _is_one_basket(value: Any) -> bool:
    is_flat = isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", None) == 1
    return is_flat and all(isinstance(label, str | Number) for label in value)
