"""Sorting and searching runs of integers in place, for other kernels."""

from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.toolchain.calling import inline

FEW = 4
LARGEST = 2**63 - 1


@inline
def sort_run(values: Array, start: int, stop: int) -> None:
    """Shell's sort, which is plain insertion on the short runs that are the rule here."""
    gap = 1
    while 9 * gap < stop - start:
        gap = 3 * gap + 1
    while gap:
        for position in range(start + gap, stop):
            value, hole = values[position], position
            while hole - gap >= start and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value
        gap //= 3


@inline
def sort_few(values: Array, start: int, length: int) -> None:
    """Sort up to `FEW` 64-bit values without a branch. All `FEW` places are written."""
    first = values[start] if length > 0 else LARGEST
    second = values[start + 1] if length > 1 else LARGEST
    third = values[start + 2] if length > 2 else LARGEST
    fourth = values[start + 3] if length > 3 else LARGEST
    first, second, third, fourth = (
        min(first, second),
        max(first, second),
        min(third, fourth),
        max(third, fourth),
    )
    first, third, second, fourth = (
        min(first, third),
        max(first, third),
        min(second, fourth),
        max(second, fourth),
    )
    values[start], values[start + 3] = first, fourth
    values[start + 1], values[start + 2] = min(second, third), max(second, third)


@inline
def sort_keys(values: Array, start: int, length: int) -> None:
    if length <= FEW:
        sort_few(values, start, length)
    else:
        sort_run(values, start, start + length)


@inline
def first_at_least(values: Array, start: int, stop: int, wanted: int) -> int:
    """The first position of a sorted run whose value is not below `wanted`, or `stop`."""
    while start < stop:
        middle = (start + stop) >> 1
        if values[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start
