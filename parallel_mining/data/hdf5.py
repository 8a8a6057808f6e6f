"""What stores and saved results share: a format name and version, checksums, and errors in plain words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import h5py
import numpy as np

from parallel_mining.data.labels import Labels
from parallel_mining.errors import InputError, PmineError
from parallel_mining.kernels.arrays import Array, Texts

# Small enough that a rank reads little outside its partition, and that chunks can be dealt as a sample.
CHUNK_LENGTH = 1 << 14
# This generation of HDF5's own format is the first to checksum all of its metadata.
HDF5_GENERATION = ("v110", "v110")


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[h5py.File]:
    """The open file. Whatever HDF5 raises inside becomes an error that names the file."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except PmineError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"cannot read {path}: {os.strerror(error.errno or 0)}") from error
    except (OSError, KeyError, RuntimeError) as error:
        raise damaged(
            path, "it is cut short" if "truncated" in str(error) else "it fails HDF5's checks"
        ) from error


def damaged(path: str | os.PathLike[str], cause: str) -> InputError:
    return InputError(f"{path} is damaged: {cause}; copy it or make it again")


def format_of(path: str | os.PathLike[str]) -> str:
    with reading(path) as file:
        return text_attribute(file, "format") if "format" in file.attrs else "foreign HDF5 file"


def text_attribute(place: h5py.Group, name: str) -> str:
    value = place.attrs[name]
    return value.decode() if isinstance(value, bytes) else str(value)


def require_format(file: h5py.File, name: str, newest_version: int) -> None:
    if (found := format_of(file.filename)) != name:
        raise InputError(f"{file.filename} is a {found}, not a {name}")
    if (version := file.attrs["version"]) > newest_version:
        raise InputError(
            f"{file.filename} is a {name} of format version {version}, and this pmine reads up to "
            f"version {newest_version}; upgrade pmine"
        )


@contextmanager
def writing(output: BinaryIO, name: str, version: int) -> Iterator[h5py.File]:
    with h5py.File(output, "w", libver=HDF5_GENERATION) as file:
        write_attributes(file, format=name, version=version)
        yield file


def write_attributes(place: h5py.Group, **values: Any) -> None:
    """Text is given a fixed length: strings of variable length live in a heap that has no checksum."""
    for name, value in values.items():
        place.attrs[name] = np.bytes_(value.encode(errors="replace")) if isinstance(value, str) else value


def create_column(place: h5py.Group, name: str, length: int, dtype: Any) -> h5py.Dataset:
    """A chunked, checksummed dataset, to be filled in."""
    if length == 0:
        return place.create_dataset(name, (0,), dtype)
    return place.create_dataset(name, (length,), dtype, chunks=(min(length, CHUNK_LENGTH),), fletcher32=True)


def write_column(place: h5py.Group, name: str, values: Array) -> None:
    create_column(place, name, len(values), values.dtype)[...] = values


def write_labels(place: h5py.Group, labels: Labels) -> None:
    write_column(place, "label_offsets", labels.texts.offsets)
    write_column(place, "label_bytes", labels.texts.utf8)


def read_labels(place: h5py.Group) -> Labels:
    offsets, utf8 = place["label_offsets"][...], place["label_bytes"][...]
    if offsets[0] != 0 or offsets[-1] != len(utf8) or (np.diff(offsets) <= 0).any():
        raise damaged(place.file.filename, "its labels do not add up")
    return Labels(Texts(offsets, utf8))
