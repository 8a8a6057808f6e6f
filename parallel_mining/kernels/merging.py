"""Merging batches of itemsets that are in the fixed order."""

from parallel_mining.kernels.listing import Batch
from parallel_mining.kernels.ordering import copy_itemset, ranks_before
from parallel_mining.kernels.toolchain.calling import kernel


@kernel
def merge_itemsets(left: Batch, right: Batch, merged: Batch) -> tuple[int, int]:
    """Merge until either side is used up. Returns how many itemsets were taken from each."""
    n_left = n_right = 0
    while n_left < len(left.counts) and n_right < len(right.counts):
        if ranks_before(right, n_right, left, n_left):
            copy_itemset(right, n_right, merged, n_left + n_right)
            n_right += 1
        else:
            copy_itemset(left, n_left, merged, n_left + n_right)
            n_left += 1
    return n_left, n_right
