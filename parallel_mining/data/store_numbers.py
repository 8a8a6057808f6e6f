"""A table's numeric columns as a store keeps them, beside the ranges that its items name."""

import zlib
from itertools import pairwise
from typing import Any

import h5py
import numpy as np

from parallel_mining.data import hdf5
from parallel_mining.kernels.arrays import Array

GROUP = "numeric"
# A zeroed chunk passes Fletcher's checksum, so each run of this many values has one of its own.
RUN = 2048


def write_numbers(file: hdf5.NewFile, table: Any) -> None:
    """`table` is the `Table` that the rows were made from."""
    group = file.create_group(GROUP)
    places = [place for place, labels in enumerate(table.labels().values()) if labels is None]
    columns = [hdf5.create_column(group, str(place), table.n_rows, np.float64) for place in places]
    checks, start = np.zeros((len(places), -(-table.n_rows // RUN)), np.uint32), 0
    for batch in filter(len, table if places else ()):
        for place, column, own_checks in zip(places, columns, checks, strict=True):
            column[start : start + len(batch)] = values = batch[place].to_numpy(zero_copy_only=False)
            _extend(own_checks[start // RUN :], values, start % RUN)
        start += len(batch)
        file.check()
    for place, own_checks in zip(places, checks, strict=True):
        hdf5.write_column(group, f"{place}_crc32", own_checks)


def numeric_places(file: h5py.File) -> list[int] | None:
    """Among the store's columns. None if it was not made from a table."""
    return sorted(int(name) for name in file[GROUP] if name.isdecimal()) if GROUP in file else None


def read_numbers(file: h5py.File, place: int, rows: range) -> Array:
    """The rows are whole runs, but for the last of the store."""
    values = file[GROUP][str(place)][rows.start : rows.stop]
    expected = file[GROUP][f"{place}_crc32"][rows.start // RUN : -(-rows.stop // RUN)]
    _extend(checks := np.zeros(-(-len(rows) // RUN), np.uint32), values, 0)
    if len(values) != len(rows) or not np.array_equal(checks, expected):
        raise hdf5.damaged(file.filename, "its numbers fail their checksum")
    return values


def _extend(checks: Array, values: Array, n_checked: int) -> None:
    """The first checksum already covers `n_checked` values."""
    for run, (start, stop) in enumerate(pairwise(range(-n_checked, len(values) + RUN, RUN))):
        checks[run] = zlib.crc32(values[max(start, 0) : stop].data, int(checks[run]))
