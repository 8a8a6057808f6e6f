"""Expanding a segment into its itemsets, a batch at a time."""

from typing import Annotated, NamedTuple

import numpy as np

from parallel_mining.kernels.arrays import Array, Int32s, Int32Table, Int64s, Layout, Rows
from parallel_mining.kernels.intrinsics import VECTOR_CELLS, inserted, load, store
from parallel_mining.kernels.runs import copy_items
from parallel_mining.kernels.segments import Segment, own_item
from parallel_mining.kernels.sorting import sort_run
from parallel_mining.kernels.toolchain.calling import inline, kernel

PLACE = np.dtype([(name, np.int64) for name in ("node", "n_chosen", "is_entered", "n_of_node")])
NO_LIMIT = 2**63 - 1
# Longer itemsets are sorted one by one, since the table of prefixes grows with the square of its rows.
LONGEST_SORTED_PREFIX = 256
PAST_LAST_ITEM = 2**31 - 1


class Batch(NamedTuple):
    """Itemsets written out, with their counts."""

    rows: Rows
    counts: Int64s


class Style(NamedTuple):
    """Item `i` is listed as `new_ids[i]`, and the new id `n` uses up `widths[n]` of a batch's room.

    `most_per_node` limits a listing of one length to each node's first itemsets, by their new ids.
    """

    new_ids: Int32s
    widths: Int64s
    most_per_node: int

    @classmethod
    def plain(cls, new_ids: Array, most_per_node: int = NO_LIMIT) -> Style:
        """Items use up no room."""
        return cls(new_ids, np.zeros(new_ids.max(initial=0) + 1, np.int64), most_per_node)


class Cursor(NamedTuple):
    """How far the listing of a segment has come.

    `chosen` holds rising positions in `choices`, the node's copy of `optional`, the optional ancestors.
    Row k of `sorted_prefixes` holds the first k items `taken` (required, own, then chosen) in order, and then
    `PAST_LAST_ITEM`. `prefix_widths[k]` is that row's width.
    """

    place: Annotated[Array, Layout(PLACE)]
    n_optional_above: Int32s
    optional: Int32s
    choices: Int32s
    chosen: Int32s
    taken: Int32s
    sorted_prefixes: Int32Table
    prefix_widths: Int64s


@inline
def extend_prefix(cursor: Cursor, length: int, item: int, widths: Int64s) -> None:
    """Fill row `length` with the row above and one more item."""
    cursor.prefix_widths[length] = cursor.prefix_widths[length - 1] + widths[item]
    cursor.taken[length - 1] = item
    if length > LONGEST_SORTED_PREFIX:
        return
    above, row = cursor.sorted_prefixes[length - 1], cursor.sorted_prefixes[length]
    for first in range(0, length, VECTOR_CELLS):
        store(row, first, inserted(load(above, first), item))
        item = max(item, above[first + VECTOR_CELLS - 1])


@inline
def choose_next(chosen: Int32s, n_chosen: int, n_optional: int, fewest: int, most: int) -> int:
    """Step to the next choice that can still reach `fewest` items. Returns its size, or 0 after the last."""
    if n_chosen < most:
        chosen[n_chosen] = chosen[n_chosen - 1] if n_chosen else -1
        n_chosen += 1
    while n_chosen:
        chosen[n_chosen - 1] += 1
        if chosen[n_chosen - 1] + max(fewest - n_chosen, 0) < n_optional:
            break
        n_chosen -= 1
    return n_chosen


@kernel
def list_itemsets(
    segment: Segment, style: Style, cursor: Cursor, batch: Batch, n_listed: int, room: int
) -> tuple[int, int]:
    """Add itemsets to the `n_listed` in the batch until it or the room is used up, or the segment ends.

    Returns the new `n_listed` and `room`. A batch's first itemset is listed however wide it is.
    """
    depths, stored_items = segment.tree
    offsets, items = batch.rows
    new_ids, widths, most_per_node = style
    _, n_optional_above, optional, choices, chosen, taken, sorted_prefixes, prefix_widths = cursor
    place = cursor.place[0]
    node, n_chosen, is_entered, n_of_node = place.node, place.n_chosen, place.is_entered, place.n_of_node
    n_entries = offsets[n_listed]
    while node < len(depths):
        depth, count = depths[node], segment.counts[node]
        n_optional = n_optional_above[depth]
        n_required = depth + 1 - n_optional
        if not is_entered:
            is_entered, n_of_node, optional[n_optional] = 1, 0, new_ids[own_item(stored_items[node])]
            n_optional_above[depth + 1] = n_optional + (stored_items[node] < 0)
            if n_required <= segment.longest:
                extend_prefix(cursor, n_required, optional[n_optional], widths)
            copy_items(optional, 0, n_optional * (count > 0), choices, 0)
            if count and most_per_node != NO_LIMIT:
                sort_run(choices, 0, n_optional)

        length = n_required + n_chosen
        if count and segment.shortest <= length <= segment.longest:
            is_full = n_listed == len(batch.counts) or n_entries + length > len(items)
            if is_full or (n_listed and prefix_widths[length] > room):
                break
            if length <= LONGEST_SORTED_PREFIX:
                copy_items(sorted_prefixes[length], 0, length, items, n_entries)
            else:
                copy_items(taken, 0, length, items, n_entries)
                sort_run(items, n_entries, n_entries + length)
            n_entries += length
            room -= prefix_widths[length]
            batch.counts[n_listed] = count
            n_listed += 1
            n_of_node += 1
            offsets[n_listed] = n_entries

        if n_of_node == most_per_node:
            n_chosen = 0
        elif count and n_optional:
            fewest, most = segment.shortest - n_required, segment.longest - n_required
            n_chosen = choose_next(chosen, n_chosen, n_optional, fewest, most)
        if n_chosen:
            extend_prefix(cursor, n_required + n_chosen, choices[chosen[n_chosen - 1]], widths)
        else:
            node, is_entered = node + 1, 0
    place.node, place.n_chosen, place.is_entered, place.n_of_node = node, n_chosen, is_entered, n_of_node
    return n_listed, room
