"""Recommendations for one basket or for many."""

import logging
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from parallel_mining.api.display import ROWS_SHOWN, View, counted, number_text, rule_text
from parallel_mining.api.tabular import Tabular, broadcasts, label_tuples
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.labels import ABSENT, Labels
from parallel_mining.data.transactions import Transactions
from parallel_mining.errors import InputError
from parallel_mining.export.columns import Coded, Columns, Encoder, Field
from parallel_mining.export.outputs import suffix_of, write_on_root, writer_for
from parallel_mining.export.rules import columns_of as rule_columns
from parallel_mining.export.rules import fields_of, small_stretches
from parallel_mining.export.text import in_braces
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.formatting import INTEGER, TEXT
from parallel_mining.patterns.recommending import Advice, Recommender
from parallel_mining.patterns.rule_set import BATCH_RULES, RULES_SHARE, RuleSet, some_rules

REASONS = ("count", "confidence", "lift")

log = logging.getLogger("parallel_mining")


class Recommendation(NamedTuple):
    """An item for a basket, and the best rule behind it. `basket` is an id, or a row number from 0."""

    basket: int | str
    rank: int
    item: str
    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]
    count: int  # type: ignore[assignment]  # hides tuple.count
    confidence: float
    lift: float


class Recommendations(Tabular):
    """A row for each recommended item, in the order of the baskets. Collective as `Rules` are."""

    def __init__(self, rules: RuleSet, recommender: Recommender, baskets: Transactions, top: int) -> None:
        job = rules.job
        self._rules, self._baskets, self._team = rules, baskets, job.team
        self._advice: Spool[Advice] = Spool(int(job.memory * RULES_SHARE))
        n_wanted = max(min(top, len(rules.labels)), 1)
        blocks = numbered_blocks(baskets, rules, max(BATCH_RULES // n_wanted, 1))
        n_items = n_served = 0
        job.journal.show("recommending")
        for advice in filter(None, job.spread(lambda block: recommender.advise(*block, n_wanted), blocks)):
            self._advice.append(advice)
            n_items, n_served = n_items + len(advice.items), n_served + int((advice.ranks == 1).sum())
        self.n_baskets = len(baskets)
        self._n_items, self.n_served, has_ids = job.team.broadcast((n_items, n_served, bool(baskets.ids)))
        basket = Field("basket", TEXT if has_ids else INTEGER)
        self._fields = [basket, Field("rank", INTEGER), Field("item", TEXT), *fields_of(rules, REASONS)]

    def __len__(self) -> int:
        return self._n_items

    def __iter__(self) -> Iterator[Recommendation]:
        for columns in broadcasts(self._team, self._batches()):
            yield from recommendations_in(columns, self._rules.labels)

    def __repr__(self) -> str:
        return self.view().text()

    def _repr_html_(self) -> str:
        return self.view().html()

    def view(self) -> View:
        """The first rows, ready to print. Not collective, so only the root has any."""
        rows: list[list[str]] = []
        for advice in self._advice:
            columns = self._columns(_some(advice, 0, ROWS_SHOWN - len(rows)))
            for row in recommendations_in(columns, self._rules.labels):
                numbers = [number_text(name, getattr(row, name)) for name in ("confidence", "lift")]
                text = f"{in_braces(row.item)}, by {rule_text(row.antecedent, row.consequent)}"
                rows.append([in_braces(str(row.basket)), str(row.rank), *numbers, text])
            if len(rows) == ROWS_SHOWN:
                break
        title = f"{counted(len(self), 'recommendation')} for {self.n_served:,} of {counted(self.n_baskets, 'basket')}"
        return View(title, ("basket", "rank", "confidence", "lift", "item"), rows, len(self) - len(rows))

    def to_arrow(self) -> Any:
        from parallel_mining.export.arrow import Tables

        with self._team.together():
            tables = Tables(self._fields, self._rules.labels)
            table = tables.join(self._pieces(tables))
        return table if self._team.is_root else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the suffix names, or text to standard output for `-`."""
        with self._team.together():
            writer = writer_for(suffix_for_recommendations(path), self._fields, self._rules.labels)
            self._rules.job.journal.show(f"writing {path}")
            write_on_root(path, writer, self._pieces(writer), self._team)

    def _pieces(self, encoder: Encoder) -> Iterator[Any]:
        return self._rules.job.spread(encoder.encode, self._batches())

    def _batches(self) -> Iterator[Columns]:
        for advice in self._advice:
            for start, stop in small_stretches(self._rules, advice.rules):
                yield self._columns(_some(advice, start, stop))

    def _columns(self, advice: Advice) -> Columns:
        if not self._baskets.ids:
            return columns_of(self._rules, advice, advice.baskets)
        from parallel_mining.data.readers.cells import texts_of

        rows, codes = np.unique(advice.baskets, return_inverse=True)
        ids = Labels(texts_of(self._baskets.ids_of(rows)))
        return columns_of(self._rules, advice, Coded(ids, codes.astype(np.int32)))


def suffix_for_recommendations(path: str | os.PathLike[str]) -> str:
    if (suffix := suffix_of(path)) in (".h5", ".html"):
        raise InputError(f"cannot write recommendations to {path}: use .parquet, .csv, .jsonl or .txt")
    return suffix


def for_one_basket(
    rules: RuleSet, recommender: Recommender, labels: list[str], top: int
) -> list[Recommendation]:
    items = [rules.labels.ids[label] for label in labels if label in rules.labels.ids]
    basket = Rows.from_lengths(np.array([len(items)]), np.array(items))
    advice = recommender.advise(0, basket, max(min(top, len(rules.labels)), 1))
    return (
        [] if advice is None else recommendations_in(columns_of(rules, advice, advice.baskets), rules.labels)
    )


def numbered_blocks(baskets: Transactions, rules: RuleSet, most_rows: int) -> Iterator[tuple[int, Rows]]:
    """On the root, the baskets in order with the items that the rules know, each block with its first row.

    The first step is collective.
    """
    blocks = baskets.read_on_root(rules.job)
    if not rules.job.team.is_root:
        return
    new_ids, first_row = baskets.catalogue.labels.ids_among(rules.labels), 0
    if len(new_ids) and len(rules.labels) and (new_ids == ABSENT).all():
        log.warning("No item of %s is among those of the rules, such as %r", baskets.name, rules.labels[0])
    for offsets, items in blocks:
        renamed = Rows(offsets, new_ids[items])
        known = renamed.where(np.ones(renamed.n_rows, np.bool_), renamed.items != ABSENT)
        for start in range(0, known.n_rows, most_rows):
            yield first_row + start, known.between(start, start + most_rows)
        first_row += known.n_rows


def columns_of(rules: RuleSet, advice: Advice, baskets: Array | Coded) -> Columns:
    used, codes = np.unique(advice.items, return_inverse=True)
    items = Coded(rules.labels.take(used), codes.astype(np.int32))
    return [baskets, advice.ranks, items, *rule_columns(rules, advice.rules, REASONS)]


def recommendations_in(columns: Columns, labels: Labels) -> list[Recommendation]:
    def values_of(column: Any) -> list[Any]:
        if isinstance(column, Coded):
            return np.array(list(column.texts), object)[column.codes].tolist()
        return label_tuples(column, labels) if isinstance(column, Rows) else column.tolist()

    return list(map(Recommendation, *map(values_of, columns), strict=True))


def _some(advice: Advice, start: int, stop: int) -> Advice:
    baskets, ranks, items = (column[start:stop] for column in advice[:3])
    return Advice(baskets, ranks, items, some_rules(advice.rules, start, stop))
