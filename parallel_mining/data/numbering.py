"""From a reader's labelled rows to numbered baskets: count the labels, then renumber the rows by count."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE, format_size
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.basket_ids import BasketIds, IdKeeper
from parallel_mining.data.labels import Labels
from parallel_mining.data.transactions import MOST_ITEMS, MOST_ROWS
from parallel_mining.errors import InputError, LimitError
from parallel_mining.kernels.arrays import Array, Rows, Texts
from parallel_mining.kernels.vocabulary import (
    LONGEST_RANKED,
    Vocabulary,
    fingerprint_rows,
    intern_all,
    renumber_and_sort,
    translate_and_count,
)

UNNUMBERED_SHARE, IDS_SHARE = 1 / 4, 1 / 32
# What a distinct label costs at the peak, while its table grows, and how much of that the runtime covers.
BYTES_PER_LABEL, COPIES_OF_LABELS = 120, 3
LABELS_ON_ANY_BUDGET = 100 * MEGABYTE


class LabelledRows(NamedTuple):
    """What a reader yields: rows of positions in the block's own labels, in any order, repeats allowed.

    Labels are already trimmed. An empty one is no item. The arrays of `rows` are overwritten.
    """

    rows: Rows
    labels: Texts
    ids: Texts | None = None
    # Those of a table, whose items are labelled `column=value`.
    columns: tuple[str, ...] = ()

    @classmethod
    def among(cls, labels: Labels, rows: Rows) -> LabelledRows:
        """A copy of rows whose items are numbered as in `labels`, with only the labels that it needs."""
        present = np.flatnonzero(np.bincount(rows.items))
        positions = np.empty(len(labels), np.int32)
        positions[present] = np.arange(len(present))
        return cls(Rows(rows.offsets.copy(), positions[rows.items]), labels.take(present).texts)


# Rows that are made by the thread that counts them are still in its cache.
type Block = LabelledRows | Callable[[], LabelledRows]


def made(block: Block) -> LabelledRows:
    return block() if callable(block) else block


class FinalRows(NamedTuple):
    """Rows of final ids in rising order, and their part of the fingerprint."""

    rows: Rows
    fingerprint: int


class _PackedRows(NamedTuple):
    """Rows in the narrowest type, while they wait for their final ids."""

    lengths: Array
    items: Array


class Numbering:
    """The final ids of labels whose counts are known: by rising count, then by the label's hash."""

    form = "baskets"
    ids: BasketIds | None = None
    columns: tuple[str, ...] = ()
    # The `Table` that has just these rows and columns, if any.
    table: Any = None

    def __init__(self, n_rows: int, counts: Array, labels: Labels) -> None:
        order = np.lexsort((labels.hashes, counts))[np.count_nonzero(counts == 0) :]
        self.n_rows, self.item_counts, self.labels = n_rows, counts[order], labels.take(order)
        self._final_ids = np.empty(len(labels), np.int32)
        self._final_ids[order] = np.arange(len(order))

    def finish(self, rows: Rows, first_row: int) -> FinalRows:
        """Renumber rows of distinct items in place, from any thread."""
        renumber_and_sort(rows, self._final_ids, np.empty(2 * LONGEST_RANKED, np.int32))
        return FinalRows(rows, fingerprint_rows(rows, first_row))

    def fingerprint(self, parts: Iterable[int]) -> str:
        """Identifies the baskets and their order, however they were read or divided."""
        of_rows = np.bitwise_xor.reduce(np.fromiter(parts, np.int64), keepdims=True)
        content = np.concatenate((of_rows, self.labels.hashes)).astype("<i8")
        return hashlib.blake2b(content.tobytes(), digest_size=16).hexdigest()


