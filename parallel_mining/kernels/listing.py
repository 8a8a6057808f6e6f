"""Expanding a segment into its itemsets, a batch at a time."""

from typing import Annotated, NamedTuple

import numpy as np

from parallel_mining.kernels.arrays import Array, Int32s, Int64s, Layout, Rows
from parallel_mining.kernels.segments import Segment, own_item
from parallel_mining.kernels.toolchain.calling import inline, kernel

PLACE = np.dtype([("node", np.int64), ("n_chosen", np.int64), ("is_entered", np.int64)])


class Batch(NamedTuple):
    """Itemsets written out, with their counts."""

    rows: Rows
    counts: Int64s


class Cursor(NamedTuple):
    """How far the listing of a segment has come.

    `chosen` holds rising positions in `optional`, the optional ancestors. `sorted_prefixes` is a triangle:
    its row k holds the first k items taken (required, own, then chosen), in order.
    """

    place: Annotated[Array, Layout(PLACE)]
    n_optional_above: Int32s
    optional: Int32s
    chosen: Int32s
    sorted_prefixes: Int32s


@inline
def triangle_row(length: int) -> int:
    return length * (length - 1) // 2


@inline
def extend_prefix(sorted_prefixes: Int32s, length: int, item: int) -> None:
    """Fill row `length` with the row above and one more item. Min and max insert it without a branch."""
    above, row = triangle_row(length - 1), triangle_row(length)
    carried = item
    for position in range(length - 1):
        present = sorted_prefixes[above + position]
        sorted_prefixes[row + position] = min(present, carried)
        carried = max(present, carried)
    sorted_prefixes[row + length - 1] = carried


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
def list_itemsets(segment: Segment, new_ids: Int32s, cursor: Cursor, batch: Batch) -> int:
    """Fill the batch with the next itemsets, renumbered and sorted. Returns how many: 0 at the end."""
    depths, stored_items = segment.tree
    offsets, items = batch.rows
    _, n_optional_above, optional, chosen, sorted_prefixes = cursor
    place = cursor.place[0]
    node, n_chosen, is_entered = place.node, place.n_chosen, place.is_entered
    n_listed = n_entries = offsets[0] = 0
    while node < len(depths):
        depth, count = depths[node], segment.counts[node]
        n_optional = n_optional_above[depth]
        n_required = depth + 1 - n_optional
        if not is_entered:
            is_entered, optional[n_optional] = 1, new_ids[own_item(stored_items[node])]
            n_optional_above[depth + 1] = n_optional + (stored_items[node] < 0)
            if n_required <= segment.longest:
                extend_prefix(sorted_prefixes, n_required, optional[n_optional])

        length = n_required + n_chosen
        if count and length >= segment.shortest:
            if n_listed == len(batch.counts) or n_entries + length > len(items):
                break
            row = triangle_row(length)
            for position in range(length):
                items[n_entries + position] = sorted_prefixes[row + position]
            n_entries += length
            batch.counts[n_listed] = count
            n_listed += 1
            offsets[n_listed] = n_entries

        if count and n_optional:
            fewest, most = segment.shortest - n_required, segment.longest - n_required
            n_chosen = choose_next(chosen, n_chosen, n_optional, fewest, most)
        if n_chosen:
            extend_prefix(sorted_prefixes, n_required + n_chosen, optional[chosen[n_chosen - 1]])
        else:
            node, is_entered = node + 1, 0
    place.node, place.n_chosen, place.is_entered = node, n_chosen, is_entered
    return n_listed
