"""What the files of saved itemsets and saved rules share: labels, parameters, and columns that grow."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np

from parallel_mining.data import hdf5
from parallel_mining.data.labels import Labels
from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import PmineError
from parallel_mining.kernels.arrays import Array

SHORTEST_CHUNK, LONGEST_CHUNK = 1 << 8, 1 << 15
# Fuzzy counts are sums of bytes, so they pass the number of rows.
LARGEST_COUNT = 1 << 48


@contextmanager
def saving(
    path: str | os.PathLike[str], name: str, version: int, labels: Labels, n_rows: int, about: dict[str, Any]
) -> Iterator[hdf5.NewFile]:
    with whole_file(path) as output, hdf5.writing(output, name, version) as file:
        hdf5.write_attributes(file, transactions=n_rows)
        hdf5.write_labels(file, labels)
        hdf5.write_column(file, "about", np.frombuffer(json.dumps(about).encode(), np.uint8))
        yield file


def append_columns(
    file: hdf5.NewFile, columns: Iterable[tuple[str, Any, int]], pieces: Iterable[Sequence[Array]]
) -> None:
    """Each column is a name, a type and a likely length: a chunk takes its whole size, however little it holds."""
    datasets = []
    for name, dtype, likely_length in columns:
        chunks = (min(max(likely_length, SHORTEST_CHUNK), LONGEST_CHUNK),)
        datasets.append(
            file.create_dataset(name, (0,), dtype, maxshape=(None,), chunks=chunks, fletcher32=True)
        )
    for piece in pieces:
        for dataset, values in zip(datasets, piece, strict=True):
            start = len(dataset)
            dataset.resize((start + len(values),))
            dataset[start:] = values.astype(dataset.dtype, copy=False)
        file.check()


@contextmanager
def opened(
    path: str | os.PathLike[str], name: str, version: int
) -> Iterator[tuple[h5py.File, Labels, int, dict[str, Any]]]:
    """The file, its labels, its number of rows and its `about`. What fails to `require` inside is damage."""
    with hdf5.reading(path) as file:
        hdf5.require_format(file, name, version)
        try:
            n_rows, about = int(file.attrs["transactions"]), json.loads(file["about"][...].tobytes())
            require(0 <= n_rows <= LARGEST_COUNT and isinstance(about["stats"], dict))
            require(isinstance(about["parameters"]["min_count"], int))
            yield file, _labels_of(file), n_rows, about
        except PmineError:
            raise
        except (ValueError, TypeError, IndexError, KeyError) as error:
            raise hdf5.damaged(path, "its parts do not fit together") from error


def require(holds: Any) -> None:
    if not holds:
        raise ValueError("not a valid result")


def _labels_of(file: h5py.File) -> Labels:
    labels = hdf5.read_labels(file)
    offsets, utf8 = labels.texts
    require(offsets.dtype == np.int64 and utf8.dtype == np.uint8 and offsets.ndim == utf8.ndim == 1)
    str(utf8.data, "utf-8")
    is_inside_character = utf8[offsets[:-1]] >> 6 == 0b10
    require(not is_inside_character.any())
    return labels
