"""Tertius's saved rules: their sides and counts, in HDF5. docs/result-format.md describes the layout."""

import os

import numpy as np

from parallel_mining.data import hdf5
from parallel_mining.export.rules_file import ITEM_COLUMNS, LENGTH_COLUMNS
from parallel_mining.export.saved import opened, require, saving
from parallel_mining.kernels.arrays import Rows
from parallel_mining.patterns.confirmed import Confirmed

FORMAT = "pmine tertius result"
VERSION = 1
COLUMNS = (*LENGTH_COLUMNS, *ITEM_COLUMNS, "confirmations", "counts")


def save_confirmed(rules: Confirmed, path: str | os.PathLike[str]) -> None:
    sides = rules.antecedents, rules.consequents
    columns = [
        *(side.lengths for side in sides),
        *(side.items for side in sides),
        rules.confirmations,
        rules.counts,
    ]
    about = {"parameters": rules.parameters, "stats": rules.stats}
    with saving(path, FORMAT, VERSION, rules.labels, rules.n_rows, about) as file:
        for name, values in zip(COLUMNS, columns, strict=True):
            hdf5.write_column(file, name, values.ravel())


def read_confirmed(path: str | os.PathLike[str]) -> Confirmed:
    with opened(path, FORMAT, VERSION) as (file, labels, n_rows, about):
        *lists, confirmations, counts = (hdf5.read_column(file, name) for name in COLUMNS)
        antecedents, consequents = sides = list(map(Rows.from_lengths, lists[:2], lists[2:], strict=True))
        for side in sides:
            require(side.n_rows == len(confirmations) and side.offsets[-1] == len(side.items))
            require(
                side.lengths.min(initial=0) >= 0 and ((side.items >= 0) & (side.items < len(labels))).all()
            )
        counts, confirmations = counts.reshape(len(confirmations), 3), confirmations.astype(np.float64)
        return Confirmed(
            labels,
            antecedents,
            consequents,
            confirmations,
            counts,
            n_rows,
            about["parameters"],
            about["stats"],
        )
