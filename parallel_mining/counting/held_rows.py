"""Blocks of rows that wait between passes, in the narrowest types: new memory costs more than widening does."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from parallel_mining.cluster.spool import Spool
from parallel_mining.kernels.arrays import CACHE_LINE, Array, Rows, fresh_pages

SLAB_BYTES = 16 << 20


def bytes_to_hold(n_rows: int, n_entries: int, n_items: int) -> int:
    return 4 * n_rows + np.min_scalar_type(n_items).itemsize * n_entries


class HeldRows:
    """Blocks beyond the allowance go to scratch space."""

    def __init__(self, allowance: int, n_items: int) -> None:
        self._narrow: Spool[Rows] = Spool(allowance)
        self._item_type = np.min_scalar_type(n_items)
        self._free = np.empty(0, np.uint8)

    def __iter__(self) -> Iterator[Rows]:
        return map(_widened, self._narrow)

    def append(self, rows: Rows) -> None:
        # A single block does not repay a slab.
        has_slab = len(self._narrow) and self._narrow.bytes_held + SLAB_BYTES < self._narrow.allowance
        narrowed = self._on_slab if has_slab else np.ndarray.astype
        offset_type = np.min_scalar_type(len(rows.items))
        self._narrow.append(Rows(narrowed(rows.offsets, offset_type), narrowed(rows.items, self._item_type)))

    def drain(self) -> Iterator[Rows]:
        """Yield each block once, and let go of it."""
        self._free = np.empty(0, np.uint8)
        return map(_widened, self._narrow.drain())

    def _on_slab(self, values: Array, dtype: np.dtype[Any]) -> Array:
        """A copy on huge pages costs less than the small pages that it would fault in otherwise."""
        n_bytes = len(values) * dtype.itemsize
        if n_bytes > len(self._free):
            self._free = fresh_pages(max(SLAB_BYTES, n_bytes))
        copied, self._free = self._free[:n_bytes].view(dtype), self._free[n_bytes + -n_bytes % CACHE_LINE :]
        copied[:] = values
        return copied


def _widened(rows: Rows) -> Rows:
    return Rows(rows.offsets.astype(np.int64), rows.items.astype(np.int32))
