"""Arranging given itemsets for the Oracle, and following ARMOR's candidates from round to round."""

from parallel_mining.kernels.arrays import Int32s, Int32Table, Int64s, Rows
from parallel_mining.kernels.candidates import slot_without
from parallel_mining.kernels.hashing import EMPTY_SLOT
from parallel_mining.kernels.ordering import merge_sort
from parallel_mining.kernels.sorting import sort_run
from parallel_mining.kernels.toolchain.calling import inline, kernel

ABSENT = -1


@inline
def row_precedes(rows: Rows, first: int, second: int) -> bool:
    offsets, items = rows
    left, right = offsets[first], offsets[second]
    left_length, right_length = offsets[first + 1] - left, offsets[second + 1] - right
    for position in range(min(left_length, right_length)):
        if items[left + position] != items[right + position]:
            return items[left + position] < items[right + position]
    return left_length < right_length


@kernel
def sort_within_rows(rows: Rows) -> None:
    for row in range(len(rows.offsets) - 1):
        sort_run(rows.items, rows.offsets[row], rows.offsets[row + 1])


@kernel
def sort_distinct(rows: Rows, order: Int64s, places: Int64s, distinct: Rows) -> int:
    """Copy the rows listed in `order` lexicographically, each once, noting where. Returns how many there are."""
    merge_sort(rows, row_precedes, order, places)
    n_rows = n_entries = distinct.offsets[0] = 0
    for position in range(len(order)):
        row = order[position]
        if position == 0 or row_precedes(rows, order[position - 1], row):
            for item in rows.items[rows.offsets[row] : rows.offsets[row + 1]]:
                distinct.items[n_entries] = item
                n_entries += 1
            n_rows += 1
            distinct.offsets[n_rows] = n_entries
        places[row] = n_rows - 1
    return n_rows


@kernel
def find_in_sorted(level: Int32Table, itemsets: Int32Table, places: Int64s) -> int:
    """Each itemset's row in the level, or `ABSENT`. Both are in lexicographic order. Returns the rows passed."""
    row, length = 0, level.shape[1]
    for wanted in range(len(itemsets)):
        places[wanted] = ABSENT
        while row < len(level):
            position = 0
            while position < length and level[row, position] == itemsets[wanted, position]:
                position += 1
            if position < length and level[row, position] > itemsets[wanted, position]:
                break
            row += 1
            if position == length:
                places[wanted] = row - 1
                break
    return row


@kernel
def least_of_subsets(
    level: Int32Table, slots: Int32s, values: Int64s, itemsets: Int32Table, least: Int64s
) -> None:
    """The least value among each itemset's subsets of one item less: `ABSENT` if one is not in the level."""
    for row in range(len(itemsets)):
        for omitted in range(itemsets.shape[1]):
            subset = slots[slot_without(level, slots, itemsets[row], omitted)]
            value = ABSENT if subset == EMPTY_SLOT else values[subset]
            least[row] = min(least[row], value) if omitted else value
            if value == ABSENT:
                break
