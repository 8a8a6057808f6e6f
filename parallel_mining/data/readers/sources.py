"""Choosing the reader for whatever a user hands over."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.team import Team
from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import LabelledRows
from parallel_mining.data.readers.basket_text import read_basket_text
from parallel_mining.data.readers.containers import is_path as is_path
from parallel_mining.data.readers.lists import read_lists
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.transactions import Transactions
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Rows

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
HDF5_SUFFIXES = (".h5", ".hdf5")


def name_of_source(source: Any) -> str:
    if isinstance(source, Transactions):
        return source.name
    return os.fspath(source) if is_path(source) else "the baskets"


def is_hdf5(source: Any) -> bool:
    """Whether this is a path to an HDF5 file. One that is only named so is refused, not taken for text."""
    if not is_path(source):
        return False
    path = Path(source)
    try:
        # Looking into a pipe would use up its start.
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(len(HDF5_SIGNATURE))
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from error
    if start and HDF5_SIGNATURE.startswith(start):
        return True
    if path.suffix.lower() in HDF5_SUFFIXES:
        raise InputError(f"{source} is damaged or not an HDF5 file; copy it or make it again")
    return False


def shard_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The stores in a folder on this rank's disk; none if it is no folder."""
    return sorted(Path(folder).glob("[!.]*.h5"))


def open_store(path: str | os.PathLike[str]) -> Transactions:
    """h5py is imported here, so that a job on text does not wait for it."""
    from parallel_mining.data.store import Store

    return Store(path)


def read(source: Any, options: ReaderOptions, job: Job) -> Iterator[LabelledRows]:
    """All of a source's baskets, on this rank alone."""
    if is_hdf5(source):
        source = open_store(source)
    if isinstance(source, Transactions):
        yield from _labelled(source.partition(replace(job, team=Team())), source.catalogue.labels)
    elif is_path(source):
        yield from read_basket_text(os.fspath(source), options, job)
    else:
        yield from read_lists(source)


def _labelled(blocks: Iterable[Rows], labels: Labels) -> Iterator[LabelledRows]:
    positions = np.empty(len(labels), np.int32)
    for offsets, items in blocks:
        present = np.unique(items)
        positions[present] = np.arange(len(present))
        yield LabelledRows(Rows(offsets.copy(), positions[items]), labels.take(present).texts)
