"""What stores and saved results share: a format name and version, checksums, and errors in plain words."""

import os
import zlib
from collections.abc import Callable, Iterator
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
# Reads go forward, so only the chunk that two of them share is worth keeping. HDF5 would keep 8 MB a column.
CHUNK_CACHE = {"rdcc_nbytes": 8 * CHUNK_LENGTH, "rdcc_nslots": 7}


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[h5py.File]:
    """The open file. Whatever HDF5 raises inside becomes an error that names the file."""
    try:
        with h5py.File(path, "r", locking=False, **CHUNK_CACHE) as file:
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
        return _format_in(file)


def _format_in(file: h5py.File) -> str:
    return text_attribute(file, "format") if "format" in file.attrs else "foreign HDF5 file"


def text_attribute(place: h5py.Group, name: str) -> str:
    value = place.attrs[name]
    return value.decode() if isinstance(value, bytes) else str(value)


def require_format(file: h5py.File, name: str, newest_version: int) -> None:
    if (found := _format_in(file)) != name:
        raise InputError(f"{file.filename} is a {found}, not a {name}")
    if (version := file.attrs["version"]) > newest_version:
        raise InputError(
            f"{file.filename} is a {name} of format version {version}, and this pmine reads up to "
            f"version {newest_version}; upgrade pmine"
        )


class _Shield:
    """A file whose failures are kept from HDF5, which cannot close a file once a write to it has failed."""

    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self.failure: OSError | None = None

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                return 0 if self.failure else getattr(self._output, method)(*arguments)
            except OSError as error:
                self.failure = error
                return 0

        return call


class NewFile(h5py.File):  # type: ignore[misc]
    def __init__(self, output: BinaryIO) -> None:
        self._shield = _Shield(output)
        super().__init__(self._shield, "w", libver=HDF5_GENERATION)

    def check(self) -> None:
        """Raise if a write has failed. Call it between pieces of a long write, to stop early."""
        if self._shield.failure:
            raise self._shield.failure


@contextmanager
def writing(output: BinaryIO, name: str, version: int) -> Iterator[NewFile]:
    file = NewFile(output)
    try:
        with file:
            write_attributes(file, format=name, version=version)
            yield file
    finally:
        file.check()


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
    """A column to be read whole. It has a checksum of its own, since a zeroed chunk passes Fletcher's."""
    column = create_column(place, name, len(values), values.dtype)
    column[...] = values
    column.attrs["crc32"] = zlib.crc32(values.tobytes())


def read_column(place: h5py.Group, name: str) -> Array:
    values = place[name][...]
    if zlib.crc32(values) != place[name].attrs["crc32"]:
        raise damaged(place.file.filename, f"its {name} fail their checksum")
    return values


def write_labels(place: h5py.Group, labels: Labels) -> None:
    write_column(place, "label_offsets", labels.texts.offsets)
    write_column(place, "label_bytes", labels.texts.utf8)


def read_labels(place: h5py.Group) -> Labels:
    offsets, utf8 = read_column(place, "label_offsets"), read_column(place, "label_bytes")
    if offsets[0] != 0 or offsets[-1] != len(utf8) or (np.diff(offsets) <= 0).any():
        raise damaged(place.file.filename, "its labels do not add up")
    return Labels(Texts(offsets, utf8))
