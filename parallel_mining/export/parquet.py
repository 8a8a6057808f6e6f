"""Parquet, with a row group for each batch, so that every rank and thread encodes its own.

pyarrow cannot add a finished row group to a file. Item ids are already the indexes of a dictionary page, so
the pages are laid out here and pyarrow only compresses them. Field ids and constants are parquet.thrift's.
"""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from parallel_mining.data.labels import Labels
from parallel_mining.export.columns import Coded, Columns, Field, Writer, n_rows_of, padded_texts
from parallel_mining.export.thrift import Value, binary, i32, i64, list_of, struct, varint
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.formatting import FLOAT, INTEGER, LABELS, TEXT

MAGIC = b"PAR1"
PHYSICAL_TYPES = {INTEGER: 2, FLOAT: 5, LABELS: 6, TEXT: 6}
OPTIONAL, REPEATED = 1, 2
UTF8, LIST = 0, 3
PLAIN, RLE, RLE_DICTIONARY = 0, 3, 8
DATA_PAGE, DICTIONARY_PAGE = 0, 2
ZSTD = 6
# Definition levels. Nothing is null, but readers' plain types are the nullable ones.
SCALAR, EMPTY_LIST, LABEL = 1, 1, 3
# Up to this size every row group has all labels as its dictionary; above it, only those that it uses.
SMALL_DICTIONARY_BYTES = 1 << 15


class _Page(NamedTuple):
    content: bytes
    uncompressed_size: int


class _Chunk(NamedTuple):
    """A column's part of a row group. `bounds` are the least and the greatest value of integers."""

    dictionary: _Page
    data: _Page
    n_values: int
    bounds: tuple[bytes, bytes] | None = None


NO_PAGE = _Page(b"", 0)


class Parquet(Writer):
    def __init__(self, fields: Sequence[Field], labels: Labels) -> None:
        self._fields = fields
        self._entries = _entries_of(labels)
        self._is_small = self._entries.texts.offsets[-1] <= SMALL_DICTIONARY_BYTES
        self.widths = (
            np.ones(len(labels), np.int64) if self._is_small else np.diff(self._entries.texts.offsets)
        )

    def encode(self, columns: Columns) -> tuple[int, list[_Chunk]]:
        return n_rows_of(columns), list(map(self._chunk, columns))

    def write(self, pieces: Iterable[tuple[int, list[_Chunk]]], file: BinaryIO) -> None:
        file.write(MAGIC)
        row_groups, total_rows = [], 0
        for n_rows, chunks in pieces:
            placed = []
            for field, chunk in zip(self._fields, chunks, strict=True):
                placed.append(_column_chunk(field, chunk, file.tell()))
                file.writelines((chunk.dictionary.content, chunk.data.content))
            size = sum(chunk.dictionary.uncompressed_size + chunk.data.uncompressed_size for chunk in chunks)
            row_groups.append(
                struct(columns=(1, list_of(placed)), size=(2, i64(size)), num_rows=(3, i64(n_rows)))
            )
            total_rows += n_rows
        root = _element("schema", n_children=len(self._fields), repetition=None)
        footer = struct(
            version=(1, i32(1)),
            schema=(
                2,
                list_of([root, *(element for field in self._fields for element in _schema_of(field))]),
            ),
            num_rows=(3, i64(total_rows)),
            row_groups=(4, list_of(row_groups)),
            created_by=(6, binary(b"pmine")),
            column_orders=(7, list_of([struct(type_order=(1, struct()))] * len(self._fields))),
        ).encoded
        file.writelines((footer, len(footer).to_bytes(4, "little"), MAGIC))

    def _chunk(self, column: Any) -> _Chunk:
        if isinstance(column, Coded):
            n_rows = len(column.codes)
            return _coded(_entries_of(column.texts), column.codes, n_rows, [_repeated(SCALAR, n_rows)])
        return self._lists(column) if isinstance(column, Rows) else _numbers(column)

    def _lists(self, rows: Rows) -> _Chunk:
        entries, indexes = self._entries, rows.items
        if not self._is_small:
            is_used = np.zeros(len(entries), np.bool_)
            is_used[indexes] = True
            entries, indexes = (
                entries.take(np.flatnonzero(is_used)),
                (is_used.cumsum(dtype=np.int32) - 1)[indexes],
            )
        return _coded(entries, indexes, *_list_levels(rows))


def _entries_of(labels: Labels) -> Labels:
    return Labels(padded_texts(map(_with_length, map(str.encode, labels))))


def _coded(entries: Labels, indexes: Array, n_values: int, levels: list[bytes]) -> _Chunk:
    dictionary = _page(
        DICTIONARY_PAGE,
        [entries.texts.utf8[: entries.texts.offsets[-1]]],
        dictionary_page_header=(7, struct(num_values=(1, i32(len(entries))), encoding=(2, i32(PLAIN)))),
    )
    # Whole bytes for each index need no packing, and compress better.
    narrow = np.zeros(len(indexes) + -len(indexes) % 8, np.min_scalar_type(len(entries)))
    narrow[: len(indexes)] = indexes
    values = [bytes([8 * narrow.itemsize]), _packed_header(len(indexes)), narrow]
    return _Chunk(dictionary, _data_page(n_values, RLE_DICTIONARY, [*levels, *values]), n_values)


