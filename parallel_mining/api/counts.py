"""Itemsets in an order of their own with their counts, zero included: the Oracle's answer, or a negative border."""

import os
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from parallel_mining.api.display import ROWS_SHOWN, View, counted, itemsets_view
from parallel_mining.api.itemsets import Itemset
from parallel_mining.api.tabular import Tabular, label_tuples
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.labels import Labels
from parallel_mining.errors import InputError
from parallel_mining.export.columns import Encoder
from parallel_mining.export.itemsets import BATCH_BYTES, FIELDS
from parallel_mining.export.outputs import check_output, suffix_of, write_on_root, writer_for
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.listing import Batch
from parallel_mining.kernels.tracking import sort_within_rows
from parallel_mining.patterns.listing import BATCH_ITEMSETS
from parallel_mining.patterns.merging import refitted
from parallel_mining.patterns.ordering import Naming, naming_of


def check_counts_output(path: str | os.PathLike[str]) -> None:
    if (suffix := suffix_of(path)) in (".h5", ".html"):
        raise InputError(
            f"cannot write {path}: an {suffix} result holds only frequent itemsets, in no order; "
            "use .parquet, .csv, .jsonl or .txt"
        )
    check_output(path)


class Counts(Tabular):
    """With a communicator the itemsets are on rank 0 and the other ranks have none. `save` is collective."""

    def __init__(self, job: Job, labels: Labels, n_transactions: int, batches: Spool[Batch]) -> None:
        self._team, self._labels, self._batches = job.team, labels, batches
        self.n_transactions = n_transactions

    @property
    def counts(self) -> Array:
        """Each itemset's count, in order."""
        return np.concatenate([np.empty(0, np.int64), *(batch.counts for batch in self._batches)])

    def __len__(self) -> int:
        return sum(len(batch.counts) for batch in self._batches)

    def __repr__(self) -> str:
        return self.view().text()

    def _repr_html_(self) -> str:
        return self.view().html()

    def __iter__(self) -> Iterator[Itemset]:
        for rows, counts in self._named():
            items = label_tuples(rows, self._naming.labels)
            yield from map(Itemset, items, counts.tolist(), self._support(counts).tolist(), strict=True)

    def view(self, n: int = ROWS_SHOWN) -> View:
        """The first itemsets, to be shown."""
        title = f"Counts of {counted(len(self), 'itemset')} in {counted(self.n_transactions, 'basket')}"
        return itemsets_view(title, islice(self, n), len(self))

    def to_arrow(self) -> Any:
        """A table of `items`, `count` and `support`; None on ranks other than 0."""
        from parallel_mining.export.arrow import Tables

        tables = Tables(FIELDS, self._naming.labels)
        return tables.join(self._pieces(tables)) if self._team.is_root else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the suffix names, or text to standard output for `-`."""
        with self._team.together():
            if self._team.is_root:
                check_counts_output(path)
            writer = writer_for(suffix_of(path), FIELDS, self._naming.labels)
            write_on_root(path, writer, self._pieces(writer), self._team)

    @cached_property
    def _naming(self) -> Naming:
        return naming_of(self._labels, np.arange(len(self._labels)))

    def _named(self) -> Iterator[Batch]:
        for (offsets, items), counts in self._batches:
            sort_within_rows(rows := Rows(offsets, self._naming.new_ids[items]))
            yield Batch(rows, counts)

    def _pieces(self, encoder: Encoder) -> Iterator[Any]:
        for rows, counts in refitted(self._named(), encoder.widths, BATCH_ITEMSETS, BATCH_BYTES):
            yield encoder.encode((rows, counts, self._support(counts)))

    def _support(self, counts: Array) -> Array:
        return counts / max(self.n_transactions, 1)
