"""CBA's concentrator, and its rows in clusters by their length."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.counting.candidates import rows_of
from parallel_mining.counting.direct import ROWS_SHARE, DirectCounter, pruned
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.pruning import DROPPED

# A chain of rows can lose one link a round. A false frequent item that stays only costs time.
MOST_ROUNDS = 8


def concentrate(job: Job, blocks: Iterable[Rows], new_ids: Array, min_count: int) -> DirectCounter:
    """The rows with two or more frequent items, less the false frequent ones: those too rare in these rows.

    It keeps the count of every frequent itemset of two or more items, but not those of single items. Collective.
    """
    rows = DirectCounter(job, int(new_ids.max(initial=DROPPED)) + 1)
    for _ in range(MOST_ROUNDS):
        rows.fill(blocks, partial(pruned, new_ids=new_ids, shortest=2))
        counts = job.team.sum(_item_counts(rows.blocks, rows.n_items))
        if not ((counts > 0) & (counts < min_count)).any():
            break
        blocks = rows.blocks.drain()
        new_ids = np.where(counts >= min_count, np.arange(rows.n_items, dtype=np.int32), np.int32(DROPPED))
    return rows


class Clusters:
    """A rank's rows, with those of equal length together."""

    def __init__(self, job: Job, blocks: Iterable[Rows]) -> None:
        self._job = job
        self._pieces: Spool[Rows] = Spool(int(job.memory * ROWS_SHARE))
        shapes = []
        for tables in job.map(_tables_by_length, blocks):
            for table in tables:
                self._pieces.append(rows_of(table))
                shapes.append(table.shape)
        self._sizes, self._lengths = np.array(shapes, np.int64).reshape(-1, 2).T

    def n_rows_from(self, length: int) -> int:
        return int(self._sizes[self._lengths >= length].sum())

    def longest_first(self) -> Iterator[Rows]:
        return (self._pieces[piece] for piece in np.argsort(-self._lengths, kind="stable").tolist())

    def predict_size(self, n_items: int, min_count: int) -> int:
        """The largest k such that k items are each in `min_count` rows of k or more items. Collective.

        A frequent itemset's own items and rows pass this test, so none is longer.
        """
        team, counts = self._job.team, np.zeros(n_items, np.int64)
        lengths = np.unique(np.concatenate(team.gather(np.unique(self._lengths))))
        size = 0
        for length in lengths[::-1].tolist():
            if length <= size:
                break
            cluster = (self._pieces[piece] for piece in np.flatnonzero(self._lengths == length).tolist())
            counts += team.sum(_item_counts(cluster, n_items))
            size = max(size, min(length, int(np.count_nonzero(counts >= min_count))))
        return size


def _item_counts(blocks: Iterable[Rows], n_items: int) -> Array:
    counts = np.zeros(n_items, np.int64)
    for rows in blocks:
        np.add.at(counts, rows.items, 1)
    return counts


def _tables_by_length(rows: Rows) -> list[Array]:
    lengths = rows.lengths
    return [
        np.lib.stride_tricks.sliding_window_view(rows.items, length)[rows.offsets[:-1][lengths == length]]
        for length in np.unique(lengths)
    ]
