"""Weka's ARFF as a sheet. Its rows, dense or sparse, are respelled as CSV for Arrow to parse."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.data.readers import cells
from parallel_mining.data.readers.delimited import Parser
from parallel_mining.data.readers.lines import CHUNK_BYTES, Lines, Text
from parallel_mining.data.readers.numerals import Numerals
from parallel_mining.data.readers.reading import Reading, shown
from parallel_mining.data.readers.sheet import Sheet
from parallel_mining.errors import InputError

QUOTED = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+).*)", re.IGNORECASE)
VALUE = re.compile(rf"{QUOTED}|[^,\s][^,]*")
QUOTED_OR_COMMENT = re.compile(rf"(?<![^\s,{{])(?:{QUOTED}|%.*)")
SPARSE_ROW = re.compile(r'\{((?:\s*\d+\s+(?:"(?:[^"]|"")*+"|[^,{}"]++)\s*(?:,|(?=\})))*+)\s*\}')
SPARSE_CELL = re.compile(r'(\d+)\s+("(?:[^"]|"")*+"|[^,]+)')
WEIGHT = re.compile(r",\s*\{[\d.]+\}\s*$")
QUOTED_OR_TAB = re.compile(rb'("[^"\n]*")|(?<=[^,\s]) *+\t[ \t]*+(?=[^,\s])')
NUMERIC_TYPES, TEXT_TYPES = ("numeric", "real", "integer"), ("string", "date")
ESCAPES = {"n": " ", "r": " ", "t": "\t"}


class Attribute(NamedTuple):
    name: str
    is_numeric: bool
    declared: list[str] | None

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving the attribute out."""
        return _as_csv(self.declared[0]) if self.declared else "0" if self.is_numeric else "?"


def arff_sheet(text: Text, reading: Reading) -> Sheet:
    attributes = _read_header(text)
    parser = Parser(text.name, ",", len(attributes), reading)

    def read(columns: list[int]) -> Iterator[list[Any]]:
        chunks = (part for lines in text for part in _dense(_respelled(lines), attributes, text.name))
        for batch in parser.parse(chunks, columns):
            yield [
                _typed(array, attributes[column], text.name)
                for column, array in zip(columns, batch, strict=True)
            ]

    return Sheet(text.name, [attribute.name for attribute in attributes], read, form="table")


def _read_header(text: Text) -> list[Attribute]:
    attributes: list[Attribute] = []
    while lines := text.start.split("\n")[:-1]:
        for position, written in enumerate(lines):
            line = QUOTED_OR_COMMENT.sub(
                lambda found: "" if found[0][0] == "%" else found[0], written
            ).strip()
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
    if re.fullmatch(QUOTED, value):
        value = re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), value[1:-1])
    return value.strip()


def _as_csv(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


def _respelled(lines: Lines) -> Lines:
    """With CSV's quotes, and without comments."""
    if not any(mark in lines.utf8 for mark in b"'\"%"):
        return lines
    text = lines.utf8.decode()
    spellings = {
        found: "" if found[0] == "%" else _as_csv(_unquoted(found))
        for found in set(QUOTED_OR_COMMENT.findall(text))
    }
    return lines._replace(utf8=QUOTED_OR_COMMENT.sub(lambda found: spellings[found[0]], text).encode())


def _with_commas(lines: Lines) -> Lines:
    """Weka also takes tabs between values."""
    if b"\t" not in lines.utf8:
        return lines
    return lines._replace(utf8=QUOTED_OR_TAB.sub(lambda found: found[1] or b",", lines.utf8))


def _dense(lines: Lines, attributes: list[Attribute], name: str) -> Iterator[Lines]:
    if b"{" not in lines.utf8:
        yield _with_commas(lines)
        return
    omitted = [attribute.omitted for attribute in attributes]

    def filled_in(line: int, row: str) -> str:
        if WEIGHT.search(row):
            raise InputError(
                f"{name}, line {line}: pmine takes no weights of rows, as in {shown(row)}; remove them"
            )
        if not row.lstrip().startswith("{"):
            return row + "\n"
        given = {int(index): value for index, value in SPARSE_CELL.findall(row.strip()[1:-1])}
        if not SPARSE_ROW.fullmatch(row.strip()) or max(given, default=0) >= len(omitted):
            raise InputError(
                f"{name}, line {line}: a sparse row is {{INDEX VALUE, ...}}, with indexes from 0 to "
                f"{len(omitted) - 1}; not {shown(row)}"
            )
        values = omitted.copy()
        for index, value in given.items():
            values[index] = value
        return ",".join(values) + "\n"

    rows = enumerate(lines.utf8.decode().split("\n")[:-1], lines.first_line)
    while part := list(itertools.islice(rows, CHUNK_BYTES // len(omitted) + 1)):
        yield Lines("".join(itertools.starmap(filled_in, part)).encode(), part[0][0], len(part))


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
