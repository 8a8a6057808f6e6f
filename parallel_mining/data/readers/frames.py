"""Typed columns as sheets: Parquet files, and the frames of pandas, Polars, Arrow and NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from parallel_mining.cluster.spool import in_groups
from parallel_mining.data.readers.cells import TEXT, is_list
from parallel_mining.data.readers.lists import is_collection, text_of_label
from parallel_mining.data.readers.reading import Reading, shown
from parallel_mining.data.readers.sheet import Sheet
from parallel_mining.errors import InputError

BATCH_CELLS = 1 << 20
MOST_BATCH_ROWS, FEWEST_BATCH_ROWS = 1 << 16, 1 << 11
BUFFER_BYTES = 1 << 16
NAME = "the frame"
PERIOD = "pandas.period"


def parquet_sheet(path: str, reading: Reading) -> Sheet:
    import pyarrow.parquet as pq

    def damaged(error: Exception) -> InputError:
        return InputError(f"{path} is damaged or not a Parquet file: {' '.join(str(error).split())}")

    try:
        file = pq.ParquetFile(
            pa.OSFile(path), buffer_size=BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        )
    except (OSError, pa.ArrowException) as error:
        raise damaged(error) from error
    # pandas saves an index without a name as a column.
    names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]

    def read(columns: list[int]) -> Iterator[list[Any]]:
        chosen, n_read = [names[column] for column in columns], 0
        try:
            for batch in file.iter_batches(_batch_rows(columns), columns=chosen, use_threads=False):
                n_read += len(batch)
                reading.job.journal.show(f"reading {path}", n_read / file.metadata.num_rows)
                yield batch.select(chosen).columns
        except (OSError, pa.ArrowException) as error:
            raise damaged(error) from error

    return Sheet(path, names, read, periods=_periods_in(file.schema_arrow))


def frame_sheet(frame: Any, reading: Reading) -> Sheet:
    if isinstance(frame, np.ndarray):
        return _sliced(
            list(range(frame.shape[1])),
            list(np.asarray(frame).T if isinstance(frame, np.matrix) else frame.T),
        )
    if hasattr(frame, "iloc"):
        # An index is no data, but it may be what --id or --item names.
        named = (*reading.options.id, reading.options.item)
        levels = [name for name in frame.index.names if str(name) in named and name not in frame]
        frame = frame.reset_index(levels) if levels else frame
        return _sliced(list(frame.columns), [column.array for _, column in frame.items()])
    if _is_column(frame):
        frame = pa.table({"items": frame if isinstance(frame, pa.Array) else pa.chunked_array(frame)})
    try:
        stream = pa.RecordBatchReader.from_stream(frame.collect() if hasattr(frame, "collect") else frame)
    except pa.ArrowException as error:
        raise InputError(
            f"{NAME} has a column of a type that Arrow lacks ({error}); cast it to text"
        ) from error

    def read(columns: list[int]) -> Iterator[list[Any]]:
        step = _batch_rows(columns)
        for group in in_groups((batch.select(columns) for batch in stream if len(batch)), step, len):
            for batch in pa.Table.from_batches(_joined(group)).to_batches(step):
                yield [column.cast(_without_views(column.type)) for column in batch.columns]

    return Sheet(NAME, stream.schema.names, read, periods=_periods_in(stream.schema))


def _joined(batches: list[Any]) -> list[Any]:
    """Each small batch would cost as many calls as a large one. Joined categories could outgrow their codes."""
    has_categories = any(map(_has_categories, batches[0].schema.types))
    return batches if len(batches) == 1 or has_categories else [pa.concat_batches(batches)]


def _has_categories(kind: Any) -> bool:
    return _has_categories(kind.value_type) if is_list(kind) else pa.types.is_dictionary(kind)


def _periods_in(schema: Any) -> frozenset[str]:
    """Until pandas has told Arrow of its types, only a column's metadata names them."""
    return frozenset(
        field.name
        for field in schema
        if getattr(field.type, "extension_name", None) == PERIOD
        or PERIOD.encode() in (field.metadata or {}).values()
    )


def _without_views(kind: Any) -> Any:
    """Polars hands its text over as views, which Arrow cannot filter."""
    if is_list(kind):
        return pa.large_list(_without_views(kind.value_type))
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    return TEXT if pa.types.is_string_view(kind) else kind


def _is_column(frame: Any) -> bool:
    return isinstance(frame, pa.Array | pa.ChunkedArray) or len(getattr(frame, "shape", ())) == 1


def _sliced(names: list[Any], arrays: list[Any]) -> Sheet:
    def read(columns: list[int]) -> Iterator[list[Any]]:
        step = _batch_rows(columns)
        for start in range(0, len(arrays[0]), step):
            yield [as_arrow(arrays[column][start : start + step]) for column in columns]

    return Sheet(NAME, list(map(text_of_label, names)), read)


def as_arrow(values: Any) -> Any:
    values = values.to_dense() if hasattr(values, "to_dense") else values
    # Arrow has no spelling of its own for the intervals of pandas' `cut`, or for periods.
    if hasattr(values, "rename_categories") and _is_span(values.categories):
        values = values.rename_categories(str)
    elif _is_span(values):
        values = list(map(_spelled, values))
    try:
        array = pa.array(values, from_pandas=True)
    except pa.ArrowException, OverflowError:
        # Objects of mixed types, as where a spreadsheet's codes are partly numbers.
        array = _as_text(values)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _is_span(values: Any) -> bool:
    return str(getattr(values, "dtype", "")).startswith(("interval", "period"))


def _as_text(values: Any) -> Any:
    try:
        spelled = list(map(_spelled, values))
    except (TypeError, UnicodeError) as error:
        raise InputError(f"a cell is neither a label nor a list of labels ({error})") from error
    if {list, str} <= set(map(type, spelled)):
        single = next(cell for cell in spelled if isinstance(cell, str))
        raise InputError(f"a column of lists also holds {shown(single)}; make that a list too")
    return pa.array(spelled)


def _spelled(value: Any) -> str | list[str] | None:
    if is_collection(value):
        return list(map(text_of_label, value))
    return text_of_label(value) or None


def _batch_rows(columns: list[int]) -> int:
    return min(max(BATCH_CELLS // len(columns), FEWEST_BATCH_ROWS), MOST_BATCH_ROWS)
