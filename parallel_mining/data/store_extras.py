"""What a store holds beside its rows: the baskets' ids, and the column of a table that each item came from."""

from pathlib import Path

import h5py
import numpy as np

from parallel_mining.data import hdf5
from parallel_mining.data.basket_ids import BasketIds
from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import Numbering
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Texts

IDS = "basket_ids"


def write_columns(file: h5py.File, numbering: Numbering) -> None:
    if numbering.columns:
        hdf5.write_labels(file.create_group("columns"), Labels.of(numbering.columns))
    hdf5.write_column(file, "item_columns", numbering.labels.columns_among(numbering.columns))


def read_columns(file: h5py.File) -> tuple[str, ...]:
    return tuple(hdf5.read_labels(file["columns"])) if "columns" in file else ()


def write_ids(file: hdf5.NewFile, ids: BasketIds | None, n_rows: int) -> None:
    if ids is None:
        return
    group = file.create_group(IDS)
    offsets = hdf5.create_column(group, "label_offsets", n_rows + 1, np.int64)
    utf8 = hdf5.create_column(group, "label_bytes", sum(len(block.utf8) for block in ids), np.uint8)
    n_bytes = 0
    for first_row, block in zip(ids.first_rows, ids, strict=True):
        offsets[first_row : first_row + len(block.offsets)] = block.offsets + n_bytes
        utf8[n_bytes : n_bytes + len(block.utf8)] = block.utf8
        n_bytes += len(block.utf8)
        file.check()


def stored_ids(file: h5py.File) -> BasketIds | None:
    if IDS not in file:
        return None
    path, fingerprint = Path(file.filename).absolute(), file.attrs["fingerprint"]
    first_rows = range(0, len(file[IDS]["label_offsets"]) - 1, hdf5.CHUNK_LENGTH)

    def block(number: int) -> Texts:
        with hdf5.reading(path) as file:
            if file.attrs["fingerprint"] != fingerprint:
                raise InputError(f"{path} has changed since it was opened")
            offsets = file[IDS]["label_offsets"][
                first_rows[number] : first_rows[number] + first_rows.step + 1
            ]
            utf8 = file[IDS]["label_bytes"][offsets[0] : offsets[-1]]
        # A chunk of zeros passes its checksum, but not these.
        if (np.diff(offsets) <= 0).any() or (number and not offsets[0]) or not utf8.all():
            raise hdf5.damaged(path, "its basket ids do not add up")
        return Texts(offsets - offsets[0], utf8)

    return BasketIds(first_rows, block)
