"""Arrow tables, built straight on buffers: that copies nothing, and `pa.array` would import pandas."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from parallel_mining.data.labels import Labels
from parallel_mining.export.columns import Coded, Columns, Encoder, Field, padded_texts
from parallel_mining.kernels.arrays import Array, Rows, Texts
from parallel_mining.kernels.formatting import FLOAT, INTEGER, LABELS, SLACK, TEXT, spell_out, spelled_length

TYPES = {LABELS: pa.list_(pa.string()), INTEGER: pa.int64(), FLOAT: pa.float64(), TEXT: pa.string()}


class Tables(Encoder):
    def __init__(self, fields: Sequence[Field], labels: Labels) -> None:
        self._schema = pa.schema([(name, TYPES[kind]) for name, kind in fields])
        self._labels = _padded(labels)
        self.widths = np.diff(labels.texts.offsets)

    def encode(self, columns: Columns) -> Any:
        arrays = list(map(self._column, self._schema.types, columns))
        return pa.RecordBatch.from_arrays(arrays, schema=self._schema)

    def join(self, pieces: Iterable[Any]) -> Any:
        return pa.Table.from_batches(list(pieces), self._schema)

    def _column(self, kind: Any, column: Any) -> Any:
        if isinstance(column, Rows):
            strings = _strings(self._labels, column.items)
            return _array(kind, column.n_rows, column.offsets.astype(np.int32), children=[strings])
        if isinstance(column, Coded):
            return _strings(_padded(column.texts), column.codes)
        return _array(kind, len(column), column.copy())


def as_pandas(table: Any) -> Any:
    """Lists stay in Arrow's memory, where pandas' default would make an array of objects of each."""
    import pandas as pd

    return table.to_pandas(types_mapper={TYPES[LABELS]: pd.ArrowDtype(TYPES[LABELS])}.get)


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


def _padded(labels: Labels) -> Texts:
    return Texts(labels.texts.offsets, np.pad(labels.texts.utf8, (0, SLACK)))


def _strings(texts: Texts, codes: Array) -> Any:
    offsets = np.empty(len(codes) + 1, np.int32)
    utf8 = np.empty(spelled_length(texts, codes) + SLACK, np.uint8)
    spell_out(texts, codes, offsets, utf8)
    return _array(pa.string(), len(codes), offsets, utf8)


def _array(kind: Any, length: int, *buffers: Array, children: list[Any] | None = None) -> Any:
    return pa.Array.from_buffers(kind, length, [None, *map(pa.py_buffer, buffers)], 0, children=children)
