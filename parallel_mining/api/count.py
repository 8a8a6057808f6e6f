"""Counting given itemsets."""

import logging
import re
from dataclasses import replace
from typing import Any

import numpy as np

from parallel_mining.api.counts import Counts
from parallel_mining.api.itemsets import Itemsets
from parallel_mining.api.load import transactions_of
from parallel_mining.api.open_result import open_result
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.cluster.team import Team
from parallel_mining.counting.given import with_counts
from parallel_mining.data.labels import ABSENT, Labels
from parallel_mining.data.numbering import number
from parallel_mining.data.readers.saved_itemsets import read_itemsets
from parallel_mining.data.readers.sources import is_hdf5
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.listing import Batch

ITEMSETS_SHARE = 1 / 8

log = logging.getLogger("parallel_mining")


def count(
    data: Any,
    itemsets: Any,
    *,
    memory: str | int | None = None,
    threads: int | None = None,
    comm: Any = None,
    **reader_options: Any,
) -> Counts:
    """The exact count of each given itemset, in the order given. One with an unknown item counts 0.

    Args:
        data: What `load` returns or accepts; `reader_options` go to it.
        itemsets: Lists of labels, what `mine` returned, a file saved from that, or text with an itemset a line.
        memory: Working memory for each rank. Itemsets that do not fit together take more than one pass.
        threads: Threads for each rank; by default its cores.
        comm: An mpi4py communicator. The call is then collective, and the itemsets are those of rank 0.
    """
    job = Job.start(comm, threads, memory)
    with job.team.together():
        return count_itemsets(job, data, itemsets, reader_options)


def count_itemsets(job: Job, data: Any, itemsets: Any, reader_options: dict[str, Any]) -> Counts:
    """Collective."""
    with job.journal.phase("loading"):
        transactions = transactions_of(data, job, **reader_options)
        labels, blocks = _given(itemsets, transactions.catalogue.labels, job)
    data_ids = labels.ids_among(transactions.catalogue.labels)
    if len(unknown := np.flatnonzero(data_ids == ABSENT)) and job.team.is_root:
        log.info(
            "%s of the itemsets' %s items, such as %r, are not in %s; their itemsets count 0",
            *(f"{len(unknown):,}", f"{len(labels):,}", labels[unknown[-1]], transactions.name),
        )
    answers: Spool[Batch] = Spool(int(job.memory * ITEMSETS_SHARE))
    with job.journal.phase("counting"):
        for batch in with_counts(job, transactions, data_ids, blocks):
            if not batch.rows.lengths.all():
                raise InputError("one of the itemsets to count is empty; leave it out")
            if job.team.is_root:
                answers.append(batch)
    return Counts(job, labels, len(transactions), answers)


def _given(itemsets: Any, known: Labels, job: Job) -> tuple[Labels, Spool[Rows]]:
    """The itemsets' labels, and on the root their rows. Collective."""
    labels, blocks = Labels.of([]), Spool[Rows](int(job.memory * ITEMSETS_SHARE))
    if isinstance(itemsets, Itemsets):
        itemsets.require_listable(itemsets.n_itemsets)
        labels, rows = itemsets.result.labels, (batch.rows for batch in itemsets.result.batches())
        blocks = Spool(blocks.allowance, itemsets.result.job.team.funnel(rows))
    elif job.team.is_root and is_hdf5(itemsets):
        alone = replace(job, team=Team())
        labels, blocks = _given(open_result(itemsets, memory=job.memory), known, alone)
    elif job.team.is_root:
        try:
            numbering, numbered = number("the list of itemsets", read_itemsets(itemsets, known, job), job)
        except InputError as error:
            # The options that its advice names are those of the baskets.
            raise InputError(re.sub(r"; [^;]*--encoding.*", "; save it as UTF-8", str(error))) from error
        labels, blocks = numbering.labels, Spool(blocks.allowance, (rows for rows, _ in numbered))
    return job.team.broadcast(labels), blocks if job.team.is_root else Spool(0)
