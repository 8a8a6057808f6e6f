"""A table whose numbers stay numbers, with its rows divided among the ranks."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.labels import Labels
from parallel_mining.data.readers import sources
from parallel_mining.data.readers.containers import is_frame, several
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.transactions import Transactions
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.byte_tiles import TILE_ROWS

CELLS_SHARE = 1 / 4
BLOCK_CELLS = 1 << 18
MISSING = -1


class Cells(NamedTuple):
    """Some rows, column by column: the numeric ones with NaN for a gap, and positions in the others' labels."""

    numbers: Array
    codes: Array

    @property
    def n_rows(self) -> int:
        return self.numbers.shape[1]


class SplitTable:
    """`labels` has each column in order: its values as `column=value`, or None if it is numeric."""

    name: str
    n_rows: int
    labels: dict[str, Labels | None]

    def __init__(self, source: Any, options: ReaderOptions, job: Job) -> None:
        """Collective. The root reads and deals out a file or a frame; every rank reads its own part of a store."""
        source = source if len(parts := several(source)) > 1 else parts[0]
        is_store = job.team.is_root and (isinstance(source, Transactions) or sources.is_hdf5(source))
        self.name, is_store = job.team.broadcast((sources.name_of_source(source), is_store))
        if sources.is_path(source) and sources.shard_files(source):
            raise InputError(
                f"{self.name} holds shards, which keep no numbers; give the table or a whole store"
            )
        blocks = self._of_store(source, options, job) if is_store else self._of_table(source, options, job)
        self.own_cells: Spool[Cells] = Spool(int(job.memory * CELLS_SHARE), blocks)

    @property
    def numeric_columns(self) -> list[str]:
        return [name for name, labels in self.labels.items() if labels is None]

    @property
    def nominal_columns(self) -> dict[str, Labels]:
        return {name: labels for name, labels in self.labels.items() if labels is not None}

    @property
    def _block_rows(self) -> int:
        """Whole tiles, which are also whole runs of a store's numbers."""
        return TILE_ROWS * max(BLOCK_CELLS // (TILE_ROWS * max(len(self.labels), 1)), 1)

    def _of_table(self, source: Any, options: ReaderOptions, job: Job) -> Iterator[Cells]:
        from parallel_mining.data.readers.tables import read_table

        if options.item or options.format not in (None, "table", "arff"):
            raise InputError("fuzzy mining takes a table, with a row a record; leave out --item and --format")
        if job.team.is_root and not all(sources.is_path(part) or is_frame(part) for part in several(source)):
            raise InputError(f"fuzzy mining takes a table's file or a frame, not {type(source).__name__}")
        table = read_table(source, options, job) if job.team.is_root else None
        self.n_rows, self.labels = job.team.broadcast((table.n_rows, table.labels()) if table else (0, {}))
        return job.team.deal(regrouped(map(self._cells_of, table or ()), self._block_rows))

    def _cells_of(self, batch: Any) -> Cells:
        numbers = [batch[name].to_numpy(zero_copy_only=False) for name in self.numeric_columns]
        codes = [batch[name].indices.fill_null(MISSING).to_numpy() for name in self.nominal_columns]
        return Cells(_stacked(numbers, len(batch), np.float64), _stacked(codes, len(batch), np.int32))

    def _of_store(self, source: Any, options: ReaderOptions, job: Job) -> Iterator[Cells]:
        from parallel_mining.data.store import Store

        options.require_none_on_baskets(self.name)
        store = source if isinstance(source, Transactions) else Store(self.name)
        if not isinstance(store, Store) or store.numeric_places is None:
            raise InputError(
                f"{self.name} holds baskets, and not the numbers of a table; "
                "give the table itself, or a store made from it by pmine convert --format table"
            )
        self.n_rows, self.labels, labels = len(store), {}, store.catalogue.labels
        columns, codes = labels.columns_among(store.columns), np.empty(len(labels), np.int32)
        for position, name in enumerate(store.columns):
            items = np.flatnonzero(columns == position)
            self.labels[name] = None if position in store.numeric_places else labels.take(items)
            codes[items] = np.arange(len(items))
        is_nominal = [values is not None for values in self.labels.values()]
        with store.open(job) as reader:
            for start in range(0, self.n_rows, self._block_rows)[job.team.rank :: job.team.size]:
                rows = range(start, min(start + self._block_rows, self.n_rows))
                coded, n_read = np.full((len(store.columns), len(rows)), MISSING, np.int32), 0
                for block in reader.blocks(rows.start, rows.stop):
                    places = np.repeat(np.arange(n_read, n_read + block.n_rows), block.lengths)
                    coded[columns[block.items], places] = codes[block.items]
                    n_read += block.n_rows
                numbers = [reader.numbers(place, rows) for place in store.numeric_places]
                yield Cells(_stacked(numbers, len(rows), np.float64), coded[is_nominal])


def regrouped(blocks: Iterable[Cells], n_rows: int) -> Iterator[Cells]:
    """The same rows in blocks of this many, but for the last."""
    waiting: list[Cells] = []
    room = n_rows
    for cells in blocks:
        while cells.n_rows:
            waiting.append(Cells(*(part[:, :room] for part in cells)))
            cells, room = Cells(*(part[:, room:] for part in cells)), room - waiting[-1].n_rows
            if not room:
                yield _joined(waiting)
                waiting, room = [], n_rows
    if waiting:
        yield _joined(waiting)


def _joined(blocks: list[Cells]) -> Cells:
    return Cells(*map(np.hstack, zip(*blocks, strict=True)))


def _stacked(columns: list[Array], n_rows: int, dtype: Any) -> Array:
    return np.array(columns, dtype).reshape(len(columns), n_rows)
