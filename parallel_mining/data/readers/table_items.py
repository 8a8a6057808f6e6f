"""The table form: each row is a basket of `column=value` items, with numbers put into ranges."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import LabelledRows
from parallel_mining.data.readers import cells
from parallel_mining.data.readers.reading import Reading, listed
from parallel_mining.data.readers.sheets import Sheets
from parallel_mining.data.readers.tables import Table
from parallel_mining.kernels.arrays import Array, Rows

SAMPLE_CELLS, FEWEST_SAMPLED = 1 << 21, 1 << 10
# Multiples of this, modulo 1, are spread evenly and follow no period that a table could have.
GOLDEN_RATIO = (5**0.5 - 1) / 2


def read_table_items(sheets: Sheets, reading: Reading) -> Iterator[LabelledRows]:
    table = reading.table = Table(sheets, reading)
    columns = tuple(table.schema.names)
    ranges = _ranges(table, reading.options.bins)
    if ranges:
        reading.form += f" (with {listed(ranges)} in ranges)"

    def block(part: tuple[Any, list[Any]]) -> LabelledRows:
        batch, ids = part
        entries, labels, n_labels = np.empty((len(columns), len(batch)), np.int32), [], 0
        for position, (name, column) in enumerate(zip(columns, batch.columns, strict=True)):
            column = ranges[name].of(column) if name in ranges else column
            codes, values = cells.encoded_briefly(column)
            entries[position] = np.where(cells.is_filled(values)[codes], codes + n_labels, -1)
            labels.append(pc.utf8_replace_slice(values, 0, 0, f"{name}="))
            n_labels += len(values)
        is_given = entries.T >= 0
        rows = Rows.from_lengths(is_given.sum(axis=1), entries.T[is_given])
        return LabelledRows(rows, cells.texts_of(pa.concat_arrays(labels)), cells.row_ids(ids), columns)

    return reading.job.map(block, table.with_ids())


class _Ranges:
    """Ranges of about equal frequency. A value is never split between two, so there may be fewer than asked."""

    def __init__(self, sample: Array, low: float, high: float, n_bins: int) -> None:
        values, counts = np.unique(sample, return_counts=True)
        n_below = counts.cumsum()[:-1]
        cuts = [np.abs(n_below - len(sample) * part / n_bins).argmin() + 1 for part in range(1, n_bins)]
        self._cuts = values[np.unique(np.array(cuts, int))]
        edges = cells.text_of(pa.array([low, *self._cuts, high], pa.float64())).to_pylist()
        names = [f"[{start},{stop})" for start, stop in pairwise(edges)]
        self._names = Labels.of([*names[:-1], names[-1][:-1] + "]"]).to_arrow()

    def of(self, column: Any) -> Any:
        numbers = cells.floats_of(column)
        positions = np.searchsorted(self._cuts, numbers, side="right")
        return pa.DictionaryArray.from_arrays(pa.array(positions, mask=np.isnan(numbers)), self._names)


def _ranges(table: Table, n_bins: int) -> dict[str, _Ranges]:
    """For each numeric column that has more values than there are bins."""
    numeric = [field.name for field in table.schema if cells.is_numeric(field.type)]
    if not n_bins or not numeric:
        return {}
    share = max(SAMPLE_CELLS // len(numeric), FEWEST_SAMPLED) / max(table.n_rows, 1)
    samples: dict[str, list[Array]] = {name: [np.empty(0)] for name in numeric}
    extremes = dict.fromkeys(numeric, (np.inf, -np.inf))
    n_rows = 0
    for batch in table:
        is_sampled = np.arange(n_rows, n_rows + len(batch)) * GOLDEN_RATIO % 1 < share
        n_rows += len(batch)
        for name in numeric:
            numbers, (low, high) = cells.floats_of(batch[name]), extremes[name]
            samples[name].append(numbers[is_sampled & ~np.isnan(numbers)])
            extremes[name] = np.fmin.reduce(numbers, initial=low), np.fmax.reduce(numbers, initial=high)
    joined = ((name, np.concatenate(samples.pop(name))) for name in numeric)
    return {
        name: _Ranges(sample, *extremes[name], n_bins)
        for name, sample in joined
        if len(np.unique(sample)) > n_bins
    }
