"""The public face of association rules."""

import operator
import os
from collections import namedtuple
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from parallel_mining.api.display import rules_view
from parallel_mining.api.mining_options import labels_in
from parallel_mining.api.rule_making import refined
from parallel_mining.api.rule_options import RuleOptions
from parallel_mining.api.tabular import Tabular, label_tuples
from parallel_mining.export.outputs import suffix_of
from parallel_mining.export.rules import columns_of, fields_of, rules_table, write_rules
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.patterns.rule_set import RuleSet, n_marked, taken


class Rules(Tabular):
    """Association rules in a fixed order. A rule is a named tuple of the columns.

    With a communicator, every rank knows the total. All else is collective, and tables arrive on rank 0.
    """

    def __init__(self, rule_set: RuleSet) -> None:
        self.rule_set = rule_set
        self._team = rule_set.job.team
        self._rule_type: Any = namedtuple("Rule", self.columns)  # type: ignore[misc]

    @property
    def n_rules(self) -> int:
        return self.rule_set.n_rules

    @property
    def n_transactions(self) -> int:
        return self.rule_set.n_rows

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

    def filter(self, **options: Any) -> "Rules":
        """The rules that pass. Takes the keywords of `Itemsets.rules`, such as `min_lift` or `consequent`."""
        with self._team.together():
            return Rules(refined(self.rule_set, RuleOptions.of(options)))

    def sort(self, by: str) -> "Rules":
        """The rules by a measure, best first."""
        return self.filter(sort=by)

    def top(self, n: int = 10, by: str | None = None) -> "Rules":
        """The first `n` rules, or the best by a measure."""
        return self.filter(sort=by, top=n) if n else self[:0]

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
            else:
                write_rules(rules, path)

    def _matches(self, antecedent: Any, consequent: Any) -> Iterator[RuleBatch]:
        ids = self.rule_set.labels.ids
        wanted = [labels_in(side) for side in (antecedent, consequent)]
        marks = [np.isin(np.arange(len(ids)), [ids.get(label, -1) for label in side]) for side in wanted]
        for batch in self.rule_set.batches:
            is_match = np.ones(len(batch.counts), np.bool_)
            for rows, labels, is_marked in zip(batch[:2], wanted, marks, strict=True):
                is_match &= (rows.lengths == len(labels)) & (n_marked(rows, is_marked) == len(labels))
            if is_match.any():
                yield taken(batch, np.flatnonzero(is_match))
                return

    def _rules_in(self, batches: Iterable[RuleBatch]) -> Iterator[Any]:
        """The root's rules, on every rank."""
        remaining = iter(batches)
        while True:
            with self._team.together():
                batch = self._team.broadcast(next(remaining, None))
            if batch is None:
                return
            left, right, *numbers = columns_of(self.rule_set, batch)
            sides = [label_tuples(side, self.rule_set.labels) for side in (left, right)]
            yield from map(self._rule_type, *sides, *(column.tolist() for column in numbers))
