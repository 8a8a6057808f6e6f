"""Choosing the form in which named columns are read."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from parallel_mining.data.numbering import LabelledRows
from parallel_mining.data.readers import cells, looks
from parallel_mining.data.readers.headers import SAMPLE_ROWS
from parallel_mining.data.readers.item_cells import read_item_cells
from parallel_mining.data.readers.matrices import read_matrix
from parallel_mining.data.readers.order_lines import read_order_lines
from parallel_mining.data.readers.reading import Reading, listed, shown, unknown_form
from parallel_mining.data.readers.sheets import Sheets
from parallel_mining.data.readers.table_items import read_table_items
from parallel_mining.errors import InputError


def read_sheets(sheets: Sheets, reading: Reading) -> Iterator[LabelledRows]:
    options, sheet = reading.options, sheets.first
    if options.id and options.item:
        reading.form = "order lines"
        return read_order_lines(sheets, reading)
    if options.format == "long":
        raise InputError(
            f"order lines need --id and --item; the columns of {sheet.name} are {listed(sheet.columns)}"
        )
    form = options.format or sheet.form or ("table" if options.columns else None)
    columns = [sheet.column(options.item)] if options.item else sheets.value_columns()
    if options.item or not form:
        form, columns = _evident_form(sheets, columns, reading)
    if form == "basket":
        reading.form = "a basket a row"
        return read_item_cells(sheets, columns, reading)
    reading.form = "a matrix" if form == "matrix" else "a table"
    return (read_matrix if form == "matrix" else read_table_items)(sheets, reading)


def _evident_form(sheets: Sheets, columns: list[str], reading: Reading) -> tuple[str, list[str]]:
    """The form that the first rows leave no doubt about, and the columns that it uses."""
    options, sheet = reading.options, sheets.first
    start = sheets.peek(columns)
    lists = [name for name, column in zip(columns, start, strict=False) if cells.is_list(column.type)]
    if len(lists) == 1 or not start or (len(columns) == 1 and (options.split or options.format)):
        return "basket", lists or columns
    if options.item:
        raise InputError(
            f"{sheet.name}: the column {shown(columns[0])} holds no lists, so --item needs --id to tell the "
            f"baskets apart, or --split; the columns are {listed(sheet.columns)}"
        )
    if sheet.is_typed and not lists:
        if all(pa.types.is_boolean(column.type) or cells.is_numeric(column.type) for column in start):
            return "matrix", columns
        if sheet.columns == list(map(str, range(len(columns)))) and not looks.table_signs(_rows(start)):
            return "basket", columns
    raise unknown_form(sheet.name, sheet.columns)


def _rows(start: list[Any]) -> list[list[str]]:
    columns = (cells.text_of(column[:SAMPLE_ROWS]).to_pylist() for column in start)
    return list(map(list, zip(*columns, strict=True)))
