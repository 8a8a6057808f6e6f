"""Arrow tables, built straight on buffers: that copies nothing, and `pa.array` would import pandas."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from parallel_mining.data.labels import Labels
from parallel_mining.data.readers.cells import texts_of
from parallel_mining.export.columns import Coded, Columns, Encoder, Field, padded_texts
from parallel_mining.kernels.arrays import Array, Rows, Texts
from parallel_mining.kernels.formatting import FLOAT, INTEGER, LABELS, SLACK, TEXT, spell_out, spelled_length

STRING_LISTS = pa.list_(pa.string())
TYPES = {INTEGER: pa.int64(), FLOAT: pa.float64(), TEXT: pa.string()}


class Tables(Encoder):
    """Items are the narrowest codes into one dictionary of labels, which only `join` attaches."""

    def __init__(self, fields: Sequence[Field], labels: Labels) -> None:
        self._code_type = np.min_scalar_type(-max(len(labels), 1))
        self._dictionary = labels.to_arrow().cast(pa.string())
        lists = pa.list_(pa.dictionary(pa.from_numpy_dtype(self._code_type), pa.string()))
        self._schema = pa.schema([(name, lists if kind == LABELS else TYPES[kind]) for name, kind in fields])
        self.widths = np.diff(labels.texts.offsets)

    def encode(self, columns: Columns) -> Any:
        return list(map(self._column, columns))

    def join(self, pieces: Iterable[Any]) -> Any:
        batches = [
            pa.RecordBatch.from_arrays(
                list(map(self._labelled, self._schema.types, piece, strict=True)), schema=self._schema
            )
            for piece in pieces
        ]
        return pa.Table.from_batches(batches, self._schema)

    def _column(self, column: Any) -> Any:
        if isinstance(column, Rows):
            return _lists(_copied(column.offsets, np.int32), _copied(column.items, self._code_type))
        if isinstance(column, Coded):
            return _strings(_padded(column.texts), column.codes)
        return _copied(column, column.dtype)

    def _labelled(self, kind: Any, column: Any) -> Any:
        if not pa.types.is_list(kind):
            return column
        return _lists(
            column.offsets, pa.DictionaryArray.from_arrays(column.values, self._dictionary, safe=False)
        )


def with_strings(table: Any) -> Any:
    """The labels spelled out in each list, several times as fast as by Arrow's cast."""
    for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if pa.types.is_list(column.type):
            table = table.set_column(place, name, pa.chunked_array(_spelled(column.chunks), STRING_LISTS))
    return table


def as_pandas(table: Any) -> Any:
    """Lists stay in Arrow's memory, where pandas' default would make an array of objects of each."""
    import pandas as pd

    return with_strings(table).to_pandas(types_mapper={STRING_LISTS: pd.ArrowDtype(STRING_LISTS)}.get)


def shortest_decimals(floats: Array, not_finite: str | None) -> tuple[Texts, Array]:
    """The shortest text that reads back as each distinct float, and which of them each of `floats` is."""
    encoded = _array(pa.float64(), len(floats), floats).dictionary_encode()
    codes = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(floats))
    spelled = encoded.dictionary.cast(pa.large_string())
    offsets = np.frombuffer(spelled.buffers()[1], np.int64, len(spelled) + 1)
    extra = padded_texts([(not_finite or "").encode()])
    utf8 = np.concatenate((np.frombuffer(spelled.buffers()[2], np.uint8, offsets[-1]), extra.utf8))
    if not_finite:
        codes = np.where(np.isfinite(floats), codes, len(spelled))
    return Texts(np.append(offsets, offsets[-1] + extra.offsets[1]), utf8), codes


def _spelled(chunks: list[Any]) -> Iterator[Any]:
    if chunks:
        texts = _padded(Labels(texts_of(chunks[0].values.dictionary.cast(pa.large_string()))))
    for chunk in chunks:
        yield _lists(chunk.offsets, _strings(texts, np.from_dlpack(chunk.values.indices).astype(np.int32)))


def _padded(labels: Labels) -> Texts:
    return Texts(labels.texts.offsets, np.pad(labels.texts.utf8, (0, SLACK)))


def _strings(texts: Texts, codes: Array) -> Any:
    offsets = np.empty(len(codes) + 1, np.int32)
    utf8 = np.empty(spelled_length(texts, codes) + SLACK, np.uint8)
    spell_out(texts, codes, offsets, utf8)
    return _array(pa.string(), len(codes), offsets, utf8)


def _copied(values: Array, dtype: Any) -> Any:
    """Arrow's allocator takes huge pages, which fault far less often than those of small NumPy arrays."""
    buffer = pa.allocate_buffer(len(values) * np.dtype(dtype).itemsize)
    np.frombuffer(buffer, dtype)[:] = values
    return pa.Array.from_buffers(pa.from_numpy_dtype(dtype), len(values), [None, buffer])


def _lists(offsets: Any, values: Any) -> Any:
    return pa.Array.from_buffers(
        pa.list_(values.type), len(offsets) - 1, offsets.buffers(), children=[values]
    )


def _array(kind: Any, length: int, *buffers: Array) -> Any:
    return pa.Array.from_buffers(kind, length, [None, *map(pa.py_buffer, buffers)])
