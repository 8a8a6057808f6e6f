"""Finding given itemsets in a segment, whatever order its miner took the items in."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Bytes, Int32s, Int64s, Rows
from parallel_mining.kernels.intrinsics import WORD_BITS
from parallel_mining.kernels.segments import Segment, own_item
from parallel_mining.kernels.sorting import first_at_least, sort_run
from parallel_mining.kernels.toolchain.calling import inline, kernel

NODE_BITS = 32
NODE_MASK = (1 << NODE_BITS) - 1


class TreeIndex(NamedTuple):
    """Node n's children are `children[first_child[n + 1]:first_child[n + 2]]`; the top level is node -1's.

    Each child is its stored item above its node number, sorted, so the optional ones come first. A signature
    has a bit for each item above, at or below its node, and turns a search away from the wrong branches.
    """

    first_child: Int32s
    children: Int64s
    signatures: Int64s


@inline
def signature_bit(item: int) -> int:
    return 1 << (item & (WORD_BITS - 1))


@kernel
def index_tree(segment: Segment, path: Int32s, parents: Int32s, index: TreeIndex) -> None:
    depths, items = segment.tree
    first_child, children, signatures = index
    path[0] = -1
    for node in range(len(depths)):
        parent = parents[node] = path[depths[node]]
        path[depths[node] + 1] = node
        first_child[parent + 1] += 1
        signatures[node] = signature_bit(own_item(items[node])) | (signatures[parent] if parent >= 0 else 0)
    for node in range(len(depths) + 1):
        first_child[node + 1] += first_child[node]
    for node in range(len(depths) - 1, -1, -1):
        parent = parents[node]
        first_child[parent + 1] -= 1
        children[first_child[parent + 1]] = items[node] << NODE_BITS | node
        if parent >= 0:
            signatures[parent] |= signatures[node]
    for node in range(len(depths) + 1):
        sort_run(children, first_child[node], first_child[node + 1])


@inline
def find(segment: Segment, index: TreeIndex, wanted: Int32s, is_wanted: Bytes, stack: Int64s) -> int:
    """The count of one itemset, or 0. Each stacked node carries how many wanted items its path holds."""
    first_child, children, signatures = index
    signature = 0
    for item in wanted:
        signature |= signature_bit(item)
    stack[0], n_stacked = 0, 1
    while n_stacked:
        n_stacked -= 1
        n_matched, family = stack[n_stacked] >> NODE_BITS, stack[n_stacked] & NODE_MASK
        position, stop = first_child[family], first_child[family + 1]
        next_wanted = 0
        while position < stop:
            stored, node = children[position] >> NODE_BITS, children[position] & NODE_MASK
            is_match = is_wanted[own_item(stored)]
            if stored >= 0 and not is_match:
                next_wanted = first_at_least(wanted, next_wanted, len(wanted), stored)
                if next_wanted == len(wanted):
                    break
                position = first_at_least(children, position, stop, wanted[next_wanted] << NODE_BITS)
                continue
            position += 1
            if n_matched + is_match == len(wanted):
                if segment.counts[node]:
                    return segment.counts[node]
            elif signatures[node] & signature == signature:
                stack[n_stacked] = (n_matched + is_match) << NODE_BITS | (node + 1)
                n_stacked += 1
    return 0


@kernel
def look_up(
    segment: Segment, index: TreeIndex, itemsets: Rows, is_wanted: Bytes, stack: Int64s, counts: Int64s
) -> None:
    """Fill in those counts that are still 0 and that this segment has. Each itemset's ids must rise."""
    for row in range(len(counts)):
        wanted = itemsets.items[itemsets.offsets[row] : itemsets.offsets[row + 1]]
        if counts[row] == 0 and segment.shortest <= len(wanted) <= segment.longest:
            for item in wanted:
                is_wanted[item] = 1
            counts[row] = find(segment, index, wanted, is_wanted, stack)
            for item in wanted:
                is_wanted[item] = 0
