"""The HDF5 store of transactions. docs/store-format.md describes the layout."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import h5py
import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.speeds import Speeds
from parallel_mining.cluster.team import Team
from parallel_mining.data import hdf5, store_extras, store_numbers
from parallel_mining.data.numbering import FinalRows, Numbering
from parallel_mining.data.transactions import BLOCK_ENTRIES, MOST_ITEMS, MOST_ROWS, Catalogue, Transactions
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.checking import count_misplaced

FORMAT = "pmine store"
VERSION = 1
ROWS_PER_MARK = 256
# Ids are stored from 1, because a chunk that is all zeros passes its checksum.
FIRST_ID = 1


class Store(Transactions):
    """Opening reads the catalogue alone; rows are read when a miner asks for its partition."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        self._path = Path(path).absolute()
        self._marks: Array | None = None
        with hdf5.reading(path) as file:
            hdf5.require_format(file, FORMAT, VERSION)
            self.version = int(file.attrs["version"])
            n_rows, n_entries = self._totals(file)
            if n_rows > MOST_ROWS or len(file["item_counts"]) > MOST_ITEMS:
                raise InputError(
                    f"{path} is past the limits of {MOST_ROWS:,} baskets and {MOST_ITEMS:,} items"
                )
            self.catalogue = Catalogue(
                n_rows,
                hdf5.read_column(file, "item_counts"),
                hdf5.read_labels(file),
                hdf5.text_attribute(file, "fingerprint"),
            )
            counts = self.catalogue.item_counts
            is_ordered = (np.diff(counts, prepend=1) >= 0).all()
            if not is_ordered or counts.sum() != n_entries or len(counts) != len(self.catalogue.labels):
                raise hdf5.damaged(path, "its item counts do not add up")
            self.ids, self.columns = store_extras.stored_ids(file), store_extras.read_columns(file)
            self.numeric_places = store_numbers.numeric_places(file)

    def _totals(self, file: h5py.File) -> tuple[int, int]:
        """The rows and entries that the catalogue speaks of."""
        if (shard := (file.attrs["shard"], file.attrs["n_shards"])) != (0, 1):
            raise InputError(f"{self.name} is shard {shard[0]} of {shard[1]}; give the folder that holds it")
        return len(file["row_lengths"]), len(file["items"])

    def partition(self, job: Job) -> Iterator[Rows]:
        return self.reaches(job.team)[0].blocks(job, job.speeds(self.catalogue.n_entries))

    def reaches(self, team: Team) -> list[Reach]:
        return [Reach(tuple(range(team.size)), [range(self.catalogue.n_entries + 1)], lambda _: self)]

    @contextmanager
    def open(self, job: Job) -> Iterator[RowReader]:
        with hdf5.reading(self._path) as file:
            if hdf5.text_attribute(file, "fingerprint") != self.catalogue.fingerprint:
                raise InputError(f"{self.name} has changed since it was opened")
            if self._marks is None:
                self._marks = hdf5.read_column(file, "row_marks")
            yield RowReader(self, file, self._marks, job)


class Reach(NamedTuple):
    """Files that the same ranks can see, and so divide as if they were laid end to end.

    `files` has each one's places among those of all files, and `store_of` opens one by its index.
    """

    ranks: tuple[int, ...]
    files: list[range]
    store_of: Callable[[int], Store]

    @property
    def n_places(self) -> int:
        return sum(map(len, self.files))

    def spans(self, share: range) -> Iterator[Span]:
        first = 0
        for index, file in enumerate(self.files):
            if places := range(max(share.start - first, 0), min(share.stop - first, len(file))):
                yield Span(self.store_of(index), places, file.start)
            first += len(file)

    def blocks(self, job: Job, speeds: Speeds) -> Iterator[Rows]:
        """This rank's share."""
        for span in self.spans(speeds.share_of(self.n_places, job.team.rank, self.ranks)):
            yield from span.blocks(job)


class Span(NamedTuple):
    """A rank's part of one file, whose first place is `origin` among those of all files.

    A file has a place for each entry and one more, so that empty baskets at its end have a reader too.
    """

    store: Store
    places: range
    origin: int = 0

    def blocks(self, job: Job) -> Iterator[Rows]:
        with self.store.open(job) as reader:
            yield from reader.blocks(reader.row_at(self.places.start), reader.row_at(self.places.stop))

    def pieces(self, job: Job, pieces: Iterable[range]) -> Iterator[Rows]:
        """What falls to this span of some ranges of all files' places: from mark to mark, found without reading."""
        with self.store.open(job) as reader:
            for piece in pieces:
                start = max(piece.start - self.origin, self.places.start)
                stop = min(piece.stop - self.origin, self.places.stop)
                yield from reader.blocks(reader.marked_row(start), reader.marked_row(stop))


