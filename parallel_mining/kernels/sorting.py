"""Sorting and searching runs of integers in place, for other kernels."""

from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.toolchain.calling import inline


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
def first_at_least(values: Array, start: int, stop: int, wanted: int) -> int:
    """The first position of a sorted run whose value is not below `wanted`, or `stop`."""
    while start < stop:
        middle = (start + stop) >> 1
        if values[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start
