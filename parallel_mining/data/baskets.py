"""Transactions that a reader has produced, held by the root in memory or in scratch space."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.numbering import FinalRows, Numbering
from parallel_mining.data.readers import sources
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.transactions import BLOCK_ENTRIES, Catalogue, Transactions
from parallel_mining.kernels.arrays import Rows

BASKETS_SHARE = 1 / 8


class Baskets(Transactions):
    def __init__(self, name: str, catalogue: Catalogue, blocks: Spool[Rows]) -> None:
        self.name, self.catalogue, self.blocks = name, catalogue, blocks

    @classmethod
    def collect(cls, source: Any, options: ReaderOptions, job: Job) -> "Baskets":
        """Collective, though only the root's source is read."""
        spool: Spool[Rows] = Spool(int(job.memory * BASKETS_SHARE))
        ids, known = None, None
        if job.team.is_root:
            numbering, final_blocks = sources.numbered(source, options, job)
            ids = numbering.ids
            known = (
                sources.name_of_source(source),
                _catalogue_into(spool, numbering, final_blocks),
                numbering.columns,
            )
        known = job.team.broadcast(known)
        assert known
        baskets = cls(*known[:2], spool)
        baskets.ids, baskets.columns = ids, known[2]
        return baskets

    def partition(self, job: Job) -> Iterator[Rows]:
        n_ranks = job.team.size
        return job.team.deal(part for block in self.blocks for part in _cut(block, n_ranks))


def _catalogue_into(spool: Spool[Rows], numbering: Numbering, final_blocks: Iterable[FinalRows]) -> Catalogue:
    parts = []
    for rows, fingerprint in final_blocks:
        spool.append(rows)
        parts.append(fingerprint)
    return Catalogue(numbering.n_rows, numbering.item_counts, numbering.labels, numbering.fingerprint(parts))


def _cut(block: Rows, n_ranks: int) -> Iterator[Rows]:
    """Parts of about equal entries, none much above a block, as many for every rank."""
    n_parts = n_ranks * max(round(len(block.items) / (n_ranks * BLOCK_ENTRIES)), 1)
    cuts = np.searchsorted(block.offsets, len(block.items) * np.arange(n_parts) // n_parts).tolist()
    return map(block.between, cuts, [*cuts[1:], block.n_rows])
