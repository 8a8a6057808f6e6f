"""Choosing the reader for whatever a user hands over."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.team import Team
from parallel_mining.data.labels import Labels, folded
from parallel_mining.data.numbering import Block, FinalRows, LabelledRows, Numbering, made, number
from parallel_mining.data.readers.basket_text import read_basket_text
from parallel_mining.data.readers.containers import is_frame, open_source, several, signature_of
from parallel_mining.data.readers.containers import is_path as is_path
from parallel_mining.data.readers.lines import STANDARD_INPUT, Text
from parallel_mining.data.readers.lists import read_lists
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.readers.reading import Reading
from parallel_mining.data.transactions import Transactions
from parallel_mining.errors import InputError
from parallel_mining.importing import importing

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
HDF5_SUFFIXES = (".h5", ".hdf5")


def name_of_source(source: Any) -> str:
    first, *others = several(source)
    if others:
        return f"{os.fspath(first)} and {len(others):,} more"
    if isinstance(first, Transactions):
        return first.name
    if is_path(first):
        return "standard input" if first == STANDARD_INPUT else os.fspath(first)
    return "the frame" if is_frame(first) else "the baskets"


def is_hdf5(source: Any) -> bool:
    """Whether this is a path to an HDF5 file. One that is only named so is refused, not taken for text."""
    if not is_path(source):
        return False
    if (start := signature_of(source)) and HDF5_SIGNATURE.startswith(start):
        return True
    if Path(source).suffix.lower() in HDF5_SUFFIXES and Path(source).is_file():
        raise InputError(f"{source} is damaged or not an HDF5 file; copy it or make it again")
    return False


def shard_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The stores in a folder on this rank's disk; none if it is no folder."""
    return sorted(Path(folder).glob("[!.]*.h5"))


def open_store(path: str | os.PathLike[str]) -> Transactions:
    """h5py is imported here, so that a job on text does not wait for it."""
    from parallel_mining.data.store import Store

    return Store(path)


def numbered(source: Any, options: ReaderOptions, job: Job) -> tuple[Numbering, Iterator[FinalRows]]:
    """Read all the baskets of a source, or of a list of paths, on this rank alone, and report on them."""
    name, reading = name_of_source(source), Reading(options, job)
    blocks = _read(iter(several(source)), reading)
    is_folded = options.fold_case and not options.label
    numbering, final_blocks = number(
        name, (partial(_folded, block) for block in blocks) if is_folded else blocks, job
    )
    numbering.form = reading.form + reading.omissions
    if (table := reading.table) and (table.n_rows, len(table.schema)) == (
        numbering.n_rows,
        len(numbering.columns),
    ):
        numbering.table = table
    reading.report(name, numbering.n_rows, numbering.labels)
    return numbering, final_blocks


def _read(sources: Iterator[Any], reading: Reading) -> Iterator[Block]:
    options = reading.options
    for source in sources:
        if hasattr(source, "iloc") and source.ndim == 1:
            source = source.to_frame("items" if source.name is None else source.name)
        source = open_store(source) if is_hdf5(source) else source
        if isinstance(source, Transactions):
            options.require_none_on_columns(source.name)
            reading.form = "a store"
            yield from _labelled(source, reading)
        elif not is_path(source) and not is_frame(source) and not hasattr(source, "tocsr"):
            options.require_none_on_columns("a list of baskets")
            if options.format not in (None, "basket"):
                raise InputError(f"lists are read as baskets; for format={options.format!r}, give a frame")
            reading.form = "lists"
            yield from read_lists(source)
        elif not is_path(source) and (blocks := _whole_matrix(source, reading)):
            reading.form = "a matrix"
            yield from blocks
        elif isinstance(opened := open_source(source, reading), Text) and not options.needs_columns:
            yield from read_basket_text(opened, reading)
        else:
            with importing():
                import pyarrow as pa

                from parallel_mining.data.readers.sheet_forms import read_sheets
                from parallel_mining.data.readers.sheets import Sheets

                # Arrow imports pandas, if it is installed, at its first conversion.
                pa.array([])
            # An order may go on in the next file, and a table's ranges must hold for all of them.
            others = (open_source(other, reading) for other in sources)
            yield from read_sheets(Sheets(itertools.chain([opened], others), reading), reading)


def _whole_matrix(source: Any, reading: Reading) -> Iterator[LabelledRows] | None:
    from parallel_mining.data.readers.matrices import as_array, read_array

    options = reading.options
    if hasattr(source, "tocsr"):
        options.require_none_on_columns("a sparse matrix")
    elif options.on_columns or options.format not in (None, "matrix"):
        return None
    return (array := as_array(source)) and read_array(*array)


def _labelled(baskets: Transactions, reading: Reading) -> Iterator[LabelledRows]:
    n_rows = 0
    for rows in baskets.partition(replace(reading.job, team=Team())):
        block = LabelledRows.among(baskets.catalogue.labels, rows)._replace(columns=baskets.columns)
        if baskets.ids:
            from parallel_mining.data.readers.cells import texts_of

            block = block._replace(ids=texts_of(baskets.ids_of(np.arange(n_rows, n_rows + rows.n_rows))))
        n_rows += rows.n_rows
        yield block


def _folded(block: Block) -> LabelledRows:
    block = made(block)
    return block._replace(
        labels=Labels(block.labels).folded().texts, columns=tuple(map(folded, block.columns))
    )
