"""What the input called its baskets. Ids can outgrow the memory, so they are fetched block by block."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from parallel_mining.cluster.spool import Spool
from parallel_mining.data.labels import Labels
from parallel_mining.kernels.arrays import Array, Texts

UNKNOWN = "?"


@dataclass(frozen=True)
class BasketIds:
    """`block(b)` gives the ids of the rows from `first_rows[b]` on. None of them is empty."""

    first_rows: Sequence[int]
    block: Callable[[int], Texts]

    def __iter__(self) -> Iterator[Texts]:
        return map(self.block, range(len(self.first_rows)))

    def take(self, rows: Array) -> Any:
        import pyarrow as pa

        order = np.argsort(rows, kind="stable")
        parts = np.split(rows[order], np.searchsorted(rows[order], self.first_rows[1:]))
        taken = [
            Labels(self.block(block)).take(part - self.first_rows[block]).to_arrow()
            for block, part in enumerate(parts)
            if len(part)
        ]
        return pa.concat_arrays([Labels.of([]).to_arrow(), *taken]).take(np.argsort(order))


class IdKeeper:
    def __init__(self, allowance: int) -> None:
        self._blocks: Spool[tuple[int, Texts | None]] = Spool(allowance)
        self._has_any = False

    def append(self, n_rows: int, ids: Texts | None) -> None:
        self._blocks.append((n_rows, ids))
        self._has_any |= ids is not None

    def finish(self, first_rows: Sequence[int]) -> BasketIds | None:
        return BasketIds(first_rows, self._block) if self._has_any else None

    def _block(self, block: int) -> Texts:
        n_rows, ids = self._blocks[block]
        return ids or Labels.of([UNKNOWN]).take(np.zeros(n_rows, np.int64)).texts
