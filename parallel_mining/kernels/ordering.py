"""The natural order of labels, and the fixed order of itemsets."""

from collections.abc import Callable
from typing import Any, NamedTuple

from parallel_mining.kernels.arrays import Bytes, Int64s, Texts
from parallel_mining.kernels.intrinsics import WORD_BITS, prefetch, shift_right
from parallel_mining.kernels.listing import Batch
from parallel_mining.kernels.runs import copy_items
from parallel_mining.kernels.toolchain.calling import inline, kernel

ZERO, NINE = b"09"
KEY_BITS = WORD_BITS - 1
ROWS_AHEAD = 16


class KeyLayout(NamedTuple):
    """The highest count and id in a batch, and the bits that each part of a key takes."""

    top_count: int
    top_item: int
    count_bits: int
    length_bits: int
    row_bits: int


@inline
def merge_sort(things: Any, precedes: Callable[[Any, int, int], bool], order: Int64s, spare: Int64s) -> None:
    """Sort `order`, which holds positions in `things`."""
    size = 1
    while size < len(order):
        for start in range(0, len(order) - size, 2 * size):
            middle, stop = start + size, min(start + 2 * size, len(order))
            if not precedes(things, order[middle], order[middle - 1]):
                continue
            for position in range(start, middle):
                spare[position] = order[position]
            left, right = start, middle
            while left < middle:
                if right < stop and precedes(things, order[right], spare[left]):
                    order[left + right - middle] = order[right]
                    right += 1
                else:
                    order[left + right - middle] = spare[left]
                    left += 1
        size *= 2


@inline
def number_at(utf8: Bytes, start: int, stop: int) -> tuple[int, int]:
    """Where the significant digits of a run of digits start and stop."""
    while start < stop and utf8[start] == ZERO:
        start += 1
    end = start
    while end < stop and ZERO <= utf8[end] <= NINE:
        end += 1
    return start, end


@inline
def label_precedes(labels: Texts, first: int, second: int) -> bool:
    """Runs of digits compare as numbers and all else by code point. Leading zeros only break ties."""
    offsets, utf8 = labels
    left, left_stop, right, right_stop = (
        offsets[first],
        offsets[first + 1],
        offsets[second],
        offsets[second + 1],
    )
    more_zeros = 0
    while left < left_stop and right < right_stop:
        n_bytes = 1
        if ZERO <= utf8[left] <= NINE and ZERO <= utf8[right] <= NINE:
            left_start, left_end = number_at(utf8, left, left_stop)
            right_start, right_end = number_at(utf8, right, right_stop)
            n_bytes = left_end - left_start
            if n_bytes != right_end - right_start:
                return n_bytes < right_end - right_start
            if more_zeros == 0:
                more_zeros = (left_start - left) - (right_start - right)
            left, right = left_start, right_start
        for position in range(n_bytes):
            if utf8[left + position] != utf8[right + position]:
                return utf8[left + position] < utf8[right + position]
        left, right = left + n_bytes, right + n_bytes
    return right < right_stop or (left == left_stop and more_zeros > 0)


@inline
def ranks_before(left: Batch, first: int, right: Batch, second: int) -> bool:
    """By falling count, then by length, then by ids. Length is ignored for rows that open below 0."""
    if left.counts[first] != right.counts[second]:
        return left.counts[first] > right.counts[second]
    left_start, right_start = left.rows.offsets[first], right.rows.offsets[second]
    length, right_length = (
        left.rows.offsets[first + 1] - left_start,
        right.rows.offsets[second + 1] - right_start,
    )
    if length != right_length and left.rows.items[left_start] >= 0:
        return length < right_length
    for position in range(length):
        if left.rows.items[left_start + position] != right.rows.items[right_start + position]:
            return left.rows.items[left_start + position] < right.rows.items[right_start + position]
    return False


@inline
def itemset_precedes(batch: Batch, first: int, second: int) -> bool:
    return ranks_before(batch, first, batch, second)


@inline
def copy_itemset(source: Batch, row: int, target: Batch, target_row: int) -> None:
    start, target_start = source.rows.offsets[row], target.rows.offsets[target_row]
    length = source.rows.offsets[row + 1] - start
    copy_items(source.rows.items, start, start + length, target.rows.items, target_start)
    target.rows.offsets[target_row + 1] = target_start + length
    target.counts[target_row] = source.counts[row]


@kernel
def sort_labels(labels: Texts, order: Int64s, spare: Int64s) -> None:
    merge_sort(labels, label_precedes, order, spare)


@inline
def appended(key: int, n_free: int, value: int, n_bits: int) -> tuple[int, int]:
    """The key with as many of a value's leading bits as it has room for, and the room that is left."""
    n_free -= n_bits
    return key | (value << n_free if n_free >= 0 else shift_right(value, min(-n_free, KEY_BITS))), n_free


@kernel
def key_by_rank(batch: Batch, layout: KeyLayout, keys: Int64s) -> None:
    """Keys that rise with the fixed order, as far as their bits reach, and end in the row's number.

    The gaps between ids are in Rice's code, which keeps their order and is short for dense and sparse sets.
    """
    offsets, items = batch.rows
    for row in range(len(keys)):
        position, stop = offsets[row], offsets[row + 1]
        key, n_free = appended(0, KEY_BITS, layout.top_count - batch.counts[row], layout.count_bits)
        if position < stop and items[position] >= 0:
            key, n_free = appended(key, n_free, stop - position, layout.length_bits)
            n_low_bits, previous = 0, -1
            while (stop - position) << (n_low_bits + 2) <= layout.top_item:
                n_low_bits += 1
            while position < stop and n_free > layout.row_bits:
                gap, previous = items[position] - previous - 1, items[position]
                n_ones = min(gap >> n_low_bits, n_free)
                key, n_free = appended(key, n_free, (1 << n_ones) - 1, n_ones)
                key, n_free = appended(key, n_free, gap & ((1 << n_low_bits) - 1), n_low_bits + 1)
                position += 1
        keys[row] = key >> layout.row_bits << layout.row_bits | row


@kernel
def settle_ties(batch: Batch, keys: Int64s, row_bits: int, spare: Int64s) -> None:
    """Turn sorted keys into the rows' numbers in the fixed order."""
    start = 0
    while start < len(keys):
        stop, rank = start, keys[start] >> row_bits
        while stop < len(keys) and keys[stop] >> row_bits == rank:
            keys[stop] -= rank << row_bits
            stop += 1
        if stop - start > 1:
            merge_sort(batch, itemset_precedes, keys[start:stop], spare)
        start = stop


@kernel
def take_itemsets(batch: Batch, rows: Int64s, taken: Batch) -> None:
    for place in range(len(rows)):
        far, near = (
            rows[min(place + 2 * ROWS_AHEAD, len(rows) - 1)],
            rows[min(place + ROWS_AHEAD, len(rows) - 1)],
        )
        prefetch(batch.rows.offsets, far)
        prefetch(batch.counts, far)
        prefetch(batch.rows.items, batch.rows.offsets[near])
        copy_itemset(batch, rows[place], taken, place)
