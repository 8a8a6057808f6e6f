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
        blocks = self._of_store(source, options, job) if is_store else self._of_table(source, options, job)
        self.own_cells: Spool[Cells] = Spool(int(job.memory * CELLS_SHARE), blocks)

    @property
    def numeric_columns(self) -> list[str]:
        return [name for name, labels in self.labels.items() if labels is None]

    @property
    def nominal_columns(self) -> dict[str, Labels]:
        return {name: labels for name, labels in self.labels.items() if labels is not None}

    def _blocks_of(self, n_rows: int) -> Iterator[range]:
        step = TILE_ROWS * max(BLOCK_CELLS // (TILE_ROWS * max(len(self.labels), 1)), 1)
        return (range(start, min(start + step, n_rows)) for start in range(0, n_rows, step))

    def _of_table(self, source: Any, options: ReaderOptions, job: Job) -> Iterator[Cells]:
        from parallel_mining.data.readers.tables import read_table

        if options.item or options.format not in (None, "table", "arff"):
            raise InputError("fuzzy mining takes a table, with a row a record; leave out --item and --format")
        if job.team.is_root and not all(sources.is_path(part) or is_frame(part) for part in several(source)):
            raise InputError(f"fuzzy mining takes a table's file or a frame, not {type(source).__name__}")
        table = read_table(source, options, job) if job.team.is_root else None
        self.n_rows, self.labels = job.team.broadcast((table.n_rows, table.labels()) if table else (0, {}))
        return job.team.deal(self._cells_of(table or ()))

    def _cells_of(self, batches: Iterable[Any]) -> Iterator[Cells]:
        for batch in batches:
            for rows in self._blocks_of(len(batch)):
                block = batch.slice(rows.start, len(rows))
                numbers = [block[name].to_numpy(zero_copy_only=False) for name in self.numeric_columns]
                codes = [block[name].indices.fill_null(MISSING).to_numpy() for name in self.nominal_columns]
                yield Cells(_stacked(numbers, rows, np.float64), _stacked(codes, rows, np.int32))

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
            for rows in list(self._blocks_of(self.n_rows))[job.team.rank :: job.team.size]:
                coded, n_read = np.full((len(store.columns), len(rows)), MISSING, np.int32), 0
                for block in reader.blocks(rows.start, rows.stop):
                    places = np.repeat(np.arange(n_read, n_read + block.n_rows), block.lengths)
                    coded[columns[block.items], places] = codes[block.items]
                    n_read += block.n_rows
                numbers = [reader.numbers(place, rows) for place in store.numeric_places]
                yield Cells(_stacked(numbers, rows, np.float64), coded[is_nominal])


def _stacked(columns: list[Array], rows: range, dtype: Any) -> Array:
    return np.array(columns, dtype).reshape(len(columns), len(rows))
