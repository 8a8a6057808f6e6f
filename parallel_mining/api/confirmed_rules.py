"""The public face of Tertius's rules."""

import operator
import os
from collections.abc import Iterator, Sequence
from typing import Any

from parallel_mining.api.display import ROWS_SHOWN, View, counted
from parallel_mining.api.itemsets import ITERATION_BATCH
from parallel_mining.api.plots import Plottable
from parallel_mining.api.tabular import Tabular, label_tuples, rule_type
from parallel_mining.cluster.team import Team
from parallel_mining.export.confirmed import fields_of, pieces_of
from parallel_mining.export.outputs import suffix_of, write_on_root, writer_for
from parallel_mining.export.report.excerpt import Excerpt, confirmed_excerpt
from parallel_mining.export.text import quoted_if_unsafe
from parallel_mining.patterns.confirmed import Confirmed


class ConfirmedRules(Tabular, Plottable):
    """Rules whose antecedent implies one or another literal of the consequent, best confirmed first.

    A rule is a named tuple of the columns. With a communicator every rank holds them all; `save` and the
    `to_*` methods are collective, and tables arrive on rank 0.
    """

    def __init__(self, rules: Confirmed, team: Team) -> None:
        self._rules, self._team = rules, team
        self.n_rules, self.n_transactions = rules.n_rules, rules.n_rows
        self.parameters, self.stats = rules.parameters, rules.stats
        self.columns = [field.name for field in fields_of(rules)]
        self._rule_type = rule_type(tuple(self.columns))

    @property
    def digest(self) -> str:
        """Identifies the rules and their counts."""
        return self._rules.digest()

    def __len__(self) -> int:
        return self.n_rules

    def __repr__(self) -> str:
        return self.view().text()

    def _repr_html_(self) -> str:
        return self.view().html()

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, self.n_rules, ITERATION_BATCH):
            yield from self._between(start, start + ITERATION_BATCH)

    def __getitem__(self, position: int) -> Any:
        start = range(self.n_rules)[operator.index(position)]
        return self._between(start, start + 1)[0]

    def view(self, n_shown: int = ROWS_SHOWN) -> View:
        rows = [
            [*(f"{number:.6f}" for number in numbers), _sentence(antecedent, consequent)]
            for antecedent, consequent, *numbers in self._between(0, n_shown)
        ]
        title = f"Tertius rules: {self.n_rules:,}, measured on {counted(self.n_transactions, 'row')}"
        return View(title, [*self._rules.measures, "rule"], rows, self.n_rules - len(rows))

    def to_arrow(self) -> Any:
        """A table of the columns; None on ranks other than 0."""
        from parallel_mining.export.arrow import Tables

        with self._team.together():
            tables = Tables(fields_of(self._rules), self._rules.labels)
            return tables.join(pieces_of(self._rules, tables)) if self._team.is_root else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the suffix names, or text to standard output for `-`."""
        with self._team.together():
            if not self._team.is_root:
                return
            if (suffix := suffix_of(path)) == ".h5":
                from parallel_mining.export.confirmed_file import save_confirmed

                save_confirmed(self._rules, path)
            elif suffix == ".html":
                self._save_report(path)
            else:
                writer = writer_for(suffix, fields_of(self._rules), self._rules.labels)
                write_on_root(path, writer, pieces_of(self._rules, writer), self._team)

    def _excerpt(self) -> Excerpt:
        return confirmed_excerpt(self._rules)

    def _between(self, start: int, stop: int) -> list[Any]:
        left, right, *numbers = self._rules.columns(start, stop)
        sides = [label_tuples(side, self._rules.labels) for side in (left, right)]
        return list(map(self._rule_type, *sides, *(column.tolist() for column in numbers), strict=True))


def _sentence(antecedent: Sequence[str], consequent: Sequence[str]) -> str:
    body, head = (
        " and ".join(map(quoted_if_unsafe, antecedent)),
        " or ".join(map(quoted_if_unsafe, consequent)),
    )
    return f"{body or 'TRUE'} => {head or 'FALSE'}"