def number(name: str, blocks: Iterable[Block], job: Job) -> tuple[Numbering, Iterator[FinalRows]]:
    """Read all the blocks, into scratch space if need be. Their final rows then follow in order."""
    census = _Census(name, job)
    unnumbered: Spool[_PackedRows] = Spool(int(job.memory * UNNUMBERED_SHARE))
    first_rows, ids, columns = [0], IdKeeper(int(job.memory * IDS_SHARE)), dict[str, None]()

    def take(block: Block) -> tuple[_PackedRows, Texts | None, tuple[str, ...]]:
        block = made(block)
        return census.take(block), block.ids, block.columns

    for packed, block_ids, block_columns in job.map(take, blocks):
        first_rows.append(first_rows[-1] + len(packed.lengths))
        ids.append(len(packed.lengths), block_ids)
        columns |= dict.fromkeys(block_columns)
        unnumbered.append(packed)
    first_rows.pop()
    numbering = Numbering(census.n_rows, census.counts[: len(census.labels)], census.labels)
    numbering.ids, numbering.columns = ids.finish(first_rows), tuple(columns)

    def finish(placed: tuple[_PackedRows, int]) -> FinalRows:
        packed, first_row = placed
        return numbering.finish(Rows.from_lengths(*packed), first_row)

    return numbering, job.map(finish, zip(unnumbered.drain(), first_rows, strict=True))


class Glossary:
    """Numbers labels as they come."""

    def __init__(self, name: str, job: Job) -> None:
        self._name, self._memory = name, job.memory
        self._vocabulary = Vocabulary.with_room(0, 0)

    @property
    def labels(self) -> Labels:
        return Labels(self._vocabulary.known)

    def ids_of(self, labels: Texts) -> Array:
        """`NO_ITEM` for an empty label."""
        ids = np.empty(len(labels.offsets) - 1, np.int32)
        self._make_room(len(ids), len(labels.utf8))
        intern_all(self._vocabulary, labels, ids)
        require_room_for(self.labels, self._name, self._memory)
        return ids

    def _make_room(self, more_labels: int, more_bytes: int) -> None:
        known, room = self.labels, self._vocabulary.texts
        n_labels, n_bytes = len(known) + more_labels, len(known.texts.utf8) + more_bytes
        if n_labels >= len(room.offsets) or n_bytes > len(room.utf8):
            self._vocabulary = Vocabulary.with_room(2 * n_labels, 2 * n_bytes)
            intern_all(self._vocabulary, known.texts, np.empty(len(known), np.int32))


def require_room_for(labels: Labels, name: str, memory: int) -> None:
    """Every rank holds all the labels and several numbers for each."""
    if len(labels) > MOST_ITEMS:
        raise InputError(f"{name} has more than the limit of {MOST_ITEMS:,} distinct items")
    n_bytes = BYTES_PER_LABEL * len(labels) + COPIES_OF_LABELS * len(labels.texts.utf8)
    if (needed := (n_bytes - LABELS_ON_ANY_BUDGET) / (1 - 2 * UNNUMBERED_SHARE)) > memory:
        raise LimitError(
            f"{name} has at least {len(labels):,} distinct items, whose labels do not fit in "
            f"--memory {format_size(memory)}; they take --memory {format_size(needed)}"
        )


class _Census(Glossary):
    """Also counts the rows that hold each label."""

    def __init__(self, name: str, job: Job) -> None:
        super().__init__(name, job)
        self.n_rows = 0
        self.counts = np.empty(0, np.int64)
        self._last_row_of = np.empty(0, np.int32)
        self._lock = threading.Lock()

    def take(self, block: LabelledRows) -> _PackedRows:
        """From any thread, in any order."""
        with self._lock:
            self._count(block)
            narrowest = np.min_scalar_type(len(self.labels))
        entries = block.rows.items[: block.rows.offsets[-1]]
        return _PackedRows(block.rows.lengths.astype(narrowest), entries.astype(narrowest))

    def _count(self, block: LabelledRows) -> None:
        if self.n_rows + block.rows.n_rows > MOST_ROWS:
            raise InputError(f"{self._name} has more than the limit of {MOST_ROWS:,} baskets")
        ids = self.ids_of(block.labels)
        if (n_labels := len(self.labels)) > len(self.counts):
            self.counts = np.pad(self.counts, (0, 2 * n_labels - len(self.counts)))
            self._last_row_of = np.full(2 * n_labels, -1, np.int32)
        translate_and_count(block.rows, ids, self.n_rows, self._last_row_of, self.counts)
        self.n_rows += block.rows.n_rows
