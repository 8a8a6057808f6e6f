"""The depth-first search. It keeps its whole state in arrays, so it can pause, resume and be split."""

from typing import Annotated, NamedTuple

import numpy as np

from parallel_mining.kernels.arrays import Array, Int64s, Layout
from parallel_mining.kernels.bit_frames import N_PLANES, intersect, room_to_intersect, rows_to_bits
from parallel_mining.kernels.frames import SLOT_BITS, SLOT_MASK, Frames, Workspace, place_extensions
from parallel_mining.kernels.projecting import SharedRows, project
from parallel_mining.kernels.segments import Segment
from parallel_mining.kernels.toolchain.calling import kernel

FINISHED, PAUSED, SEGMENT_FULL, ARENA_FULL = range(4)
PLACE = np.dtype([("level", np.int64), ("n_nodes", np.int64), ("arena_needed", np.int64)])
# Effort is counted in words intersected; these put the other work on the same scale.
EFFORT_OF_VISIT = 64
EFFORT_OF_LISTED_ROW = 256


class Stack(NamedTuple):
    """`frames[level]` extends an itemset of `level` required items."""

    frames: Frames
    place: Annotated[Array, Layout(PLACE)]


@kernel
def open_root(space: Workspace, shared: SharedRows, counts: Int64s, frames: Frames) -> int:
    """Make the frame of the empty itemset. Returns the size that the arena must have for that."""
    arena, root = space.arena, frames[0]
    root.depth, root.n_extensions, root.width, root.resume = 0, len(counts), 0, 0
    root.end = place_extensions(root, 0, len(counts))
    if root.end + N_PLANES > len(arena):
        return root.end + N_PLANES
    for item in range(len(counts)):
        arena[root.keys + item], arena[root.items + item] = counts[item] << SLOT_BITS | item, item
    if len(shared.part_starts):
        return root.end
    return rows_to_bits(shared.cells, 0, len(shared.cells) - 1, arena, root, root.end)


@kernel
def search(
    space: Workspace, shared: SharedRows, stack: Stack, found: Segment, min_count: int, effort: int
) -> int:
    """Visit extensions and append them to `found`, until one of the four outcomes above."""
    arena, path = space.arena, space.path
    (depths, items), counts = found.tree, found.counts
    place = stack.place[0]
    level, n_nodes, outcome = place.level, place.n_nodes, PAUSED
    while effort > 0:
        frame, child = stack.frames[level], stack.frames[level + 1]
        position, depth = frame.next, frame.depth
        n_later = frame.n_extensions - position - 1
        if position >= frame.stop or depth + 1 + n_later < found.shortest:
            if level == 0:
                outcome = FINISHED
                break
            level = frame.resume
            continue
        if n_nodes + n_later + 2 > len(counts):
            outcome = SEGMENT_FULL
            break

        key = arena[frame.keys + position]
        count, path[depth] = key >> SLOT_BITS, arena[frame.items + (key & SLOT_MASK)]
        child.depth, child.n_extensions, child.keys, child.items = depth + 1, 0, 0, 0
        if n_later and level + 1 < found.longest:
            if frame.width:
                needed = room_to_intersect(frame, n_later)
                if needed <= len(arena):
                    intersect(space, frame, position, child, min_count)
                effort -= n_later * frame.width
            else:
                needed = project(space, shared, frame, position, child, min_count)
                effort -= count * EFFORT_OF_LISTED_ROW
            if needed > len(arena):
                place.arena_needed, outcome = needed, ARENA_FULL
                break

        while True:
            depths[n_nodes], items[n_nodes], counts[n_nodes] = depth, path[depth], count
            n_nodes, depth = n_nodes + 1, depth + 1
            if depth == child.depth:
                break
        # The child's last extension has nothing after it to meet, so it is reported now and never visited.
        last = arena[child.keys + max(child.n_extensions - 1, 0)] * (child.n_extensions > 0)
        depths[n_nodes], counts[n_nodes] = depth, last >> SLOT_BITS
        items[n_nodes] = arena[child.items + (last & SLOT_MASK)]
        n_nodes += child.n_extensions > 0
        frame.next, child.next, child.stop = position + 1, 0, child.n_extensions - 1
        child.resume = level if frame.next < frame.stop else frame.resume
        level = level + 1 if child.n_extensions > 1 else child.resume
        effort -= EFFORT_OF_VISIT
    place.level, place.n_nodes = level, n_nodes
    return outcome
