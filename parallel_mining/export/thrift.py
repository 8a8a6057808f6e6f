"""Writing Thrift's compact protocol, in which Parquet's page headers and footer are kept."""

from collections.abc import Sequence
from typing import NamedTuple

I32, I64, BINARY, LIST, STRUCT = 5, 6, 8, 9, 12
LONG_LIST = 15


class Value(NamedTuple):
    kind: int
    encoded: bytes


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def i32(number: int) -> Value:
    """Numbers are never negative here, so their zigzag form is their double."""
    return Value(I32, varint(2 * number))


def i64(number: int) -> Value:
    return Value(I64, varint(2 * number))


def binary(content: bytes) -> Value:
    return Value(BINARY, varint(len(content)) + content)


def list_of(values: Sequence[Value]) -> Value:
    """An empty list is taken to be of structs."""
    header = bytes([min(len(values), LONG_LIST) << 4 | (values[0].kind if values else STRUCT)])
    length = varint(len(values)) if len(values) >= LONG_LIST else b""
    return Value(LIST, b"".join([header, length, *(value.encoded for value in values)]))


def struct(**fields: tuple[int, Value | None]) -> Value:
    """Each field is its id and its value, if it has one. Ids rise by at most 15; names are for the reader."""
    parts, last_id = [], 0
    for field_id, value in fields.values():
        if value:
            parts += [bytes([(field_id - last_id) << 4 | value.kind]), value.encoded]
            last_id = field_id
    return Value(STRUCT, b"".join([*parts, b"\0"]))
