"""The natural order of labels, and the fixed order of itemsets."""

from collections.abc import Callable
from typing import Any

from parallel_mining.kernels.arrays import Bytes, Int64s, Texts
from parallel_mining.kernels.listing import Batch
from parallel_mining.kernels.toolchain.calling import inline, kernel

ZERO, NINE = b"09"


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
    for position in range(length):
        target.rows.items[target_start + position] = source.rows.items[start + position]
    target.rows.offsets[target_row + 1] = target_start + length
    target.counts[target_row] = source.counts[row]


@kernel
def sort_labels(labels: Texts, order: Int64s, spare: Int64s) -> None:
    merge_sort(labels, label_precedes, order, spare)


@kernel
def sort_itemsets(batch: Batch, order: Int64s, spare: Int64s, first_ones: Batch) -> None:
    """Fill `first_ones` with the batch's first itemsets in the fixed order."""
    merge_sort(batch, itemset_precedes, order, spare)
    for row in range(len(first_ones.counts)):
        copy_itemset(batch, order[row], first_ones, row)
