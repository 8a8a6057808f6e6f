"""The first rows of a result, as a person reads them in a terminal or a notebook."""

import html
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from parallel_mining.api.tabular import label_tuples
from parallel_mining.export.rules import columns_of
from parallel_mining.export.text import in_braces
from parallel_mining.patterns.measures import COUNTS, PERCENTAGES
from parallel_mining.patterns.rule_set import RuleSet
from parallel_mining.patterns.units import in_rows, row_weight

ROWS_SHOWN = 10


class View(NamedTuple):
    """The last column is text, whose width does not matter. The others are numbers, set to the right."""

    title: str
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    n_more: int = 0

    def lines(self, advice: str = "") -> list[str]:
        more = [f"... and {self.n_more:,} more{advice}"] if self.n_more else []
        return [*aligned([self.headings, *self.rows], len(self.headings) - 1), *more] if self.rows else []

    def summary(self, if_empty: str, suffixes: str = ".parquet, .csv, .jsonl, .txt, .h5, .html") -> str:
        """What a command prints: the rows, and how to get the rest."""
        return "\n".join(self.lines(f": get them all with -o FILE ({suffixes}) or -o -")) or if_empty

    def text(self) -> str:
        return "\n".join([f"<{self.title}>", *self.lines()])

    def html(self) -> str:
        # A notebook would typeset whatever stands between two dollar signs, unless told not to.
        parts = ['<div class="tex2jax_ignore mathjax_ignore">', f"<p>{html.escape(self.title)}</p>"]
        if self.rows:
            body = "".join(_html_row(row, "td") for row in self.rows)
            parts.append(
                f"<table><thead>{_html_row(self.headings, 'th')}</thead><tbody>{body}</tbody></table>"
            )
            parts += [f"<p>... and {self.n_more:,} more</p>"] if self.n_more else []
        return "".join([*parts, "</div>"])


def itemsets_view(title: str, first: Iterable[tuple[Iterable[str], float, float]], n_itemsets: int) -> View:
    rows = [
        (number_text("count", count), number_text("support", support), itemset_text(items))
        for items, count, support in first
    ]
    return View(title, ("count", "support", "items"), rows, n_itemsets - len(rows))


def rules_view(rules: RuleSet) -> View:
    """Not collective, so only the root shows rows."""
    measures, rows = rules.parameters["measures"], []
    for batch in rules.between(0, ROWS_SHOWN):
        left, right, *numbers = columns_of(rules, batch)
        texts = map(
            rule_text, label_tuples(left, rules.labels), label_tuples(right, rules.labels), strict=True
        )
        for text, *values in zip(texts, *(column.tolist() for column in numbers), strict=True):
            rows.append([*map(number_text, measures, values, strict=True), text])
    n_rows = rules.n_rows // row_weight(rules.parameters)
    title = f"Rules: {rules.n_rules:,}, measured on {rows_text(n_rows, rules.parameters)}"
    return View(title, [*measures, "rule"], rows, rules.n_rules - len(rows))


def itemset_text(labels: Iterable[str]) -> str:
    return "{" + ", ".join(map(in_braces, labels)) + "}"


def rule_text(antecedent: Iterable[str], consequent: Iterable[str]) -> str:
    return f"{itemset_text(antecedent)} => {itemset_text(consequent)}"


def number_text(measure: str, value: Any) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if measure in COUNTS:
        return f"{value:,.1f}"
    return f"{100 * value:#.4g}%" if measure in PERCENTAGES else f"{value:#.4g}".rstrip(".")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rows_text(n_rows: int, parameters: dict[str, Any]) -> str:
    return counted(n_rows, "basket" if row_weight(parameters) == 1 else "row")


def threshold_text(result: Any) -> str:
    """Of `Itemsets` or `Rules`."""
    least = number_text("count", in_rows(result.parameters["min_count"], result.parameters))
    return f"in at least {least} of {rows_text(result.n_transactions, result.parameters)}"


def aligned(rows: Sequence[Sequence[str]], n_numbers: int) -> list[str]:
    """The first columns are numbers, set to the right."""
    widths = [max(len(row[column]) for row in rows) for column in range(n_numbers)]
    return ["  ".join([*map(str.rjust, row, widths, strict=False), *row[n_numbers:]]) for row in rows]


def _html_row(cells: Sequence[str], tag: str) -> str:
    sides = ["right"] * (len(cells) - 1) + ["left"]
    marked = (
        f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
        for cell, side in zip(cells, sides, strict=True)
    )
    return f"<tr>{''.join(marked)}</tr>"