class RowReader:
    """Any range of rows of an open store."""

    def __init__(self, store: Store, file: h5py.File, marks: Array, job: Job) -> None:
        self._store, self._file, self._journal = store, file, job.journal
        self._items, self._lengths, self._marks = file["items"], file["row_lengths"], marks

    def row_at(self, entry: int) -> int:
        """The first row that starts at or after an entry, or the end."""
        if entry > len(self._items):
            return len(self._lengths)
        mark = max(int(np.searchsorted(self._marks, entry)) - 1, 0)
        lengths = self._lengths[mark * ROWS_PER_MARK : (mark + 1) * ROWS_PER_MARK]
        starts = self._marks[mark] + lengths.cumsum(dtype=np.int64) - lengths
        return mark * ROWS_PER_MARK + int(np.searchsorted(starts, entry))

    def marked_row(self, entry: int) -> int:
        """The first marked row that starts at or after an entry, or the end."""
        return min(int(np.searchsorted(self._marks, entry)) * ROWS_PER_MARK, len(self._lengths))

    def blocks(self, start: int, stop: int) -> Iterator[Rows]:
        while start < stop:
            offsets = self._offsets(start, min(self._end_of_block(start), stop))
            start += len(offsets) - 1
            # Only long rows need a cut between two marks.
            cuts = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], BLOCK_ENTRIES)[1:]).tolist()
            for low, high in zip([0, *cuts], [*cuts, len(offsets) - 1], strict=True):
                if low < high:
                    yield self._rows(offsets[low : high + 1])

    def numbers(self, place: int, rows: range) -> np.ndarray:
        values = store_numbers.read_numbers(self._file, place, rows)
        self._journal.bytes_read += values.nbytes
        return values

    def _end_of_block(self, start: int) -> int:
        """The last marked row within a block's reach, or else the next one."""
        mark = start // ROWS_PER_MARK
        coming = self._marks[mark + 2 : mark + BLOCK_ENTRIES // ROWS_PER_MARK + 1]
        n_within = int(np.searchsorted(coming, self._marks[mark] + BLOCK_ENTRIES, side="right"))
        return (mark + 1 + n_within) * ROWS_PER_MARK

    def _offsets(self, start: int, stop: int) -> np.ndarray:
        """Where these rows start and end among the items. Reading from mark to mark checks the lengths."""
        first_mark, last_mark = start // ROWS_PER_MARK, -(-stop // ROWS_PER_MARK)
        first_row = first_mark * ROWS_PER_MARK
        lengths = self._lengths[first_row : last_mark * ROWS_PER_MARK]
        self._journal.bytes_read += lengths.nbytes
        offsets = np.concatenate((self._marks[first_mark : first_mark + 1], lengths)).cumsum()
        if offsets[-1] != self._marks[last_mark] or not 0 <= offsets[0] <= offsets[-1] <= len(self._items):
            raise hdf5.damaged(self._store.name, "its row lengths do not add up")
        return offsets[start - first_row : stop - first_row + 1]

    def _rows(self, offsets: np.ndarray) -> Rows:
        items = self._items[offsets[0] : offsets[-1]]
        self._journal.bytes_read += items.nbytes
        rows = Rows(offsets - offsets[0], np.subtract(items, FIRST_ID, dtype=np.int32))
        if count_misplaced(rows, self._store.catalogue.n_items):
            raise hdf5.damaged(self._store.name, "some of its rows are not sets of its items")
        return rows


def write_store(output: BinaryIO, numbering: Numbering, blocks: Iterable[FinalRows]) -> None:
    """Write all the rows that the numbering has counted, in order."""
    counts = numbering.item_counts
    # A row can hold every item, so one type serves ids and lengths.
    narrowest = np.min_scalar_type(len(counts))
    with hdf5.writing(output, FORMAT, VERSION) as file:
        hdf5.write_column(file, "item_counts", counts)
        store_extras.write_columns(file, numbering)
        store_extras.write_ids(file, numbering.ids, numbering.n_rows)
        if numbering.table:
            store_numbers.write_numbers(file, numbering.table)
        hdf5.write_labels(file, numbering.labels)
        items = hdf5.create_column(file, "items", int(counts.sum()), narrowest)
        lengths = hdf5.create_column(file, "row_lengths", numbering.n_rows, narrowest)
        marks, fingerprints = [], []
        n_rows = n_entries = 0
        for rows, fingerprint in blocks:
            stored = np.add(rows.items, FIRST_ID, out=np.empty(len(rows.items), narrowest), casting="unsafe")
            items[n_entries : n_entries + len(rows.items)] = stored
            lengths[n_rows : n_rows + rows.n_rows] = rows.lengths.astype(narrowest)
            file.check()
            marks.append(n_entries + rows.offsets[-n_rows % ROWS_PER_MARK : -1 : ROWS_PER_MARK])
            fingerprints.append(fingerprint)
            n_rows, n_entries = n_rows + rows.n_rows, n_entries + len(rows.items)
        hdf5.write_column(file, "row_marks", np.concatenate([*marks, [n_entries]]))
        hdf5.write_attributes(file, fingerprint=numbering.fingerprint(fingerprints), shard=0, n_shards=1)
