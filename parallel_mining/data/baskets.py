"""Transactions that a reader has produced, held by the root in memory or in scratch space."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.readers import sources
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.transactions import BLOCK_ENTRIES, Catalogue, Transactions
from parallel_mining.kernels.arrays import Rows

BASKETS_SHARE = 1 / 8


class Baskets(Transactions):
    def __init__(self, source: Any, options: ReaderOptions, job: Job) -> None:
        """Collective, though only the root's source is read."""
        self.blocks: Spool[Rows] = Spool(int(job.memory * BASKETS_SHARE))
        known: Any = self._read(source, options, job) if job.team.is_root else ()
        self.name, self.form, self.columns, self.catalogue = job.team.broadcast(known)

    def _read(self, source: Any, options: ReaderOptions, job: Job) -> Any:
        numbering, final_blocks = sources.numbered(source, options, job)
        self.ids, parts = numbering.ids, []
        for rows, fingerprint in final_blocks:
            self.blocks.append(rows)
            parts.append(fingerprint)
        catalogue = Catalogue(
            numbering.n_rows, numbering.item_counts, numbering.labels, numbering.fingerprint(parts)
        )
        return sources.name_of_source(source), numbering.form, numbering.columns, catalogue

    def partition(self, job: Job) -> Iterator[Rows]:
        n_ranks = job.team.size
        return job.team.deal(part for block in self.blocks for part in _cut(block, n_ranks))


def _cut(block: Rows, n_ranks: int) -> Iterator[Rows]:
    """Parts of about equal entries, none much above a block, as many for every rank."""
    n_parts = n_ranks * max(round(len(block.items) / (n_ranks * BLOCK_ENTRIES)), 1)
    cuts = np.searchsorted(block.offsets, len(block.items) * np.arange(n_parts) // n_parts).tolist()
    return map(block.between, cuts, [*cuts[1:], block.n_rows], strict=True)
