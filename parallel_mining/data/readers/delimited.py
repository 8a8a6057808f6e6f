"""Delimited text as a sheet. Arrow parses it, a chunk on each thread."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from parallel_mining.cluster.spool import in_groups
from parallel_mining.data.readers.cells import PADDING, TEXT
from parallel_mining.data.readers.headers import layout_of
from parallel_mining.data.readers.lines import LONGEST_LINE, Lines, Text, pieces_for
from parallel_mining.data.readers.options import name_of
from parallel_mining.data.readers.reading import Reading, counted, shown
from parallel_mining.data.readers.separators import SPACE
from parallel_mining.data.readers.sheet import Sheet
from parallel_mining.data.readers.stray_rows import without_repeats, without_totals
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.records import NO_QUOTE, NO_RULES, stack_cells, whole_records
from parallel_mining.kernels.tokenizing import padded

BATCH_BYTES = 2 << 20
# Arrow sets much up for each column of each piece, so the cells of more columns than this are parsed as one.
MOST_NARROW = 64
SURPLUS_SPACE = re.compile(rb'("[^"\n]*")|^[ \t]+|[ \t]+$|(?<=[ \t])[ \t]+', re.MULTILINE)


def delimited_sheet(text: Text, reading: Reading) -> Sheet:
    separator, titles, header, width = layout_of(text, reading.options)
    names = [*(header.cells if header else []), *[""] * width][:width]
    if titles:
        reading.skip(len(titles), f"of title ({shown(' '.join(titles[0].cells).strip())})")
    first_line = text.start.split("\n")[header.start if header else 0]
    is_padded = f"{separator} " in first_line or f" {separator}" in first_line
    text.drop(header.stop if header else titles[-1].stop if titles else 0)

    def chunks() -> Iterator[Lines]:
        for lines in without_totals(text, names, separator, reading):
            if separator == SPACE:
                lines = lines._replace(utf8=SURPLUS_SPACE.sub(rb"\1", lines.utf8).replace(b"\t", b" "))
            yield without_repeats(lines, header.cells, separator, text.name, reading) if header else lines

    # Two dashes are a rating, except in Markdown.
    shortest_rule = 2 if separator == "|" else 3
    parser = Parser(text.name, separator, width, reading, reading.options.blank_words, shortest_rule)
    return Sheet(
        text.name,
        [name or str(position) for position, name in enumerate(names, 1)],
        lambda columns: parser.parse(chunks(), columns, is_padded),
        is_typed=False,
        has_semicolons=separator == ";",
        has_row_names=bool(header) and names[0] in ("", "Unnamed: 0"),
    )


class _Records(NamedTuple):
    utf8: Array
    first_line: int


class Parser:
    def __init__(
        self,
        name: str,
        separator: str,
        width: int,
        reading: Reading,
        missing: Sequence[str] = (),
        shortest_rule: int = NO_RULES,
    ) -> None:
        self._name, self._separator, self._reading = name, separator, reading
        self._names = list(map(str, range(width)))
        self._missing, self._shortest_rule = missing, shortest_rule

    def parse(
        self, chunks: Iterable[Lines], columns: list[int], is_padded: bool = False
    ) -> Iterator[list[Any]]:
        batches = self._wide_batches if len(columns) > MOST_NARROW else self._narrow_batches
        for batch in batches(chunks, columns):
            batch = list(map(self._blanked, batch)) if is_padded else batch
            self._reading.count_blanks(sum(column.null_count for column in batch))
            yield batch

    def _narrow_batches(self, chunks: Iterable[Lines], columns: list[int]) -> Iterator[list[Any]]:
        tables = self._reading.job.map(
            lambda records: self._parse(records, columns), self._whole_records(chunks)
        )
        # A few columns of a chunk are too little to hide the Python of the steps that follow.
        for group in in_groups(tables, BATCH_BYTES, pa.Table.get_total_buffer_size):
            yield [column.combine_chunks() for column in pa.concat_tables(group).columns]

    def _wide_batches(self, chunks: Iterable[Lines], columns: list[int]) -> Iterator[list[Any]]:
        job = self._reading.job
        pieces = self._whole_records(pieces_for(len(columns), chunks, job))
        return job.map(lambda records: self._parse_wide(records, columns), pieces)

    def _blanked(self, column: Any) -> Any:
        """Arrow's parser knows the words for a missing value only without padding."""
        is_missing = pc.is_in(pc.utf8_trim(column, PADDING), pa.array(self._missing, TEXT))
        return pc.if_else(is_missing, None, column) if is_missing.true_count else column

    def _whole_records(self, chunks: Iterable[Lines]) -> Iterator[_Records]:
        """The chunks, cut again so that none ends within quotes."""
        rest = Lines(b"", 0, 0)
        for lines in chunks:
            if rest.utf8:
                lines = Lines.joined([rest, lines])
            text = padded(lines.utf8)
            end, stray, n_blank = whole_records(text, ord(self._separator), self._shortest_rule)
            self._reading.skip(n_blank, "left blank")
            if stray != NO_QUOTE:
                raise self._open_quote(lines.line_at(stray))
            n_left = lines.utf8.count(b"\n", end)
            rest = Lines(lines.utf8[end:], lines.first_line + lines.n_lines - n_left, n_left)
            if len(rest.utf8) > LONGEST_LINE:
                break
            if end:
                yield _Records(text[:end], lines.first_line)
        if rest.utf8:
            raise self._open_quote(rest.first_line)

    def _parse(self, records: _Records, columns: list[int]) -> Any:
        misfits = []

        def note_misfit(row: Any) -> str:
            misfits.append(row)
            return "error"

        try:
            chosen = [self._names[column] for column in columns]
            return self._table_of(records.utf8, self._names, chosen, invalid_row_handler=note_misfit)
        except pa.ArrowInvalid as error:
            if not misfits:
                raise InputError(f"{self._name}, from line {records.first_line}: {error}") from error
            raise self._misfit(records, misfits[0]) from error

    def _parse_wide(self, records: _Records, columns: list[int]) -> list[Any]:
        stacked, width = np.empty_like(records.utf8), len(self._names)
        n_bytes, n_rows = stack_cells(records.utf8, ord(self._separator), width, stacked)
        if not n_rows:
            # All the rows are blank, or one is a misfit, which this names.
            return [self._parse(records, columns[:1]).column(0).combine_chunks()] * len(columns)
        cells = self._table_of(stacked[:n_bytes], ["cell"], ["cell"], ignore_empty_lines=False)["cell"].chunk(
            0
        )
        by_column = cells.take(np.add.outer(columns, np.arange(n_rows) * width, dtype=np.int32).ravel())
        return [by_column.slice(start, n_rows) for start in range(0, len(by_column), n_rows)]

    def _table_of(self, utf8: Array, names: list[str], chosen: list[str], **parsing: Any) -> Any:
        return csv.read_csv(
            pa.BufferReader(utf8.data),
            csv.ReadOptions(use_threads=False, block_size=len(utf8) + 1, column_names=names),
            csv.ParseOptions(delimiter=self._separator, newlines_in_values=True, **parsing),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(chosen, TEXT),
                include_columns=chosen,
                null_values=self._missing,
                strings_can_be_null=True,
            ),
        )

    def _misfit(self, records: _Records, row: Any) -> InputError:
        utf8 = b"\n" + records.utf8.tobytes()
        line = records.first_line + utf8.count(b"\n", 1, utf8.find(f"\n{row.text}\n".encode()) + 1)
        is_long = row.actual_columns > row.expected_columns
        remedy = (
            f"put quotes around a cell that holds a {name_of(self._separator)}"
            if is_long
            else "complete or remove it"
        )
        return InputError(
            f"{self._name}, line {line}: {shown(row.text)} has {counted(row.actual_columns, 'cell')}, but there "
            f"are {counted(row.expected_columns, 'column')}; {remedy}"
        )

    def _open_quote(self, line: int) -> InputError:
        return InputError(
            f"{self._name}, line {line}: a quote opens a cell and does not close at its end; "
            "close it, or double each quote within the cell"
        )
