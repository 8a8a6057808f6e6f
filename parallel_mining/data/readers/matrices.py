"""The matrix form: a column for each item, and a cell that says whether the row's basket holds it."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.cluster.spool import in_groups
from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import LabelledRows
from parallel_mining.data.readers import cells
from parallel_mining.data.readers.headers import SAMPLE_ROWS
from parallel_mining.data.readers.item_cells import rows_of_entries
from parallel_mining.data.readers.lists import text_of_label
from parallel_mining.data.readers.numerals import Numerals
from parallel_mining.data.readers.options import DECIMALS
from parallel_mining.data.readers.reading import Reading, shown, unknown_form
from parallel_mining.data.readers.sheet import Sheet
from parallel_mining.data.readers.sheets import Sheets
from parallel_mining.data.readers.stray_rows import TOTAL
from parallel_mining.data.transactions import BLOCK_ENTRIES
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, Rows

PRESENT, ABSENT = ["true", "t", "yes", "y", "x", "✓"], ["false", "f", "no", "n"]
FEWEST_IDS = 5
BOOLEANS_PER_ENTRY = 8
CELLS_AT_ONCE = 1 << 17


def read_matrix(sheets: Sheets, reading: Reading) -> Iterator[LabelledRows]:
    columns, sheet = sheets.value_columns(), sheets.first
    headings = dict(zip(sheet.columns, sheet.headings, strict=True))
    labels = Labels.of(headings[name].strip() for name in columns).texts

    def block(numbered: tuple[int, list[Any]]) -> LabelledRows:
        (position, batch), present, start = numbered, [], []
        plain, n_rows = list(map(_decoded, batch[: len(columns)])), len(batch[0])
        for run in _runs_of_a_type(plain):
            amounts = _amounts(plain[run], columns[run], sheet, reading.options.decimal)
            if not reading.options.columns:
                _refuse_ids(amounts, columns[run], sheet)
            if not reading.options.format and ((amounts != 0) & (amounts != 1) & ~np.isnan(amounts)).any():
                raise unknown_form(sheet.name, sheet.columns)
            present.append(np.flatnonzero(amounts > 0) + run.start * n_rows)
            start += [] if position else [amounts[:, :SAMPLE_ROWS].copy()]
        if start and not reading.options.columns:
            _refuse_misfits(np.concatenate(start), columns[-1], sheet)
        rows = _rows_holding(np.concatenate(present), n_rows)
        return LabelledRows(rows, labels, cells.row_ids(batch[len(columns) :]))

    return reading.job.map(block, enumerate(sheets.batches([*columns, *sheets.ids])))


def _decoded(column: Any) -> Any:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _rows_holding(present: Array, n_rows: int) -> Rows:
    """From the places of the items that are present, counted column after column."""
    items, holders = np.divmod(present, n_rows)
    return rows_of_entries(holders, items, n_rows)


def _refuse_misfits(start: Array, last: str, sheet: Sheet) -> None:
    """What the first rows show to be something other than amounts of items."""
    amounts = np.nan_to_num(start)
    if amounts.any() and np.isin(amounts, (0, -1)).all():
        raise InputError(
            f"{sheet.name} has -1 and 0 but no amount above 0; if -1 means true, as in Access, replace it with 1"
        )
    if (
        re.fullmatch(f"(?i){TOTAL}|all|sum", last)
        and amounts.any()
        and np.allclose(amounts[:-1].sum(0), amounts[-1])
    ):
        raise InputError(
            f"{sheet.place_of(last)} adds up the others; name it with --ignore, and drop a frame's row of totals"
        )


def _runs_of_a_type(columns: list[Any]) -> Iterator[slice]:
    """A matrix may have thousands of short columns, so they are read many at once."""
    for _, positions in groupby(range(len(columns)), lambda position: columns[position].type):
        for run in in_groups(positions, CELLS_AT_ONCE, lambda position: len(columns[position])):
            yield slice(run[0], run[-1] + 1)


def _amounts(columns: list[Any], names: list[str], sheet: Sheet, decimal: str | None) -> Array:
    """A row for each of these columns of one type: above 0 where the item is present."""
    joined, shape = pa.concat_arrays(columns), (len(columns), len(columns[0]))
    if pa.types.is_boolean(joined.type) or cells.is_numeric(joined.type):
        return cells.floats_of(joined).reshape(shape)
    codes, values = cells.encoded(joined)
    numbers, others = Numerals(decimal).read(values)
    # Either decimal mark gives the same items, so the columns need not agree on one.
    for mark in DECIMALS if len(others) and not decimal else ():
        numbers = np.where(np.isnan(numbers), Numerals(mark).read(values)[0], numbers)
        _, others = Numerals(mark).read(others)
    numbers[cells.among(values, PRESENT)] = 1
    if len(others := others.filter(~cells.among(others, PRESENT + ABSENT))):
        holds_it = np.asarray(pc.equal(values, others[0]))[codes].reshape(shape).any(axis=1)
        raise InputError(
            f"{sheet.place_of(names[holds_it.argmax()])} holds {shown(others[0].as_py())}, but a matrix has numbers, "
            "true and false, or yes and no; name the column with --id or --ignore, or give --format table"
        )
    return numbers[codes].reshape(shape)


def _refuse_ids(amounts: Array, names: list[str], sheet: Sheet) -> None:
    """Quantities recur and are often 0; ids and totals would be an item in every basket."""
    for position in np.flatnonzero(np.count_nonzero(amounts == 0, axis=1) <= 1):
        filled = amounts[position][~np.isnan(amounts[position])]
        if len(filled) >= FEWEST_IDS and len(np.unique(filled)) > len(filled) * 0.8:
            raise InputError(
                f"{sheet.place_of(names[position])} has another number in nearly every row, as ids do; name it "
                "with --id or --ignore or, if it is an item, list the items with --columns"
            )


def as_array(source: Any) -> tuple[Any, list[str]] | None:
    """A SciPy matrix or an array of booleans with its columns' names, if that is what the source holds.

    Such matrices have thousands of columns, so they are not taken column by column.
    """
    if hasattr(source, "tocsr"):
        return source.reshape(-1, source.shape[-1]).tocsr(), list(map(str, range(source.shape[-1])))
    if isinstance(source, np.ndarray) and source.dtype == bool:
        return np.asarray(source), list(map(str, range(source.shape[1])))
    kinds = set(map(str, source.dtypes)) if hasattr(source, "iloc") else set()
    if kinds == {"bool"}:
        return source, list(map(text_of_label, source.columns))
    if kinds and kinds <= {"Sparse[bool, False]", "Sparse[bool, 0]"}:
        return source.sparse.to_coo().tocsr(), list(map(text_of_label, source.columns))
    return None


def read_array(matrix: Any, names: list[str]) -> Iterator[LabelledRows]:
    n_rows, labels = matrix.shape[0], Labels.of(names)
    is_sparse = hasattr(matrix, "indptr")
    cells_per_row = matrix.nnz // max(n_rows, 1) + 1 if is_sparse else len(names) // BOOLEANS_PER_ENTRY + 1
    step = BLOCK_ENTRIES // cells_per_row + 1
    for start in range(0, n_rows, step):
        part = getattr(matrix, "iloc", matrix)[start : start + step]
        if is_sparse:
            rows = Rows(part.indptr.astype(np.int64), part.indices).where(
                np.ones(part.shape[0], bool), part.data > 0
            )
        else:
            rows = _rows_holding(np.flatnonzero(np.asarray(part).T), len(part))
        yield LabelledRows.among(labels, rows)
