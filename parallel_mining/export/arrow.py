"""Arrow tables, built straight on buffers: that copies nothing, and `pa.array` would import pandas."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from parallel_mining.data.labels import Labels
from parallel_mining.export.columns import Columns, Encoder, Field, padded_texts
from parallel_mining.kernels.arrays import Array, Rows, Texts
from parallel_mining.kernels.formatting import FLOAT, INTEGER, LABELS, SLACK, spell_out, spelled_length

TYPES = {LABELS: pa.list_(pa.string()), INTEGER: pa.int64(), FLOAT: pa.float64()}


class Tables(Encoder):
    def __init__(self, fields: Sequence[Field], labels: Labels) -> None:
        self._schema = pa.schema([(name, TYPES[kind]) for name, kind in fields])
        self._labels = Texts(labels.texts.offsets, np.pad(labels.texts.utf8, (0, SLACK)))
        self.widths = np.diff(labels.texts.offsets)

    def encode(self, columns: Columns) -> Any:
        arrays = [
            self._lists(column) if isinstance(column, Rows) else _array(kind, len(column), column.copy())
            for kind, column in zip(self._schema.types, columns, strict=True)
        ]
        return pa.RecordBatch.from_arrays(arrays, schema=self._schema)

    def join(self, pieces: Iterable[Any]) -> Any:
        return pa.Table.from_batches(list(pieces), self._schema)

    def _lists(self, rows: Rows) -> Any:
        offsets = np.empty(len(rows.items) + 1, np.int32)
        utf8 = np.empty(spelled_length(self._labels, rows.items) + SLACK, np.uint8)
        spell_out(self._labels, rows.items, offsets, utf8)
        strings = _array(pa.string(), len(rows.items), offsets, utf8)
        return _array(TYPES[LABELS], rows.n_rows, rows.offsets.astype(np.int32), children=[strings])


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


def _array(kind: Any, length: int, *buffers: Array, children: list[Any] | None = None) -> Any:
    return pa.Array.from_buffers(kind, length, [None, *map(pa.py_buffer, buffers)], 0, children=children)
