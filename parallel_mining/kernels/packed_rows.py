"""Rows as the search keeps them: one array of cells, with equal rows merged into a weight.

A row is its negated weight and then its items, falling. So the items that can extend an item are the cells
from the row's start for as long as they are larger. `END` closes the last row.
"""

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.hashing import MULTIPLIER, absorb, slot_of
from parallel_mining.kernels.toolchain.calling import inline, kernel

END = -1
START_MASK = (1 << 31) - 1


@inline
def close_row(cells: Int32s, start: int, stop: int, weight: int, row_hash: int, recent: Int64s) -> int:
    """Finish the row whose items were just written after `start`. Returns where the next one starts.

    A row of one item holds no pair and is dropped. `recent` remembers one row a slot and forgets on a
    collision: a missed merge only costs time, and the table can stay in the cache.
    """
    if stop - start < 3:
        return start
    cells[start], cells[stop] = -weight, END
    slot, tag = slot_of(row_hash, len(recent)), row_hash & ~START_MASK | 1 << 31
    if recent[slot] & ~START_MASK == tag:
        twin = recent[slot] & START_MASK
        differences = cells[twin + stop - start] >= 0
        for offset in range(1, stop - start):
            differences |= cells[twin + offset] != cells[start + offset]
        if not differences:
            cells[twin] -= weight
            return start
    recent[slot] = tag | start
    return stop


@kernel
def pack_rows(rows: Rows, n_rare: int, cells: Int32s, n_cells: int, recent: Int64s) -> tuple[int, int, int]:
    """Append rows to the first `n_cells`, with the items after the `n_rare` numbered from 0.

    Returns the new number of cells, and the rows and pairs added.
    """
    offsets, items = rows
    n_rows = n_pairs = 0
    for row in range(len(offsets) - 1):
        most, last = offsets[row + 1] - offsets[row], offsets[row + 1] - 1
        length, row_hash = 0, MULTIPLIER
        while length < most and items[last - length] >= n_rare:
            item = cells[n_cells + 1 + length] = items[last - length] - n_rare
            length, row_hash = length + 1, absorb(row_hash, item)
        start, n_cells = n_cells, close_row(cells, n_cells, n_cells + 1 + length, 1, row_hash, recent)
        n_rows += n_cells != start
        n_pairs += (n_cells != start) * (length * (length - 1) // 2)
    cells[n_cells] = END
    return n_cells, n_rows, n_pairs


@inline
def list_occurrences(cells: Int32s, start: int, stop: int, firsts: Int64s, occurrences: Int32s) -> None:
    """For each item, the starts of its rows: `occurrences[firsts[item]:firsts[item + 1]]`."""
    firsts[:] = 0
    for position in range(start, stop):
        firsts[max(cells[position], 0)] += cells[position] >= 0
    for item in range(1, len(firsts)):
        firsts[item] += firsts[item - 1]
    position = start
    while position < stop:
        row = position
        position += 1
        while cells[position] >= 0:
            item = cells[position]
            firsts[item] -= 1
            occurrences[firsts[item]] = row
            position += 1


@kernel
def index_rows(cells: Int32s, firsts: Int64s, occurrences: Int32s) -> None:
    list_occurrences(cells, 0, len(cells) - 1, firsts, occurrences)
