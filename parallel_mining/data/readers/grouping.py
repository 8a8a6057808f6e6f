"""Gathering order lines into baskets, in any amount of memory.

Lines are merged batch by batch, which is most of the work if they come in order. If the outcome is small,
one more merge ends the job. Otherwise it is dealt into parts by a hash of the id, each part is merged, and
the baskets are dealt again by their first lines. Either way they come out in the order they first appeared.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.labels import Labels
from parallel_mining.data.readers.cells import texts_of
from parallel_mining.kernels.arrays import Array, Rows

# Up to four spools are alive at a time.
SPOOL_SHARE = 1 / 16
# A part is merged in about this many times its size. Larger ones only leave the cache.
WORKING_COPIES = 12
SMALLEST_PART, LARGEST_PART = MEGABYTE, 16 * MEGABYTE
# Each piece that is dealt costs a call and an entry in a list. Where they would be smaller, it takes two deals.
SMALLEST_PIECE = 1 << 15
LINES_PER_STRETCH = 1 << 10
ITEM_BITS = 32
SCHEMA = pa.schema({"id": pa.large_string(), "line": pa.int64(), "items": pa.list_(pa.int32())})


def merged_lines(ids: Any, first_line: int, rows: Rows) -> Any:
    """Orders, from lines with these ids and items: a batch of `id`, first `line` and distinct `items`."""
    return _merged(ids, np.arange(first_line, first_line + len(ids)), rows)


def grouped(batches: Iterable[Any], job: Job) -> Iterator[tuple[Any, Rows]]:
    """The ids and the items of whole baskets, from what `merged_lines` gave. Reads all before it returns."""
    part_bytes = min(max(job.memory // (3 * WORKING_COPIES * job.threads), SMALLEST_PART), LARGEST_PART)
    orders = _Orders(batches, job)
    parts: Iterator[Any]
    if orders.n_bytes <= part_bytes:
        parts = map(_merged_again, _joined(orders, part_bytes))
    else:
        job.journal.show("grouping order lines")
        dealer, n_parts = _Dealer(part_bytes, job), orders.n_bytes // part_bytes + 1
        by_id = dealer.deal(
            orders, lambda batch: Labels(texts_of(batch["id"])).hashes % n_parts, range(n_parts)
        )
        baskets = _Orders(job.map(_merged_again, by_id), job)
        part_of = (baskets.bytes_by_stretch.cumsum() // part_bytes).astype(np.int64)
        by_line = dealer.deal(
            baskets, lambda batch: part_of[_lines(batch) // LINES_PER_STRETCH], range(part_of[-1] + 1)
        )
        parts = job.map(lambda batch: batch.take(np.argsort(_lines(batch))), by_line)
    return ((batch["id"], _rows(batch)) for batch in parts)


class _Orders:
    """Batches of orders, in memory or scratch space, to be taken out once."""

    def __init__(self, batches: Iterable[Any], job: Job) -> None:
        self._spool = Spool[tuple[Any]](int(job.memory * SPOOL_SHARE))
        self.n_bytes = 0
        self.bytes_by_stretch = np.zeros(0)
        for batch in filter(len, batches):
            self._spool.append((batch,))
            self.n_bytes += (n_bytes := batch.nbytes)
            stretches, sizes = _lines(batch) // LINES_PER_STRETCH, _rows(batch).lengths + 1
            if stretches[-1] >= len(self.bytes_by_stretch):
                self.bytes_by_stretch = np.pad(self.bytes_by_stretch, (0, stretches[-1] + 1))
            weights = np.bincount(stretches - stretches[0], sizes) * (n_bytes / sizes.sum())
            self.bytes_by_stretch[stretches[0] : stretches[-1] + 1] += weights

    def __iter__(self) -> Iterator[Any]:
        spool, self._spool = self._spool, Spool(0)
        return (batch for (batch,) in spool.drain())


class _Dealer:
    def __init__(self, part_bytes: int, job: Job) -> None:
        self._part_bytes, self._job = part_bytes, job
        self._most_piles = max(part_bytes // SMALLEST_PIECE, 2)

    def deal(self, batches: Iterable[Any], parts_of: Callable[[Any], Array], parts: range) -> Iterator[Any]:
        """One batch for each part that has orders, by rising number. Within a part, they keep their order."""
        if len(parts) == 1:
            yield pa.concat_batches(list(batches))
            return
        width = -(-len(parts) // self._most_piles)

        def cut(batch: Any) -> list[tuple[Any, Any]]:
            piles = (parts_of(batch) - parts.start) // width
            # NumPy sorts narrow integers by radix.
            sizes, batch = np.bincount(piles), batch.take(np.argsort(piles.astype(np.uint16), kind="stable"))
            starts = sizes.cumsum() - sizes
            return [
                (pile, batch.slice(starts[pile], sizes[pile]).serialize()) for pile in np.flatnonzero(sizes)
            ]

        pieces = Spool[tuple[Array]](int(self._job.memory * SPOOL_SHARE))
        places = defaultdict(list)
        for cuts in self._job.map(cut, _joined(batches, self._part_bytes)):
            for pile, piece in cuts:
                places[pile].append(len(pieces))
                pieces.append((np.frombuffer(piece, np.uint8),))
        for pile in sorted(places):
            held = (
                pa.ipc.read_record_batch(pa.py_buffer(pieces[place][0]), SCHEMA) for place in places[pile]
            )
            yield from self.deal(held, parts_of, parts[pile * width : (pile + 1) * width])


def _joined(batches: Iterable[Any], n_bytes: int) -> Iterator[Any]:
    """Into batches just above this size."""
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        if (size := size + batch.nbytes) > n_bytes:
            yield pa.concat_batches(held)
            held, size = [], 0
    if held:
        yield pa.concat_batches(held)


def _merged(ids: Any, lines: Array, rows: Rows) -> Any:
    encoded = ids.dictionary_encode()
    orders = encoded.indices.to_numpy().astype(np.int64)
    # Arrow numbers the ids as they come, so each first line sets a record.
    is_first = np.diff(np.maximum.accumulate(orders), prepend=-1) > 0
    entries = np.sort(np.repeat(orders << ITEM_BITS, rows.lengths) | rows.items)
    entries = entries[np.diff(entries, prepend=-1) > 0]
    kept = Rows.from_lengths(np.bincount(entries >> ITEM_BITS, minlength=len(encoded.dictionary)), entries)
    items = pa.ListArray.from_arrays(kept.offsets.astype(np.int32), kept.items)
    return pa.record_batch([encoded.dictionary, lines[is_first], items], schema=SCHEMA)


def _merged_again(batch: Any) -> Any:
    return _merged(batch["id"], _lines(batch), _rows(batch))


def _lines(batch: Any) -> Array:
    return batch["line"].to_numpy()


def _rows(batch: Any) -> Rows:
    return Rows(batch["items"].offsets.to_numpy().astype(np.int64), batch["items"].values.to_numpy())
