"""The itemsets of a segment, written out in batches of bounded size."""

from collections.abc import Iterator

import numpy as np

from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.listing import PLACE, Batch, Cursor, list_itemsets
from parallel_mining.kernels.segments import Segment
from parallel_mining.patterns.totals import height_of

BATCH_ITEMSETS = 1 << 17
BATCH_ENTRIES = 1 << 20


def batches_of(segment: Segment, new_ids: Array, most_itemsets: int = BATCH_ITEMSETS) -> Iterator[Batch]:
    """Item `i` is listed as `new_ids[i]`, and the ids of each itemset rise."""
    height = height_of(segment)
    longest = min(height, segment.longest)
    n_optional_above, optional, chosen = np.zeros((3, height + 1), np.int32)
    sorted_prefixes = np.empty(longest * (longest + 1) // 2, np.int32)
    cursor = Cursor(np.zeros(1, PLACE), n_optional_above, optional, chosen, sorted_prefixes)
    while True:
        offsets, counts = np.empty(most_itemsets + 1, np.int64), np.empty(most_itemsets, np.int64)
        items = np.empty(max(BATCH_ENTRIES, longest), np.int32)
        n_listed = list_itemsets(segment, new_ids, cursor, Batch(Rows(offsets, items), counts))
        if not n_listed:
            return
        yield Batch(Rows(offsets[: n_listed + 1], items[: offsets[n_listed]]), counts[:n_listed])