def _list_levels(rows: Rows) -> tuple[int, list[bytes]]:
    """The number of slots, and their repetition and definition levels. An empty list takes one slot."""
    starts, is_empty = rows.offsets[:-1], rows.lengths == 0
    n_slots = len(rows.items) + int(is_empty.sum())
    definitions = _repeated(LABEL, n_slots)
    if is_empty.any():
        starts = starts + is_empty.cumsum() - is_empty
        levels = np.full(n_slots + -n_slots % 8, LABEL, np.uint8)
        levels[starts[is_empty]] = EMPTY_LIST
        definitions = _packed(np.column_stack((levels & 1, levels >> 1)), n_slots)
    continues = np.ones(n_slots, np.bool_)
    continues[starts] = False
    return n_slots, [_packed(continues, n_slots), definitions]


def _numbers(values: Array) -> _Chunk:
    bounds = (values.min().tobytes(), values.max().tobytes()) if values.dtype.kind == "i" else None
    return _Chunk(
        NO_PAGE, _data_page(len(values), PLAIN, [_repeated(SCALAR, len(values)), values]), len(values), bounds
    )


def _with_length(content: bytes) -> bytes:
    return len(content).to_bytes(4, "little") + content


def _repeated(level: int, n_values: int) -> bytes:
    return _with_length(varint(n_values << 1) + bytes([level]))


def _packed(bits: Array, n_values: int) -> bytes:
    return _with_length(_packed_header(n_values) + np.packbits(bits, bitorder="little").tobytes())


def _packed_header(n_values: int) -> bytes:
    return varint((n_values + 7) // 8 << 1 | 1)


def _data_page(n_values: int, encoding: int, parts: list[Any]) -> _Page:
    header = struct(
        num_values=(1, i32(n_values)),
        encoding=(2, i32(encoding)),
        definition_level_encoding=(3, i32(RLE)),
        repetition_level_encoding=(4, i32(RLE)),
    )
    return _page(DATA_PAGE, parts, data_page_header=(5, header))


def _page(kind: int, parts: list[Any], **own_header: tuple[int, Value]) -> _Page:
    plain = b"".join(parts)
    compressed = pa.Codec("zstd", 1).compress(plain, asbytes=True)
    header = struct(
        type=(1, i32(kind)),
        uncompressed_page_size=(2, i32(len(plain))),
        compressed_page_size=(3, i32(len(compressed))),
        **own_header,
    ).encoded
    return _Page(header + compressed, len(header) + len(plain))


def _column_chunk(field: Field, chunk: _Chunk, position: int) -> Value:
    dictionary, data, n_values, bounds = chunk
    is_list, is_coded = field.kind == LABELS, field.kind in (LABELS, TEXT)
    path = [field.name, "list", "element"] if is_list else [field.name]
    statistics = (
        struct(null_count=(3, i64(0)), max_value=(5, binary(bounds[1])), min_value=(6, binary(bounds[0])))
        if bounds
        else None
    )
    details = struct(
        type=(1, i32(PHYSICAL_TYPES[field.kind])),
        encodings=(2, list_of([i32(PLAIN), i32(RLE), *[i32(RLE_DICTIONARY)] * is_coded])),
        path_in_schema=(3, list_of([binary(name.encode()) for name in path])),
        codec=(4, i32(ZSTD)),
        num_values=(5, i64(n_values)),
        total_uncompressed_size=(6, i64(dictionary.uncompressed_size + data.uncompressed_size)),
        total_compressed_size=(7, i64(len(dictionary.content) + len(data.content))),
        data_page_offset=(9, i64(position + len(dictionary.content))),
        dictionary_page_offset=(11, i64(position) if is_coded else None),
        statistics=(12, statistics),
    )
    return struct(file_offset=(2, i64(0)), meta_data=(3, details))


def _schema_of(field: Field) -> list[Value]:
    if field.kind != LABELS:
        return [_element(field.name, kind=field.kind, meaning=UTF8 if field.kind == TEXT else None)]
    return [
        _element(field.name, n_children=1, meaning=LIST),
        _element("list", n_children=1, repetition=REPEATED),
        _element("element", kind=LABELS, meaning=UTF8),
    ]


def _element(
    name: str,
    kind: int | None = None,
    n_children: int = 0,
    repetition: int | None = OPTIONAL,
    meaning: int | None = None,
) -> Value:
    return struct(
        type=(1, None if kind is None else i32(PHYSICAL_TYPES[kind])),
        repetition_type=(3, None if repetition is None else i32(repetition)),
        name=(4, binary(name.encode())),
        num_children=(5, i32(n_children) if n_children else None),
        converted_type=(6, None if meaning is None else i32(meaning)),
    )
