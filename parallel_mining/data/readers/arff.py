"""Weka's ARFF as a sheet. Its rows, dense or sparse, are respelled as CSV for Arrow to parse."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.data.labels import Labels
from parallel_mining.data.readers import cells
from parallel_mining.data.readers.delimited import Parser
from parallel_mining.data.readers.lines import CHUNK_BYTES, Lines, Text
from parallel_mining.data.readers.numerals import Numerals
from parallel_mining.data.readers.reading import Reading, shown
from parallel_mining.data.readers.sheet import Sheet
from parallel_mining.errors import InputError
from parallel_mining.kernels.arff import fill_in, requote
from parallel_mining.kernels.arrays import Texts

QUOTED = r'"(?:[^"]|"")*+"'
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+).*)", re.IGNORECASE)
VALUE = re.compile(rf"{QUOTED}|[^,\s][^,]*")
WEIGHT = re.compile(r"[,\t]\s*\{[\d.]+\}\s*(%.*)?$")
NUMERIC_TYPES, TEXT_TYPES = ("numeric", "real", "integer"), ("string", "date")


class Attribute(NamedTuple):
    name: str
    is_numeric: bool
    declared: list[str] | None

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving the attribute out."""
        return _as_csv(self.declared[0] or "?") if self.declared else "0" if self.is_numeric else "?"


def arff_sheet(text: Text, reading: Reading) -> Sheet:
    attributes = _read_header(text)
    parser = Parser(text.name, ",", len(attributes), reading)

    def read(columns: list[int]) -> Iterator[list[Any]]:
        omitted = Labels.of(attribute.omitted for attribute in attributes).texts
        chunks = (part for lines in text for part in _dense(lines, omitted, text.name))
        # A matrix has its own checks of the values, which take all its columns at once.
        is_matrix = (
            reading.options.format == "matrix" and not reading.options.where and not reading.options.id
        )
        for batch in parser.parse(chunks, columns):
            typed = (
                _typed(array, attributes[column], text.name)
                for column, array in zip(columns, batch, strict=True)
            )
            yield batch if is_matrix else list(typed)

    return Sheet(text.name, [attribute.name for attribute in attributes], read, form="table")


def _read_header(text: Text) -> list[Attribute]:
    attributes: list[Attribute] = []
    while lines := _requoted(text.start.encode()).decode().split("\n")[:-1]:
        for position, line in enumerate(map(str.strip, lines)):
            if line.lower() == "@data" and attributes:
                text.drop(position + 1)
                return attributes
            if line and not line.lower().startswith("@relation"):
                attributes.append(_attribute(line, f"{text.name}, line {text.first_line + position}"))
        text.drop(len(lines))
    raise InputError(f"{text.name} has no @data line, which an ARFF file needs")


def _attribute(line: str, place: str) -> Attribute:
    if not (parts := ATTRIBUTE.fullmatch(line)):
        raise InputError(
            f"{place}: ARFF has @relation, then lines of @attribute NAME TYPE, then @data; not {shown(line)}"
        )
    name, values, kind = parts.groups()
    if values is not None:
        return Attribute(_unquoted(name), False, list(dict.fromkeys(map(_unquoted, VALUE.findall(values)))))
    if kind.lower() not in NUMERIC_TYPES + TEXT_TYPES:
        raise InputError(
            f"{place}: attributes may be numeric, nominal, string or date, but not {shown(kind)}"
        )
    return Attribute(_unquoted(name), kind.lower() in NUMERIC_TYPES, None)


def _unquoted(value: str) -> str:
    return (value[1:-1].replace('""', '"') if re.fullmatch(QUOTED, value) else value).strip()


def _as_csv(value: str) -> str:
    return '"' + value.replace('"', '""') + '"' if '"' in value or "," in value else value


def _requoted(utf8: bytes) -> bytes:
    if not any(mark in utf8 for mark in b"'\"%"):
        return utf8
    csv = np.empty(2 * len(utf8), np.uint8)
    return csv[: requote(np.frombuffer(utf8, np.uint8), csv)].tobytes()


def _dense(lines: Lines, omitted: Texts, name: str) -> Iterator[Lines]:
    utf8 = _requoted(lines.utf8)
    if b"{" not in utf8 and b"\t" not in utf8:
        yield lines._replace(utf8=utf8)
        return
    text, starts = np.frombuffer(utf8, np.uint8), np.empty(len(omitted.offsets) - 1, np.int64)
    csv = np.empty(CHUNK_BYTES + len(text) + len(omitted.utf8) + len(starts), np.uint8)
    position, line = 0, lines.first_line
    while position < len(text):
        position, n_bytes, n_lines = fill_in(text, position, omitted, starts, CHUNK_BYTES, csv)
        if not n_lines:
            row = lines.utf8.split(b"\n")[line - lines.first_line].decode()
            raise _malformed(row, len(starts), f"{name}, line {line}")
        yield Lines(csv[:n_bytes].tobytes(), line, n_lines)
        line += n_lines


def _malformed(row: str, n_attributes: int, place: str) -> InputError:
    if WEIGHT.search(row):
        return InputError(f"{place}: pmine takes no weights of rows, as in {shown(row)}; remove them")
    return InputError(
        f"{place}: a sparse row is {{INDEX VALUE, ...}}, with indexes from 0 to {n_attributes - 1}; not {shown(row)}"
    )


def _typed(column: Any, attribute: Attribute, name: str) -> Any:
    codes, values = cells.encoded(column)
    is_missing = cells.among(values, ["", "?"])
    if attribute.is_numeric:
        numbers, misfits = Numerals().read(values)
        typed = pa.array(numbers[codes], from_pandas=True)
    elif attribute.declared is None:
        return values.take(pa.array(codes, mask=is_missing[codes]))
    else:
        declared = pa.array(attribute.declared, cells.TEXT)
        positions = pc.index_in(values, declared)
        misfits = values.filter(np.asarray(positions.is_null()) & ~is_missing)
        typed = pa.DictionaryArray.from_arrays(positions.take(codes), declared)
    if len(misfits):
        raise InputError(
            f"{name}: {shown(misfits[0].as_py())} is not {'a number' if attribute.is_numeric else 'declared'}, "
            f"as each value of the attribute {shown(attribute.name)} must be"
        )
    return typed
