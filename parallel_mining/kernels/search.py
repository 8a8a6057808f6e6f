"""The depth-first search. It keeps its whole state in arrays, so it can pause, resume and be split."""

from typing import Annotated, NamedTuple

import numpy as np

from parallel_mining.kernels.arrays import Array, Int64s, Layout
from parallel_mining.kernels.bit_frames import (
    N_PLANES,
    intersect,
    room_to_intersect,
    rows_to_bits,
)
from parallel_mining.kernels.frames import (
    ALL,
    CLOSED,
    GENERATORS,
    LONGEST_TAIL,
    SLOT_BITS,
    SLOT_MASK,
    Frame,
    Frames,
    Goal,
    Workspace,
    is_guarded,
    place_extensions,
    tail_length,
)
from parallel_mining.kernels.projecting import SharedRows, project
from parallel_mining.kernels.segments import Segment, own_item, write_node
from parallel_mining.kernels.tails import report_tail
from parallel_mining.kernels.toolchain.calling import inline, kernel

FINISHED, PAUSED, SEGMENT_FULL, ARENA_FULL = range(4)
PLACE = np.dtype([("level", np.int64), ("n_nodes", np.int64), ("arena_needed", np.int64)])
# Effort is counted in words intersected; these put the other work on the same scale.
EFFORT_OF_VISIT = 64
EFFORT_OF_LISTED_ROW = 256
# Room in a segment for what a visit writes besides its path.
SPARE_NODES = 1 + (1 << LONGEST_TAIL)


class Stack(NamedTuple):
    """`frames[level]` extends an itemset of `level` required items."""

    frames: Frames
    place: Annotated[Array, Layout(PLACE)]


@kernel
def open_root(space: Workspace, shared: SharedRows, counts: Int64s, n_guards: int, frames: Frames) -> int:
    """Make the frame of the empty itemset. Returns the size that the arena must have for that."""
    arena, root = space.arena, frames[0]
    root.depth, root.n_extensions, root.width, root.resume = 0, len(counts), 0, 0
    root.n_guards, root.end = n_guards, place_extensions(root, 0, len(counts))
    if root.end + N_PLANES > len(arena):
        return root.end + N_PLANES
    for item in range(len(counts)):
        arena[root.keys + item], arena[root.items + item] = counts[item] << SLOT_BITS | item, item
    if len(shared.part_starts):
        return root.end
    return rows_to_bits(shared.cells, 0, len(shared.cells) - 1, arena, root, root.end)


@inline
def report_all(
    space: Workspace, found: Segment, n_nodes: int, depth: int, count: int, child: Frame, min_count: int
) -> int:
    """Append an extension and its perfect extensions. Returns the new `n_nodes`.

    The child's last extensions have so little below them that it is appended too, and they are never visited.
    """
    arena, n_extensions = space.arena, child.n_extensions
    while True:
        write_node(found, n_nodes, depth, space.path[depth], count)
        n_nodes, depth = n_nodes + 1, depth + 1
        if depth == child.depth:
            break
    if n_extensions > 1 and child.width:
        child.next, child.stop = 0, n_extensions - tail_length(child)
        return report_tail(arena, child, min_count, found, n_nodes)
    last = arena[child.keys + max(n_extensions - 1, 0)] * (n_extensions > 0)
    write_node(found, n_nodes, depth, arena[child.items + (last & SLOT_MASK)], last >> SLOT_BITS)
    child.next, child.stop = 0, n_extensions - 1
    return n_nodes + (n_extensions > 0)


@inline
def report_one(space: Workspace, found: Segment, n_nodes: int, n_written: int, child: Frame) -> int:
    """Append the child's itemset alone, below the first `n_written` items of its path."""
    while n_written < child.depth:
        write_node(found, n_nodes, n_written, own_item(space.path[n_written]), 0)
        n_nodes, n_written = n_nodes + 1, n_written + 1
    found.counts[n_nodes - 1] = child.count
    return n_nodes


@inline
def retire_twins(space: Workspace, root: Frame, count: int, child: Frame) -> None:
    """Later items with just the same rows would each find a fatal guard, so a long basket would take its square."""
    for depth in range(1, child.depth):
        twin = ~space.path[depth]
        if twin >= 0 and space.arena[root.keys + twin] >> SLOT_BITS == count:
            space.arena[root.keys + twin] = twin


@kernel
def search(
    space: Workspace, shared: SharedRows, stack: Stack, found: Segment, goal: Goal, effort: int
) -> int:
    """For all itemsets, or for those that may be generators: the ones that need no perfect extension."""
    target = GENERATORS if goal.target == GENERATORS else ALL
    return walk(space, shared, stack, found, Goal(target, goal.min_count), effort)


@inline
def walk(space: Workspace, shared: SharedRows, stack: Stack, found: Segment, goal: Goal, effort: int) -> int:
    """Visit extensions and append them to `found`, until one of the four outcomes above."""
    arena, path = space.arena, space.path
    place = stack.place[0]
    level, n_nodes, outcome = place.level, place.n_nodes, PAUSED
    n_written = 0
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
        if n_nodes + n_later + SPARE_NODES + depth * is_guarded(goal) > len(found.counts):
            outcome = SEGMENT_FULL
            break

        key = arena[frame.keys + position]
        count, path[depth] = key >> SLOT_BITS, arena[frame.items + (key & SLOT_MASK)]
        child.depth, child.n_extensions, child.keys, child.items = depth + 1, 0, 0, 0
        n_met = n_later if level + 1 < found.longest else 0
        if is_guarded(goal):
            child.count, child.n_guards, n_met = count, 0, (frame.n_extensions - 1) * (count > 0)
        if n_met:
            if frame.width:
                needed = room_to_intersect(frame, n_met)
                if needed <= len(arena):
                    intersect(space, frame, position, child, goal)
                effort -= n_met * frame.width
            else:
                needed = project(space, shared, frame, position, child, goal)
                effort -= count * EFFORT_OF_LISTED_ROW
            if needed > len(arena):
                place.arena_needed, outcome = needed, ARENA_FULL
                break

        if is_guarded(goal):
            if depth == 0:
                retire_twins(space, frame, count, child)
            n_written = min(n_written, depth)
            if child.count and (goal.target == CLOSED or not child.n_extensions):
                n_nodes, n_written = report_one(space, found, n_nodes, n_written, child), child.depth
            child.next = child.n_guards
            child.stop = child.n_extensions if child.count and child.depth < found.longest else 0
        else:
            child.depth = depth + 1 if goal.target == GENERATORS else child.depth
            n_nodes = report_all(space, found, n_nodes, depth, count, child, goal.min_count)
        frame.next = position + 1
        child.resume = level if frame.next < frame.stop else frame.resume
        level = level + 1 if child.next < child.stop else child.resume
        effort -= EFFORT_OF_VISIT
    place.level, place.n_nodes = level, n_nodes
    return outcome
