"""A result's itemsets as batches of columns, encoded where they are held and sent to the root."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from parallel_mining.errors import InputError
from parallel_mining.export.columns import Encoder, Field
from parallel_mining.export.outputs import suffix_of, write_on_root, writer_for
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.formatting import FLOAT, INTEGER, LABELS
from parallel_mining.kernels.listing import NO_LIMIT, Batch, Style
from parallel_mining.patterns.listing import BATCH_ITEMSETS, Expander
from parallel_mining.patterns.merging import merged, refitted
from parallel_mining.patterns.ordering import Naming, in_order
from parallel_mining.patterns.result import Result
from parallel_mining.patterns.units import in_rows, kind_of_counts

FIELDS = (Field("items", LABELS), Field("count", INTEGER), Field("support", FLOAT))
# The labels of one batch. With more threads than this, batches shrink so that together they take no more.
BATCH_BYTES = 2 << 20
THREADS_AT_FULL_SIZE = 2


def check_sort(sort: str | None) -> None:
    if sort not in (None, "count"):
        raise InputError(f"itemsets can only be sorted by count, not by {sort!r}")


def write_itemsets(result: Result, naming: Naming, path: str | os.PathLike[str], sort: str | None) -> None:
    """Collective."""
    writer = writer_for(suffix_of(path), _fields_of(result), naming.labels)
    write_on_root(path, writer, _pieces(result, naming, writer, sort, f"writing {path}"), result.job.team)


def itemsets_table(result: Result, naming: Naming, sort: str | None) -> Any:
    """An Arrow table on the root, and None elsewhere. Collective."""
    from parallel_mining.export.arrow import Tables

    tables = Tables(_fields_of(result), naming.labels)
    table = tables.join(_pieces(result, naming, tables, sort, "listing"))
    return table if result.job.team.is_root else None


def _fields_of(result: Result) -> list[Field]:
    items, count, support = FIELDS
    return [items, count._replace(kind=kind_of_counts(result.parameters)), support]


def _pieces(
    result: Result, naming: Naming, encoder: Encoder, sort: str | None, activity: str
) -> Iterator[Any]:
    job = result.job

    def encode(batch: Batch) -> tuple[int, Any]:
        counts = in_rows(batch.counts, result.parameters)
        return len(counts), encoder.encode((batch.rows, counts, batch.counts / result.n_rows))

    if sort:
        job.journal.show("sorting")
        runs = job.team.funnel(_expanded(result, naming, np.zeros_like(encoder.widths), in_order))
        pieces = job.map(encode, refitted(merged(runs, job), encoder.widths, *batch_limits(job.threads)))
    else:
        pieces = job.team.funnel(_expanded(result, naming, encoder.widths, encode))
    n_done = 0
    for n_itemsets, piece in pieces:
        n_done += n_itemsets
        job.journal.show(activity, n_done / result.n_itemsets)
        yield piece


def _expanded[Piece](
    result: Result, naming: Naming, widths: Array, work: Callable[[Batch], Piece]
) -> Iterator[Piece]:
    """What `work` makes of this rank's batches. The thread that fills a batch also works on it."""
    expander = Expander(
        result.segments, Style(naming.new_ids, widths, NO_LIMIT), *batch_limits(result.job.threads)
    )

    def take_turn(_: object) -> list[Piece]:
        batch = expander.next_batch()
        return [work(batch)] if batch else []

    for pieces in result.job.map(take_turn, iter(lambda: expander.is_finished, True)):
        yield from pieces


def batch_limits(n_threads: int) -> tuple[int, int]:
    """The most itemsets in a batch, and the most bytes for their labels."""
    divisor = -(-n_threads // THREADS_AT_FULL_SIZE)
    return max(BATCH_ITEMSETS // divisor, 1), BATCH_BYTES // divisor
