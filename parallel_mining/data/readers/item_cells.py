"""Forms whose cells are items: a column of lists, or a basket across the columns of each row."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.data.numbering import LabelledRows
from parallel_mining.data.readers import cells
from parallel_mining.data.readers.listed_cells import split_cells
from parallel_mining.data.readers.reading import Reading
from parallel_mining.data.readers.sheets import Sheets
from parallel_mining.kernels.arrays import Array, Rows


class ItemCells(NamedTuple):
    """Each cell's items, as positions in `labels`. An empty list is given; a blank or a null is not."""

    rows: Rows
    labels: Any
    is_given: Array


def item_cells(column: Any, reading: Reading) -> ItemCells:
    separator = not cells.is_list(column.type) and reading.options.split
    if cells.is_list(column.type):
        is_given = np.asarray(column.is_valid())
    elif separator:
        text = cells.text_of(column)
        column, is_given = split_cells(text, separator), cells.is_filled(text)
    else:
        codes, labels = cells.encoded_briefly(column)
        return ItemCells(Rows(np.arange(len(codes) + 1), codes), labels, cells.is_filled(labels)[codes])
    codes, labels = cells.encoded_briefly(column.flatten())
    if separator:
        is_blank = pc.is_in(labels, pa.array(reading.options.blank_words, cells.TEXT))
        reading.count_blanks(np.count_nonzero(np.asarray(is_blank)[codes]))
        labels = pc.if_else(is_blank, "", labels)
    return ItemCells(
        Rows.from_lengths(np.asarray(column.value_lengths().fill_null(0)), codes), labels, is_given
    )


def read_item_cells(sheets: Sheets, columns: list[str], reading: Reading) -> Iterator[LabelledRows]:
    """Each row is a basket of all the items in these columns."""

    def block(batch: list[Any]) -> LabelledRows:
        parts = [item_cells(column, reading) for column in batch[: len(columns)]]
        is_given = np.logical_or.reduce([part.is_given for part in parts])
        reading.skip(np.count_nonzero(~is_given), "without an item")
        firsts = np.cumsum([0, *(len(part.labels) for part in parts)])
        rows = rows_of_entries(
            np.concatenate([np.repeat(np.arange(len(is_given)), part.rows.lengths) for part in parts]),
            np.concatenate([part.rows.items + first for part, first in zip(parts, firsts, strict=False)]),
            len(is_given),
        )
        labels = cells.texts_of(pa.concat_arrays([part.labels for part in parts]))
        return LabelledRows(rows.where(is_given), labels, cells.row_ids(batch[len(columns) :], is_given))

    return reading.job.map(block, sheets.batches([*columns, *sheets.ids]))


def rows_of_entries(rows: Array, items: Array, n_rows: int) -> Rows:
    return Rows.from_lengths(np.bincount(rows, minlength=n_rows), items[np.argsort(rows, kind="stable")])
