"""Counting any number of given itemsets, in as few passes as the budget allows."""

from collections.abc import Iterable, Iterator

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.cluster.spool import in_groups
from parallel_mining.counting.oracle import Oracle
from parallel_mining.data.labels import ABSENT
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.listing import Batch
from parallel_mining.kernels.tracking import sort_within_rows

# The itemsets of one pass are held several times over, as they are renumbered, sorted and made a tree.
PASS_SHARE, PASS_BYTES = 1 / 32, 8 * MEGABYTE


def with_counts(
    job: Job, transactions: Transactions, data_ids: Array, blocks: Iterable[Rows]
) -> Iterator[Batch]:
    """All ranks' blocks with their counts, on every rank. Item `i` is the data's `data_ids[i]`. Collective."""
    for group in in_groups(job.team.pooled(blocks), job.memory * PASS_SHARE + PASS_BYTES):
        offsets, items = Rows.joined(group)
        sort_within_rows(rows := Rows(offsets, data_ids[items]))
        is_asked = rows.lengths > 0
        counts = np.where(is_asked, 0, len(transactions))
        is_asked[is_asked] = rows.items[offsets[:-1][is_asked]] != ABSENT
        counts[is_asked] = Oracle(job, transactions, rows.where(is_asked)).count()
        yield from map(
            Batch, group, np.split(counts, np.cumsum([block.n_rows for block in group])), strict=False
        )
