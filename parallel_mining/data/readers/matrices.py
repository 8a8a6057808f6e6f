"""The matrix form: a column for each item, and a cell that says whether the row's basket holds it."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import LabelledRows
from parallel_mining.data.readers import cells
from parallel_mining.data.readers.headers import SAMPLE_ROWS
from parallel_mining.data.readers.item_cells import rows_of_entries
from parallel_mining.data.readers.lists import text_of_label
from parallel_mining.data.readers.numerals import Numerals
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


def read_matrix(sheets: Sheets, reading: Reading) -> Iterator[LabelledRows]:
    columns, sheet = sheets.value_columns(), sheets.first
    headings = dict(zip(sheet.columns, sheet.headings, strict=True))
    labels = Labels.of(headings[name].strip() for name in columns).texts

    def block(numbered: tuple[int, list[Any]]) -> LabelledRows:
        (position, batch), holders, start = numbered, [], []
        for name, column in zip(columns, batch, strict=False):
            amounts = _amounts(column, sheet.place_of(name), reading)
            if not reading.options.format and ((amounts != 0) & (amounts != 1) & ~np.isnan(amounts)).any():
                raise unknown_form(sheet.name, sheet.columns)
            holders.append(np.flatnonzero(amounts > 0))
            start.append(amounts[:SAMPLE_ROWS].copy())
        if not position and not reading.options.columns:
            _refuse_misfits(start, columns[-1], sheet)
        items = np.repeat(np.arange(len(columns)), list(map(len, holders)))
        rows = rows_of_entries(np.concatenate(holders), items, len(batch[0]))
        return LabelledRows(rows, labels, cells.row_ids(batch[len(columns) :]))

    return reading.job.map(block, enumerate(sheets.batches([*columns, *sheets.ids])))


def _refuse_misfits(start: list[Array], last: str, sheet: Sheet) -> None:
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


def _amounts(column: Any, place: str, reading: Reading) -> Array:
    """Above 0 where the item is present."""
    if pa.types.is_boolean(column.type) or cells.is_numeric(column.type):
        amounts = cells.floats_of(column)
    else:
        codes, values = cells.encoded(column)
        numbers, others = Numerals().read(values)
        numbers[cells.among(values, PRESENT)] = 1
        if len(others := others.filter(~cells.among(others, PRESENT + ABSENT))):
            raise InputError(
                f"{place} holds {shown(others[0].as_py())}, but a matrix has numbers, true and false, or yes and "
                "no; name the column with --id or --ignore, or give --format table"
            )
        amounts = numbers[codes]
    # Quantities recur and are often 0; ids and totals would be an item in every basket.
    filled = amounts[~np.isnan(amounts)]
    could_be_ids = len(filled) >= FEWEST_IDS and np.count_nonzero(filled) >= len(filled) - 1
    if could_be_ids and not reading.options.columns and len(np.unique(filled)) > len(filled) * 0.8:
        raise InputError(
            f"{place} has another number in nearly every row, as ids do; name it with --id or --ignore or, "
            "if it is an item, list the items with --columns"
        )
    return amounts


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
            items, holders = np.divmod(np.flatnonzero(np.asarray(part).T), len(part))
            rows = rows_of_entries(holders, items, len(part))
        yield LabelledRows.among(labels, rows)
