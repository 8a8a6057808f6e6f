"""A frame's last few extensions, its tail. Counting all their subsets is quicker than visiting them.

Bit j of a subset stands for the j-th extension from the end, and its lowest bit for its own item, so the subsets
in numerical order are a prefix tree in preorder. The lowest three bits number a vector's lanes, and the others
are a stem that eight subsets share.
"""

from typing import Any

from parallel_mining.kernels.arrays import Int64s
from parallel_mining.kernels.bit_frames import item_at, vector_at
from parallel_mining.kernels.frames import SLOT_BITS, Frame, tail_length
from parallel_mining.kernels.intrinsics import (
    Vector,
    broadcast,
    lanes_at_least,
    load,
    maximum,
    popcount,
    store_lanes,
    trailing_zeros,
    vector_of,
)
from parallel_mining.kernels.lanes import first_lanes, in_first_lane
from parallel_mining.kernels.segments import Segment
from parallel_mining.kernels.strides import add_counts, load_stride, no_sums, stride_words, totals
from parallel_mining.kernels.toolchain.calling import inline

LANE_BITS = 3


@inline
def subsets_of(stem: Any, first: Any, second: Any, third: Any) -> tuple[Any, ...]:
    """The rows that hold a stem and each subset of three more items, as words or as vectors."""
    two, four = stem & second, stem & third
    return stem, stem & first, two, two & first, four, four & first, four & second, four & second & first


@inline
def meet_subsets(arena: Int64s, frame: Frame, stem: tuple[int, ...], lanes: tuple[int, int, int]) -> Vector:
    """The counts of the frame's itemset with all the vectors of `stem`, and each subset of those of `lanes`."""
    width, mask, shifts = frame.width, frame.mask, frame.shifts
    if width == 1:
        bits = arena[mask] & arena[stem[0]] & arena[stem[1]] & arena[stem[2]]
        words = vector_of(subsets_of(bits, arena[lanes[0]], arena[lanes[1]], arena[lanes[2]]))
        return broadcast(frame.common) + (popcount(words) << broadcast(arena[shifts]))
    sums, word = no_sums(), 0
    while True:
        subsets = subsets_of(
            load_stride(arena, mask + word)
            & load_stride(arena, stem[0] + word)
            & load_stride(arena, stem[1] + word)
            & load_stride(arena, stem[2] + word),
            load_stride(arena, lanes[0] + word),
            load_stride(arena, lanes[1] + word),
            load_stride(arena, lanes[2] + word),
        )
        sums = add_counts(sums, subsets, load(arena, shifts + word))
        word += stride_words()
        if word >= frame.n_words:
            return broadcast(frame.common) + totals(sums)


@inline
def report_tail(arena: Int64s, frame: Frame, min_count: int, found: Segment, n_nodes: int) -> int:
    """Append the frequent subsets of the tail, which has two extensions or more. Returns the new `n_nodes`."""
    length, last = tail_length(frame), frame.keys + frame.n_extensions - 1
    keys = last, last - 1, max(last - 2, frame.keys)
    lanes = (
        vector_at(arena, frame, keys[0]),
        vector_at(arena, frame, keys[1]),
        vector_at(arena, frame, keys[2]),
    )
    one, two, four = (
        item_at(arena, frame, keys[0]),
        item_at(arena, frame, keys[1]),
        item_at(arena, frame, keys[2]),
    )
    items = vector_of((0, one, two, one, four, one, two, one))
    depths = broadcast(frame.depth - 1) + vector_of((0, 1, 1, 2, 1, 2, 2, 3))
    # The vectors may lack the rows that hold one extension alone, so the keys give those counts.
    alone = vector_of((0, arena[keys[0]], arena[keys[1]], 0, arena[keys[2]], 0, 0, 0)) >> broadcast(SLOT_BITS)
    counts = maximum(meet_subsets(arena, frame, (frame.mask, frame.mask, frame.mask), lanes), alone)
    wanted = lanes_at_least(counts, broadcast(min_count)) & first_lanes(1 << length) & ~1
    n_nodes = write_nodes(found, n_nodes, depths, items, counts, wanted)
    for stem in range(1, 1 << length >> LANE_BITS):
        first = last - LANE_BITS
        own = first - trailing_zeros(stem)
        vectors = (
            vector_at(arena, frame, own),
            vector_at(arena, frame, first - 1 if stem & 2 else own),
            vector_at(arena, frame, first - 2 if stem & 4 else own),
        )
        counts = meet_subsets(arena, frame, vectors, lanes)
        counts = maximum(counts, in_first_lane((arena[own] >> SLOT_BITS) * (popcount(stem) == 1)))
        n_nodes = write_nodes(
            found,
            n_nodes,
            depths + broadcast(popcount(stem)),
            items | in_first_lane(item_at(arena, frame, own)),
            counts,
            lanes_at_least(counts, broadcast(min_count)),
        )
    return n_nodes


@inline
def write_nodes(found: Segment, node: int, depths: Vector, items: Vector, counts: Vector, lanes: int) -> int:
    """Write the nodes of these lanes. Returns the next node."""
    store_lanes(found.tree.depths, node, depths, lanes)
    store_lanes(found.tree.items, node, items, lanes)
    store_lanes(found.counts, node, counts, lanes)
    return node + popcount(lanes)
