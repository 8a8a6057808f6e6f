"""The literals of a table: how each reads, where it may stand, and its bit vector over all rows."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.labels import NO_COLUMN, Labels
from parallel_mining.data.transactions import Transactions
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, Rows, aligned_words
from parallel_mining.kernels.confirmation import BARRED, BODY, HEAD, NEGATED, PLAIN, Literals, mark_rows
from parallel_mining.kernels.intrinsics import LANES, VECTOR_BITS

NEGATIONS = {"none": (), "body": (BODY,), "head": (HEAD,), "both": (BODY, HEAD)}
MISSING = ("unknown", "false", "value")
# Every pair of values is a hypothesis.
MOST_VALUES = 100_000
ROWS_SHARE = 1 / 8


class Language(NamedTuple):
    """The options that decide which literals there are."""

    negation: str
    missing: str
    repeat_columns: bool
    classification: bool
    class_column: str | None


class Column(NamedTuple):
    """`values` is its place among the table's values. A pair takes one place: each negates the other."""

    items: list[int]
    values: slice
    is_pair: bool
    has_missing_value: bool


class Vocabulary:
    """`labels` name the conditions: a literal reads as `labels[condition ^ side]`."""

    def __init__(self, transactions: Transactions, language: Language) -> None:
        self._transactions, self._language = transactions, language
        catalogue = transactions.catalogue
        self._columns: list[Column] = []
        names: list[str] = []
        for column, items in _items_by_column(transactions, language.class_column).items():
            is_complete = catalogue.item_counts[items].sum() == catalogue.n_rows
            is_pair = len(items) == 2 and (is_complete or language.missing == "unknown")
            has_missing_value = language.missing == "value" and not is_complete
            own = [catalogue.labels[item] for item in items] + [f"{column}=?"] * has_missing_value
            start = len(names) // 2
            names += own if is_pair else [name for label in own for name in (label, f"not {label}")]
            self._columns.append(Column(items, slice(start, len(names) // 2), is_pair, has_missing_value))
        self.labels, self.n_values = Labels.of(names), len(names) // 2
        self.n_words = -(-catalogue.n_rows // VECTOR_BITS) * LANES
        self.forms, self.groups = self._forms(), self._groups()
        usable = {literal >> 1 ^ literal & HEAD for literal in np.flatnonzero(self.forms).tolist()}
        for name, n_meanings in Counter(names[condition] for condition in usable).most_common(1):
            if n_meanings > 1:
                raise InputError(
                    f"{transactions.name}: {name!r} would name two literals; rename the column or value"
                )

    def read(self, job: Job) -> Literals:
        """Collective. Each rank marks its own rows, and all get the whole vectors."""
        catalogue = self._transactions.catalogue
        starts = np.empty(catalogue.n_items, np.int64)
        for items, values, is_pair, _ in self._columns:
            starts[items] = (2 * values.start + np.arange(len(items)) * (1 if is_pair else 2)) * self.n_words
        blocks: Spool[Rows] = Spool(int(job.memory * ROWS_SHARE))
        n_own_rows = 0
        for rows in self._transactions.read(job):
            blocks.append(rows)
            n_own_rows += rows.n_rows
        words = aligned_words(2 * self.n_values * self.n_words)
        first_row = sum(job.team.gather(n_own_rows)[: job.team.rank])
        for rows in blocks:
            mark_rows(rows, first_row, starts, words)
            first_row += rows.n_rows
        # No two ranks set the same bit, so the sum is the union.
        vectors = job.team.sum(words).reshape(2 * self.n_values, self.n_words)
        self._fill_negations(vectors[::2], vectors[1::2])
        counts = np.bitwise_count(vectors.view(np.uint64)).sum(axis=1, dtype=np.int64)
        return Literals(words, self.n_words, catalogue.n_rows, counts, self.forms, self.groups)

    def _fill_negations(self, present: Array, absent: Array) -> None:
        every_row = np.zeros(self.n_words, np.int64)
        n_bytes, n_bits = divmod(len(self._transactions), 8)
        every_row.view(np.uint8)[:n_bytes] = 0xFF
        every_row.view(np.uint8)[n_bytes : n_bytes + 1] = (1 << n_bits) - 1
        for _, values, is_pair, has_missing_value in self._columns:
            if is_pair:
                continue
            known = np.bitwise_or.reduce(present[values])
            if has_missing_value:
                present[values.stop - 1] = every_row ^ known
            decided = known if self._language.missing == "unknown" else every_row
            np.bitwise_xor(present[values], decided, out=absent[values])

    def _forms(self) -> Array:
        forms = np.full((self.n_values, 2, 2), PLAIN, np.int32)
        for column in self._columns:
            for side in () if column.is_pair else (BODY, HEAD):
                is_allowed = side in NEGATIONS[self._language.negation]
                forms[column.values, 1 ^ side, side] = NEGATED if is_allowed else BARRED
        if self._language.classification:
            first_class = self._columns[-1].values.start
            forms[:first_class, :, HEAD] = forms[first_class:, :, BODY] = BARRED
        return forms.ravel()

    def _groups(self) -> Array:
        groups = np.arange(self.n_values, dtype=np.int32)
        for column in () if self._language.repeat_columns else self._columns:
            groups[column.values] = column.values.start
        return groups


def _items_by_column(transactions: Transactions, class_column: str | None) -> dict[str, list[int]]:
    """Columns in the table's order but with the class last, and their items by label."""
    name, catalogue = transactions.name, transactions.catalogue
    columns, item_columns = transactions.columns, catalogue.labels.columns_among(transactions.columns)
    if not catalogue.n_rows:
        raise InputError(f"{name} has no rows")
    if not columns or (item_columns == NO_COLUMN).any():
        raise InputError(
            f"{name}: Tertius needs a table with named columns, not baskets; "
            "read or convert a table with --format table"
        )
    if catalogue.n_items > MOST_VALUES:
        sizes = np.bincount(item_columns)
        raise InputError(
            f"{name} has {catalogue.n_items:,} distinct values, {sizes.max():,} of them in the column "
            f"{columns[sizes.argmax()]!r}, and Tertius takes {MOST_VALUES:,}; drop or bin such columns"
        )
    items: dict[str, list[int]] = {column: [] for column in columns}
    for item in sorted(range(catalogue.n_items), key=catalogue.labels.__getitem__):
        items[columns[item_columns[item]]].append(item)
    if class_column is not None:
        if class_column not in items:
            raise InputError(f"{name} has no column {class_column!r}; it has {', '.join(map(repr, columns))}")
        items[class_column] = items.pop(class_column)
    return items
