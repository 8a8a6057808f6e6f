"""A spreadsheet's cells as comma-separated lines, so that it is read as its CSV would be."""

import csv
import io
import itertools
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from parallel_mining.cluster.resources import MEGABYTE, format_size
from parallel_mining.data.readers.headers import key_of
from parallel_mining.data.readers.lines import Lines, Text
from parallel_mining.data.readers.lists import text_of_label
from parallel_mining.data.readers.reading import Reading, listed
from parallel_mining.errors import InputError, LimitError

CELLS_PER_CHUNK = 1 << 16
# A sheet is loaded whole, in up to this many times the size of its XML.
EXPANSION = 3
BYTES_ON_ANY_BUDGET = 50 * MEGABYTE


def workbook_text(path: str, reading: Reading) -> Text:
    try:
        _require_room(path, reading.job.memory)
        with Path(path).open("rb") as file:
            sheet = _chosen(CalamineWorkbook.from_filelike(file), path, reading.options.sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}); if it is an archive, unpack it, and if it has a "
            "password, save it without"
        ) from error
    # Text that was pasted into one column keeps its own separators.
    is_pasted = sheet.width == 1 and not reading.options.split
    return Text(path, _lines(sheet, is_pasted), reading, None if is_pasted else ",", suffix="csv")


def _lines(sheet: Any, is_pasted: bool) -> Iterator[Lines]:
    rows, line = sheet.iter_rows() if sheet.height else iter(()), 1
    while part := list(itertools.islice(rows, CELLS_PER_CHUNK // max(sheet.width, 1) + 1)):
        text = io.StringIO()
        if is_pasted:
            text.writelines(_spelled(row[-1]) + "\n" for row in part)
        else:
            csv.writer(text, lineterminator="\n").writerows(map(_spelled, row) for row in part)
        yield Lines(text.getvalue().encode(), line, len(part))
        line += len(part)


def _spelled(cell: Any) -> str:
    return (cell if isinstance(cell, str) else text_of_label(cell)).replace("\r", "").replace("\n", " ")


def _require_room(path: str, memory: int) -> None:
    size = Path(path).stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if EXPANSION * size > memory / 2 + BYTES_ON_ANY_BUDGET:
        raise LimitError(
            f"{path} must be loaded whole, which needs --memory {format_size(2 * EXPANSION * size)}; "
            "give that, or save it as CSV"
        )


def _chosen(book: CalamineWorkbook, path: str, wanted: str | None) -> Any:
    if wanted is None:
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if len(names) > 1:
            names = [
                name for name in names if book.get_sheet_by_name(name, load_merged_cells=False).height
            ] or names[:1]
    else:
        names = [name for name in book.sheet_names if key_of(name) == key_of(wanted)]
    if len(names) != 1:
        raise InputError(f"{path} has the sheets {listed(book.sheet_names)}; name one of them with --sheet")
    return book.get_sheet_by_name(names[0], load_merged_cells=False)
