"""Finding the separator, the title and the header of delimited text, from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import NamedTuple

from parallel_mining.data.readers.lines import Text
from parallel_mining.data.readers.options import MISSING, NO_NUMBER, ReaderOptions, name_of
from parallel_mining.data.readers.reading import listed
from parallel_mining.data.readers.separators import DELIMITERS, SPACE
from parallel_mining.errors import InputError

SAMPLE_ROWS = 500
MOST_TITLE_ROWS = 30
NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
BLANKS = {"", "?", *MISSING}
RULE = re.compile(r"(?=.*(--|:-))[-+:| ]+")
TITLE_WORDS = re.compile(
    r"\b(export(ed)?|report|generated|(jan|feb|mar|apr|may|ju|aug|sep|oct|nov|dec)\w* \d{4})\b|: |:$",
    re.IGNORECASE,
)
FEW_ROWS, SOME_ROWS, MANY_ROWS = 3, 8, 20


class Record(NamedTuple):
    """A row that is not blank, on the lines from `start` up to `stop`, counted from 0."""

    cells: list[str]
    start: int
    stop: int

    @property
    def n_filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def is_rule(self) -> bool:
        """A line as Markdown and database shells draw it."""
        return bool(RULE.fullmatch(" ".join(self.cells)))


class Layout(NamedTuple):
    separator: str
    titles: list[Record]
    header: Record | None
    width: int


def rows_of(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the number of lines up to its end. A cell past the csv module's limit is the end."""
    lines = io.StringIO(text.replace("\t", SPACE) if separator == SPACE else text)
    reader = csv.reader(
        (line.strip(SPACE + "\n") + "\n" for line in lines), delimiter=separator, skipinitialspace=True
    )
    with suppress(csv.Error):
        for row in reader:
            yield [cell.strip() for cell in row], reader.line_num


def records_of(text: Text, separator: str) -> list[Record]:
    rows = pairwise(chain([([], 0)], rows_of(text.start, separator)))
    records = (Record(cells, start, stop) for (_, start), (cells, stop) in rows if any(cells))
    return list(islice(records, SAMPLE_ROWS))


def layout_of(text: Text, options: ReaderOptions) -> Layout:
    separator = text.separator or _separator(text)
    records = [record for record in records_of(text, separator) if not record.is_rule]
    if not records:
        raise InputError(f"{text.name} is empty, so it has no columns")
    named = _naming_row(records, options) if options.header is not False else None
    if options.header is not False and not named and _lacks_first_heading(records, text, separator):
        header = records[0]._replace(cells=["", *records[0].cells])
        return Layout(separator, [], header, len(header.cells))
    n_titles = _n_titles(records, options) if named is None else named
    first, *rest = records[n_titles:]
    has_header = named is not None or options.header
    if has_header is None:
        _refuse_two_headers(first, rest, text)
        has_header = _is_header(first, rest, text)
    # A separator may end the header alone, or all the other lines.
    width, n_cells = _usual_width(rest or [first])[0], len(first.cells)
    if any(first.cells[width:]) or any(any(record.cells[n_cells:]) for record in rest):
        width = n_cells
    return Layout(separator, records[:n_titles], first if has_header else None, width)


def key_of(column: str) -> str:
    """What is left of a column's name without its case and spacing."""
    return re.sub(r"[\s_\-\ufeff]", "", column).casefold()


def is_numeric(cells: list[str]) -> bool:
    filled = set(cells) - BLANKS
    return bool(filled) and all(map(NUMBER.fullmatch, filled))


def _usual_width(records: list[Record]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    widths = Counter(len(record.cells) for record in records)
    return max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))


def _separator(text: Text) -> str:
    """The one that gives the most rows of equal width."""
    fits = {}
    for mark in filter(text.start.__contains__, DELIMITERS):
        records = records_of(text, mark)
        width, n_rows = _usual_width(records)
        if width > 1:
            fits[mark] = (n_rows, mark == "\t")
    if not fits:
        may_be_spaced = text.suffix not in ("csv", "tsv") or '" "' in text.start
        is_spaced = may_be_spaced and _usual_width(records_of(text, SPACE))[0] > 1
        return SPACE if is_spaced else DELIMITERS[0]
    best, *others = sorted(fits, key=fits.__getitem__, reverse=True)
    if others and fits[others[0]] == fits[best]:
        raise InputError(
            f"{text.name}, line {text.first_line}: both {name_of(best)}s and {name_of(others[0])}s could "
            f"separate its columns; give --sep {name_of(best)} or --sep {name_of(others[0])}"
        )
    return best


