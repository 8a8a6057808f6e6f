"""Deciding whether a saved concentrator still serves, and building it if not."""

import hashlib
import logging
import os
import time
from collections import deque
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from parallel_mining import __version__
from parallel_mining.api.load import require_same, transactions_of
from parallel_mining.api.thresholds import Threshold
from parallel_mining.cluster.job import Job
from parallel_mining.counting.clusters import concentrate
from parallel_mining.data import hdf5
from parallel_mining.data.concentrator import FORMAT, Concentrator, write_concentrator
from parallel_mining.data.readers import sources
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.transactions import MOST_ROWS, Transactions
from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import InputError
from parallel_mining.export.outputs import check_writable
from parallel_mining.kernels.pruning import DROPPED

log = logging.getLogger("parallel_mining")

# A file's times move in ticks, so one that is younger than a tick could change again and keep them.
SECOND = 10**9
FINE_TICK, COARSE_TICK = SECOND // 20, 2 * SECOND


def concentrator_of(
    data: Any, path: str | os.PathLike[str], threshold: Threshold, job: Job, reader_options: dict[str, Any]
) -> Concentrator:
    """Collective. A text file is only parsed if its stamp cannot vouch for it."""
    saved, stamp = job.team.broadcast(
        (_saved(path, data), _stamp(data, reader_options)) if job.team.is_root else (None, "")
    )
    reason = ""
    if saved is not None and saved.min_count > threshold.count_of(len(saved)):
        saved, reason = None, " again, for a lower support"
    if saved is None or not stamp or stamp != saved.stamp:
        transactions = transactions_of(data, job, **reader_options)
        # No count is above the number of rows, and the file holds a 64-bit integer.
        min_count = min(threshold.count_of(len(transactions)), MOST_ROWS + 1)
        require_same(job, (transactions.catalogue.fingerprint, min_count))
        if saved is not None and saved.catalogue.fingerprint != transactions.catalogue.fingerprint:
            saved, reason = None, " again, as the data has changed"
        if saved is None:
            log.info("Building the concentrator %s%s", path, reason)
            return _build(transactions, path, min_count, stamp, job)
    log.info("Reusing the concentrator %s", path)
    return saved


def _saved(path: str | os.PathLike[str], data: Any) -> Concentrator | None:
    """The concentrator that is there, if any. No other file may be replaced."""
    if not Path(path).exists():
        check_writable(Path(path).absolute())
        return None
    if not h5py.is_hdf5(path) or hdf5.format_of(path) != FORMAT:
        raise InputError(f"{path} exists and is not a concentrator; give --concentrator another name")
    return Concentrator(path, sources.name_of_source(data))


def _stamp(data: Any, reader_options: dict[str, Any]) -> str:
    """Changes whenever a text file or the way of reading it does. Empty if that cannot be promised."""
    if not sources.is_path(data) or not Path(data).is_file() or sources.is_hdf5(data):
        return ""
    status = Path(data).stat()
    # No program can set the time of the last change back, as it can the time of the last write.
    if time.time_ns() - status.st_ctime_ns < (FINE_TICK if status.st_ctime_ns % SECOND else COARSE_TICK):
        return ""
    file = (Path(data).resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(repr((file, ReaderOptions(**reader_options), __version__)).encode()).hexdigest()


def _build(
    transactions: Transactions, path: str | os.PathLike[str], min_count: int, stamp: str, job: Job
) -> Concentrator:
    team, catalogue = job.team, transactions.catalogue
    ids = np.arange(catalogue.n_items, dtype=np.int32)
    ids[catalogue.item_counts < min_count] = DROPPED
    blocks = team.funnel(concentrate(job, transactions.read(job), ids, min_count).blocks.drain())
    if team.is_root:
        with whole_file(path) as file:
            write_concentrator(file, catalogue, min_count, stamp, blocks)
    deque(blocks, maxlen=0)
    built = team.broadcast(Concentrator(path, transactions.name) if team.is_root else None)
    assert built is not None
    return built
