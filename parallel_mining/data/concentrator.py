"""CBA's concentrator as a file. docs/algorithms.md describes the layout."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data import hdf5
from parallel_mining.data.transactions import BLOCK_ENTRIES, Catalogue, Transactions
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.checking import count_misplaced

FORMAT = "pmine concentrator"
VERSION = 1


class Concentrator(Transactions):
    """Stands in for the baskets at `min_count` or above.

    The catalogue is theirs. The rows give the right count for every frequent itemset but the empty one.
    `stamp` identifies the text file that they came from, or is empty.
    """

    is_input = False

    def __init__(self, path: str | os.PathLike[str], name: str) -> None:
        self.name, self._path = name, Path(path).absolute()
        with hdf5.reading(path) as file:
            hdf5.require_format(file, FORMAT, VERSION)
            self.min_count, self._n_blocks = int(file.attrs["min_count"]), int(file.attrs["n_blocks"])
            self.stamp, self._writing = (hdf5.text_attribute(file, key) for key in ("stamp", "writing"))
            self.catalogue = Catalogue(
                int(file.attrs["n_rows"]),
                hdf5.read_column(file, "item_counts"),
                hdf5.read_labels(file),
                hdf5.text_attribute(file, "fingerprint"),
            )

    def partition(self, job: Job) -> Iterator[Rows]:
        with hdf5.reading(self._path) as file:
            if hdf5.text_attribute(file, "writing") != self._writing:
                raise InputError(f"{self._path} has changed since it was opened")
            for block in job.team.share_of(self._n_blocks):
                lengths, items = (
                    hdf5.read_column(file, f"blocks/{block}/{key}") for key in ("lengths", "items")
                )
                job.journal.bytes_read += lengths.nbytes + items.nbytes
                rows = Rows.from_lengths(lengths, items)
                if rows.offsets[-1] != len(items) or count_misplaced(rows, self.catalogue.n_items):
                    raise hdf5.damaged(self._path, "some of its rows are not sets of its items")
                yield rows
            ends = hdf5.read_column(file, "left_out").cumsum()
        # What was left out of each frequent item's count comes back as rows of that item alone.
        share = job.team.share_of(int(ends.max(initial=0)))
        for start in share[::BLOCK_ENTRIES]:
            places = np.arange(start, min(start + BLOCK_ENTRIES, share.stop))
            yield Rows.from_lengths(np.ones_like(places), np.searchsorted(ends, places, side="right"))


def write_concentrator(
    output: BinaryIO, catalogue: Catalogue, min_count: int, stamp: str, blocks: Iterable[Rows]
) -> None:
    narrowest, n_blocks = np.min_scalar_type(catalogue.n_items), 0
    left_out = np.where(catalogue.item_counts >= min_count, catalogue.item_counts, 0)
    with hdf5.writing(output, FORMAT, VERSION) as file:
        hdf5.write_column(file, "item_counts", catalogue.item_counts)
        hdf5.write_labels(file, catalogue.labels)
        for rows in blocks:
            hdf5.write_column(file, f"blocks/{n_blocks}/lengths", rows.lengths.astype(narrowest))
            hdf5.write_column(file, f"blocks/{n_blocks}/items", rows.items.astype(narrowest))
            file.check()
            np.subtract.at(left_out, rows.items, 1)
            n_blocks += 1
        hdf5.write_column(file, "left_out", left_out)
        hdf5.write_attributes(
            file,
            n_rows=catalogue.n_rows,
            fingerprint=catalogue.fingerprint,
            min_count=min_count,
            n_blocks=n_blocks,
            stamp=stamp,
            writing=os.urandom(8).hex(),
        )
