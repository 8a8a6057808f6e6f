"""Picking out the rows that hold given items."""

from parallel_mining.kernels.arrays import Int32s, Rows
from parallel_mining.kernels.pruning import DROPPED
from parallel_mining.kernels.sorting import first_at_least, sort_run
from parallel_mining.kernels.toolchain.calling import kernel


@kernel
def keep_holders(rows: Rows, required: Int32s, new_ids: Int32s, kept: Rows) -> int:
    """Copy the rows that hold all required items, under new ids in any order. Returns how many."""
    offsets, items = rows
    n_rows = n_entries = kept.offsets[0] = 0
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        n_held = 0
        for item in required:
            position = first_at_least(items, start, stop, item)
            n_held += position < stop and items[position] == item
        if n_held == len(required):
            for position in range(start, stop):
                new_id = kept.items[n_entries] = new_ids[items[position]]
                n_entries += new_id != DROPPED
            sort_run(kept.items, kept.offsets[n_rows], n_entries)
            n_rows += 1
            kept.offsets[n_rows] = n_entries
    return n_rows
