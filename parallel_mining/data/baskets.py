"""Transactions that a reader has produced, held by the root in memory or in scratch space."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.labels import Labels
from parallel_mining.data.transactions import BLOCK_ENTRIES, MOST_ITEMS, MOST_ROWS, Catalogue, Transactions
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, Rows, Texts
from parallel_mining.kernels.hashing import empty_slots
from parallel_mining.kernels.vocabulary import (
    Vocabulary,
    fingerprint_rows,
    intern_all,
    renumber_and_sort,
    translate_and_count,
)

BASKETS_SHARE = 1 / 8


class LabelledRows(NamedTuple):
    """What a reader yields: rows of positions in the block's own labels, in any order, repeats allowed.

    Labels are already trimmed. An empty one is no item. The arrays of `rows` are overwritten.
    """

    rows: Rows
    labels: Texts


class Baskets(Transactions):
    def __init__(self, name: str, catalogue: Catalogue, blocks: Spool[Rows]) -> None:
        self.name, self.catalogue, self.blocks = name, catalogue, blocks

    @classmethod
    def collect(cls, name: str, blocks: Iterable[LabelledRows], job: Job) -> "Baskets":
        """Collective, though only the root's `blocks` are read."""
        spool: Spool[Rows] = Spool(int(job.memory * BASKETS_SHARE))
        catalogue = _catalogue_into(spool, name, blocks, job) if job.team.is_root else None
        catalogue = job.team.broadcast(catalogue)
        assert catalogue
        return cls(name, catalogue, spool)

    def partition(self, job: Job) -> Iterator[Rows]:
        n_ranks = job.team.size
        return job.team.deal(part for block in self.blocks for part in _cut(block, n_ranks))


def fingerprint_of(rows_fingerprint: int, labels: Labels) -> str:
    """Identifies the baskets and their order, however they were read or divided."""
    content = (rows_fingerprint % 2**64).to_bytes(8, "little") + labels.hashes.astype("<i8").tobytes()
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def order_of_items(counts: Array, labels: Labels) -> Array:
    """The items that occur, in the order of their final ids."""
    return np.lexsort((labels.hashes, counts))[np.count_nonzero(counts == 0) :]


class _Census:
    """Numbers labels as they come, and counts the rows that hold each."""

    def __init__(self) -> None:
        self.n_rows = 0
        self.counts = np.empty(0, np.int64)
        self._last_row_of = np.empty(0, np.int32)
        self._vocabulary = Vocabulary(Labels.of([]).texts, empty_slots(0), np.zeros(1, np.int64))

    @property
    def labels(self) -> Labels:
        (offsets, utf8), _, (size,) = self._vocabulary
        return Labels(Texts(offsets[: size + 1], utf8[: offsets[size]]))

    def take(self, block: LabelledRows) -> Rows:
        ids = np.empty(len(block.labels.offsets) - 1, np.int32)
        self._make_room(len(ids), len(block.labels.utf8))
        intern_all(self._vocabulary, block.labels, ids)
        translate_and_count(block.rows, ids, self.n_rows, self._last_row_of, self.counts)
        self.n_rows += block.rows.n_rows
        return block.rows.between(0, block.rows.n_rows)

    def _make_room(self, more_labels: int, more_bytes: int) -> None:
        known = self.labels
        n_labels, n_bytes = len(known) + more_labels, len(known.texts.utf8) + more_bytes
        if n_labels <= len(self.counts) and n_bytes <= len(self._vocabulary.texts.utf8):
            return
        texts = Texts(np.zeros(2 * n_labels + 1, np.int64), np.empty(2 * n_bytes, np.uint8))
        self._vocabulary = Vocabulary(texts, empty_slots(2 * n_labels), np.zeros(1, np.int64))
        intern_all(self._vocabulary, known.texts, np.empty(len(known), np.int32))
        self.counts = np.pad(self.counts[: len(known)], (0, 2 * n_labels - len(known)))
        self._last_row_of = np.full(2 * n_labels, -1, np.int32)


def _catalogue_into(spool: Spool[Rows], name: str, blocks: Iterable[LabelledRows], job: Job) -> Catalogue:
    census = _Census()
    as_read: Spool[Rows] = Spool(spool.allowance)
    first_rows = []
    for block in blocks:
        if census.n_rows + block.rows.n_rows > MOST_ROWS:
            raise InputError(f"{name} has more than the limit of {MOST_ROWS:,} baskets")
        first_rows.append(census.n_rows)
        as_read.append(census.take(block))
        if len(census.labels) > MOST_ITEMS:
            raise InputError(f"{name} has more than the limit of {MOST_ITEMS:,} distinct items")

    seen = census.labels
    order = order_of_items(census.counts[: len(seen)], seen)
    new_ids = np.empty(len(seen), np.int32)
    new_ids[order] = np.arange(len(order))

    def finish(placed: tuple[Rows, int]) -> tuple[Rows, int]:
        rows, first_row = placed
        renumber_and_sort(rows, new_ids)
        return rows, fingerprint_rows(rows, first_row)

    fingerprint = 0
    for rows, rows_fingerprint in job.map(finish, zip(as_read.drain(), first_rows, strict=True)):
        spool.append(rows)
        fingerprint ^= rows_fingerprint
    labels = seen.take(order)
    return Catalogue(census.n_rows, census.counts[order], labels, fingerprint_of(fingerprint, labels))


def _cut(block: Rows, n_ranks: int) -> Iterator[Rows]:
    """Parts of about equal entries, none much above a block, as many for every rank."""
    n_parts = n_ranks * max(round(len(block.items) / (n_ranks * BLOCK_ENTRIES)), 1)
    cuts = np.searchsorted(block.offsets, len(block.items) * np.arange(n_parts) // n_parts).tolist()
    return map(block.between, cuts, [*cuts[1:], block.n_rows])