def _lacks_first_heading(records: list[Record], text: Text, separator: str) -> bool:
    """R's write.table puts a name before each row, and nothing before the header."""
    first, *rest = records
    row_names = {record.cells[0] for record in rest}
    is_quoted = text.start.split("\n")[first.start].startswith('"')
    return (
        first.n_filled == len(first.cells) > 1
        and {len(record.cells) for record in rest} == {first.n_filled + 1}
        and len(row_names) == len(rest)
        and any(record.cells[-1] for record in rest)
        and (is_quoted or (separator in " \t" and all(map(str.isdigit, row_names))))
        and not any(map(TITLE_WORDS.search, first.cells))
        and not _names_numbers(_columns_below(rest[0], rest[1:]))
    )


def _naming_row(records: list[Record], options: ReaderOptions) -> int | None:
    """The first row that has all the columns that the options name. Numbers may be positions."""
    given = (*options.id, options.item or "", *options.columns, *options.ignore)
    wanted = {key_of(name) for names in given for name in names.split(",") if name and not name.isdigit()}
    for position, record in enumerate(records[:MOST_TITLE_ROWS] if len(wanted) > 1 else []):
        if wanted <= set(map(key_of, record.cells)):
            return position
    return None


def _n_titles(records: list[Record], options: ReaderOptions) -> int:
    """The rows at the top that fill too little of the width. Without a header, they may just lack values."""
    width = _usual_width(records)[0]
    fullest = max(record.n_filled for record in records if len(record.cells) == width)
    for position, record in enumerate(records[:-1][:MOST_TITLE_ROWS]):
        is_apart = record.stop < records[position + 1].start
        if options.header is False:
            is_title = record.n_filled < fullest and len(record.cells) < width
        else:
            is_short = record.n_filled <= fullest / 2 or is_apart or len(record.cells) < width
            is_title = (
                record.n_filled < fullest
                and is_short
                and bool(record.cells[0] or record.n_filled < width - 1)
            )
        if not is_title:
            return position
    return min(len(records) - 1, MOST_TITLE_ROWS)


def _columns_below(first: Record, rest: list[Record]) -> list[tuple[str, list[str]]]:
    return [
        (cell, [record.cells[position] for record in rest if position < len(record.cells)])
        for position, cell in enumerate(first.cells)
        if cell not in BLANKS
    ]


def _names_numbers(columns: list[tuple[str, list[str]]]) -> bool:
    return any(not NUMBER.fullmatch(cell) and is_numeric(column) for cell, column in columns)


def _refuse_two_headers(first: Record, rest: list[Record], text: Text) -> None:
    """A title may be as wide as the header under it, and a header may have a row of units."""
    if len(rest) < FEW_ROWS:
        return
    second, *body = rest
    columns = _columns_below(second, body)
    if len(columns) < 2 or any(cell in column or NUMBER.fullmatch(cell) for cell, column in columns):
        return
    counts = Counter(cell for record in body for cell in enumerate(record.cells))
    others_recur = all(any(counts[cell] > 1 for cell in enumerate(record.cells)) for record in body)
    is_title = first.stop < second.start or any(map(TITLE_WORDS.search, first.cells))
    has_words = any(map(str.isalnum, "".join(second.cells)))
    names = [(cell, column) for cell, column in columns if not (has_words and cell.lower() in NO_NUMBER)]
    if _names_numbers(names) or (others_recur and (is_title or len(body) >= MANY_ROWS)):
        raise InputError(
            f"{text.name}, line {text.first_line + second.start}: {listed(second.cells)} could be the names of "
            f"columns under a title, or their units; give --skip {text.first_line + second.start - 1} for a title, "
            "remove a row of units, or give --header if it is data"
        )


def _is_header(first: Record, rest: list[Record], text: Text) -> bool:
    columns = _columns_below(first, rest)
    names_numbers = _names_numbers(columns)
    n_recurring = sum(cell in column for cell, column in columns)
    n_like_data = sum(cell in column or is_numeric([cell, *column]) for cell, column in columns)
    if not n_like_data or (names_numbers and not n_recurring):
        return True
    could_be_codes = all(cell.isdigit() for cell, _ in columns) and n_recurring < len(columns) / 2
    if not names_numbers and not could_be_codes and n_like_data >= len(columns) / 2:
        return False
    raise InputError(
        f"{text.name}, line {text.first_line + first.start}: {listed(first.cells)} could be the names of "
        "columns or a row of data; give --header or --no-header"
    )
