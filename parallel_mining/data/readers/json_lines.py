"""JSON Lines as a sheet: an object on each line, or an array, which becomes the column `items`."""

import itertools
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from parallel_mining.data.readers import cells
from parallel_mining.data.readers.frames import as_arrow
from parallel_mining.data.readers.lines import Lines, Text, pieces_for
from parallel_mining.data.readers.reading import Reading, shown
from parallel_mining.data.readers.sheet import Sheet
from parallel_mining.errors import InputError

ITEMS = "items"
# An array of arrays or objects; or a lone object that holds such, as pandas' to_json writes.
DOCUMENT = re.compile(r'\s*(\[\s*[\[{]|\{(?=.*+\s*\Z)\s*("columns":\[|"[^"]*"\s*:\s*(\{|\[\s*[\[{])))')
FILLED_LINE = re.compile(rb"^.*\S.*$", re.MULTILINE)


def json_sheet(text: Text, reading: Reading) -> Sheet:
    if DOCUMENT.match(text.start):
        raise InputError(f"{text.name} is one JSON document; put each of its elements on a line of its own")
    has_arrays = text.start.lstrip().startswith("[")
    job, parse = reading.job, partial(_parse, has_arrays=has_arrays, name=text.name)
    first = next(filter(len, map(parse, text)), pa.table({ITEMS: pa.array([], pa.list_(cells.TEXT))}))
    names = first.column_names

    def read(columns: list[int]) -> Iterator[list[Any]]:
        for table in itertools.chain([first], job.map(parse, pieces_for(len(names), text, job))):
            if len(columns) == len(names) and (late := set(table.column_names) - set(names)):
                raise InputError(
                    f"{text.name}: the key {shown(min(late))} is in none of the first lines; "
                    "give it there too, as null"
                )
            present = {name: table[name].combine_chunks() for name in table.column_names}
            yield [present.get(names[column], pa.nulls(len(table))) for column in columns]

    return Sheet(text.name, names, read)


def _parse(lines: Lines, has_arrays: bool, name: str) -> Any:
    utf8 = lines.utf8
    if has_arrays:
        opening = b'{"%b":' % ITEMS.encode()
        utf8 = opening + (b"}\n" + opening).join(FILLED_LINE.findall(utf8)) + b"}"
    try:
        table = _arrow_table(utf8)
        if any(map(_may_be_rounded, table.columns)):
            return _parse_singly(lines, has_arrays, name)
        # Arrow takes text that looks like a date for one, and would spell it anew.
        texts = {field.name: kind for field in table.schema if (kind := _dates_as_text(field.type))}
        return _arrow_table(utf8, pa.schema(texts)).select(table.column_names) if texts else table
    except pa.ArrowInvalid:
        return _parse_singly(lines, has_arrays, name)


def _arrow_table(utf8: bytes, schema: Any = None) -> Any:
    return pyarrow.json.read_json(
        pa.BufferReader(utf8),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(utf8) + 1),
        pyarrow.json.ParseOptions(explicit_schema=schema),
    )


def _may_be_rounded(column: Any) -> bool:
    """Arrow reads integers as floats if one is past 63 bits or a fraction, and long ids then run together."""
    if cells.is_list(column.type):
        return _may_be_rounded(pc.list_flatten(column))
    return pa.types.is_floating(column.type) and bool((abs(cells.floats_of(column)) >= 2**53).any())


def _dates_as_text(kind: Any) -> Any:
    if cells.is_list(kind):
        return pa.list_(pa.string()) if _dates_as_text(kind.value_type) else None
    return pa.string() if pa.types.is_timestamp(kind) else None


def _parse_singly(lines: Lines, has_arrays: bool, name: str) -> Any:
    """Arrow refuses a key with both numbers and text, and does not say on which line an error is."""
    records: list[Any] = []
    for number, line in enumerate(lines.utf8.decode().split("\n"), lines.first_line):
        try:
            record = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name}, line {number}: JSON Lines has one whole array or object on each line, not {shown(line)}"
            ) from error
        if record is not None and not isinstance(record, list if has_arrays else dict):
            raise InputError(
                f"{name}, line {number}: {shown(line)} is not an {'array' if has_arrays else 'object'}"
            )
        records += [] if record is None else [{ITEMS: record} if has_arrays else record]
    keys = dict.fromkeys(itertools.chain(*records))
    return pa.table({key: as_arrow([record.get(key) for record in records]) for key in keys})
