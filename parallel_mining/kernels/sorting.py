"""Sorting and searching runs of integers in place, for other kernels."""

from parallel_mining.kernels.arrays import Array, Int64s
from parallel_mining.kernels.intrinsics import LANES, broadcast, lanes_at_least, load, popcount, store
from parallel_mining.kernels.lanes import first_lanes
from parallel_mining.kernels.toolchain.calling import inline

# Ranking is quadratic, so longer runs take Shell's sort.
MOST_TO_RANK = 256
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
def room_to_sort(n_keys: int) -> int:
    return 2 * (n_keys + LANES)


@inline
def sort_keys(words: Int64s, start: int, n_keys: int) -> None:
    """Sort distinct words that have `room_to_sort`, and leave zeros after them for loops that read eight keys.

    A key's place is the number of lesser ones. Counting those takes more steps than sorting, but no guesses.
    """
    copy = start + n_keys + LANES
    if n_keys <= LANES:
        keys, in_run = load(words, start), first_lanes(n_keys)
        store(words, copy, keys)
        # What lies beyond the run goes first, and is overwritten.
        for position in range(copy + LANES - 1, copy - 1, -1):
            key = words[position]
            words[start + popcount(~lanes_at_least(keys, broadcast(key)) & in_run)] = key
    elif n_keys <= MOST_TO_RANK:
        for offset in range(0, n_keys, LANES):
            store(words, copy + offset, load(words, start + offset))
        store(words, copy + n_keys, broadcast(LARGEST))
        for key in words[copy : copy + n_keys]:
            place = start
            for others in range(copy, copy + n_keys, LANES):
                place += LANES - popcount(lanes_at_least(load(words, others), broadcast(key)))
            words[place] = key
    else:
        sort_run(words, start, start + n_keys)
    store(words, start + n_keys, broadcast(0))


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
