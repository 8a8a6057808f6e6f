"""The itemsets of segments, written out in batches of bounded size."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.intrinsics import VECTOR_CELLS
from parallel_mining.kernels.listing import (
    LONGEST_SORTED_PREFIX,
    NO_LIMIT,
    PAST_LAST_ITEM,
    PLACE,
    Batch,
    Cursor,
    Style,
    list_itemsets,
)
from parallel_mining.kernels.segments import Segment

BATCH_ITEMSETS = 1 << 16
# Batches of longer itemsets hold fewer.
USUAL_LENGTH = 10


class _Underway(NamedTuple):
    segment: Segment
    cursor: Cursor
    longest: int


class Expander:
    """Fills batches for any number of threads at once. Small segments share a batch."""

    def __init__(
        self,
        segments: Iterable[Segment],
        style: Style,
        most_itemsets: int = BATCH_ITEMSETS,
        room: int = NO_LIMIT,
    ) -> None:
        self.is_finished = False
        self._segments, self._style, self._most_itemsets, self._room = (
            iter(segments),
            style,
            most_itemsets,
            room,
        )
        self._paused: list[_Underway] = []
        self._n_borrowed = 0
        self._returned = threading.Condition()

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.next_batch, None)

    def next_batch(self) -> Batch | None:
        """The next itemsets, or None when there are no more."""
        batch = empty_batch(self._most_itemsets, self._most_itemsets * USUAL_LENGTH)
        n_listed, room, is_full = 0, self._room, False
        while not is_full and (underway := self._borrow()):
            segment, cursor, longest = underway
            try:
                if not n_listed and longest > len(batch.rows.items):
                    batch = empty_batch(1, longest)
                n_listed, room = list_itemsets(segment, self._style, cursor, batch, n_listed, room)
                is_full = cursor.place["node"][0] < len(segment.counts)
            finally:
                with self._returned:
                    self._paused += [underway] if is_full else []
                    self._n_borrowed -= 1
                    self._returned.notify_all()
        return part_of(batch, 0, n_listed) if n_listed else None

    def _borrow(self) -> _Underway | None:
        with self._returned:
            while not self._paused:
                if segment := next(self._segments, None):
                    self._paused.append(_start(segment))
                elif self._n_borrowed:
                    self._returned.wait()
                else:
                    self.is_finished = True
                    return None
            self._n_borrowed += 1
            return self._paused.pop()


def batches_of(segment: Segment, new_ids: Array, most_itemsets: int = BATCH_ITEMSETS) -> Iterator[Batch]:
    """Item `i` is listed as `new_ids[i]`, and the ids of each itemset rise."""
    return iter(Expander([segment], Style.plain(new_ids), most_itemsets))


def empty_batch(n_itemsets: int, n_entries: int) -> Batch:
    offsets = np.empty(n_itemsets + 1, np.int64)
    offsets[0] = 0
    return Batch(Rows(offsets, np.empty(n_entries, np.int32)), np.empty(n_itemsets, np.int64))


def part_of(batch: Batch, start: int, stop: int) -> Batch:
    return Batch(batch.rows.between(start, stop), batch.counts[start:stop])


def joined(batches: Sequence[Batch]) -> Batch:
    parts = [empty_batch(0, 0), *batches]
    return Batch(Rows.joined(part.rows for part in parts), np.concatenate([part.counts for part in parts]))


def _start(segment: Segment) -> _Underway:
    height = segment.tree.height
    longest = min(height, segment.longest)
    n_optional_above, optional, choices, chosen, taken = np.zeros((5, height + 1), np.int32)
    n_rows, widths = min(longest, LONGEST_SORTED_PREFIX) + 1, np.zeros(longest + 1, np.int64)
    sorted_prefixes = np.full((n_rows, n_rows + -n_rows % VECTOR_CELLS), PAST_LAST_ITEM, np.int32)
    cursor = Cursor(
        np.zeros(1, PLACE), n_optional_above, optional, choices, chosen, taken, sorted_prefixes, widths
    )
    return _Underway(segment, cursor, longest)
