"""FP-growth: from an item's nodes to its conditional pattern base, to its conditional tree, and down again.

It keeps its state as the depth-first search does, so that it can pause and be split in the same way. A frame's
tree has words for nodes if its `width` is not 0, and is linked otherwise. Its items are numbered in visiting order.
"""

from parallel_mining.kernels.arrays import Int32s, Int64s
from parallel_mining.kernels.frames import SLOT_BITS, SLOT_MASK, Frame, Frames, Workspace, place_extensions
from parallel_mining.kernels.intrinsics import LANES, WORD_BITS, prefetch
from parallel_mining.kernels.linked_trees import (
    COUNT,
    ITEM,
    NODE_CELLS,
    UP,
    insert_path,
    link_nodes,
    plant,
)
from parallel_mining.kernels.projecting import SharedRows, gather_occurrences
from parallel_mining.kernels.search import ARENA_FULL, FINISHED, PAUSED, SEGMENT_FULL, Stack
from parallel_mining.kernels.segments import Segment, write_node
from parallel_mining.kernels.sorting import sort_keys
from parallel_mining.kernels.toolchain.calling import inline, kernel
from parallel_mining.kernels.word_trees import (
    FEW_ITEMS,
    grow_word_tree,
    renumber_words,
    report_all_subsets,
    tally_words,
)

EFFORT_OF_NODE = 32
# Their room in the arena is later that of a word tree's header table, or of a complete tree.
MOST_CLIMBERS = 2 * WORD_BITS


@inline
def climb(space: Workspace, tree: Int32s, nodes: Int32s, free: int, to_words: bool) -> tuple[int, int]:
    """Weigh the items above these nodes. Returns how many were seen, and about the total length of the paths.

    With `to_words` the tallies hold each item's bit instead, and the paths are written from `free` on, followed
    by their weights. Many paths are climbed abreast, so that their cache misses overlap.
    """
    arena, tallies = space.arena, space.tallies
    climbers = free + 2 * len(nodes)
    n_seen = n_steps = 0
    for first in range(0, len(nodes), MOST_CLIMBERS):
        n_climbers = min(MOST_CLIMBERS, len(nodes) - first)
        for number in range(first, first + n_climbers):
            prefetch(tree, nodes[min(number + MOST_CLIMBERS // 2, len(nodes) - 1)])
            parent, weight = nodes[number] - tree[nodes[number] + UP], tree[nodes[number] + COUNT]
            prefetch(tree, parent)
            arena[climbers + number - first] = (number if to_words else weight) << SLOT_BITS | parent
            if to_words:
                arena[free + number], arena[free + len(nodes) + number] = 0, weight
        while n_climbers:
            stop, n_steps, n_climbers = climbers + n_climbers, n_steps + n_climbers, 0
            for position in range(climbers, stop):
                climber = arena[position]
                item, up = tree[(climber & SLOT_MASK) + ITEM], tree[(climber & SLOT_MASK) + UP]
                prefetch(tree, (climber & SLOT_MASK) - up)
                if to_words:
                    arena[free + (climber >> SLOT_BITS)] |= tallies[item]
                else:
                    space.seen[n_seen] = item
                    n_seen += (tallies[item] == 0) & (up > 0)
                    tallies[item] += (climber >> SLOT_BITS) * (up > 0)
                arena[climbers + n_climbers] = climber - up
                n_climbers += up > 0
    return n_seen, n_steps


@inline
def choose_items(
    space: Workspace, frame: Frame, count: int, n_seen: int, child: Frame, min_count: int
) -> None:
    """Turn the tallies into the child's items, each key holding the parent's number for it, and clear them.

    An item that is on every path becomes optional instead, which is also what solves a tree of a single path.
    """
    arena, tallies = space.arena, space.tallies
    depth, n_kept = child.depth, 0
    for item in space.seen[:n_seen]:
        tally, tallies[item] = tallies[item], 0
        arena[child.keys + n_kept], space.path[depth] = tally << SLOT_BITS | item, ~arena[frame.items + item]
        n_kept += (tally >= min_count) & (tally != count)
        depth += tally == count
    # A linked tree keeps its parent's order, which spares sorting every path.
    linked_keys = arena[child.keys : child.keys + n_kept * (n_kept > WORD_BITS)]
    swap_halves(linked_keys)
    sort_keys(arena, child.keys, n_kept)
    swap_halves(linked_keys)
    for item in range(n_kept):
        arena[child.items + item] = arena[frame.items + (arena[child.keys + item] & SLOT_MASK)]
    child.depth, child.n_extensions = depth, n_kept


@inline
def swap_halves(keys: Int64s) -> None:
    for position in range(len(keys)):
        keys[position] = keys[position] << SLOT_BITS | keys[position] >> SLOT_BITS


@inline
def grow_linked_tree(space: Workspace, tree: Int32s, nodes: Int32s, n_steps: int, child: Frame) -> int:
    """Insert the paths above the nodes into a new tree. The tallies hold 1 more than each item's new number.

    The header table is at `child.rows`, the tree follows it, and the links start at cell `child.shifts`.
    """
    n_slots, start = 2, 2 * (child.end + child.n_extensions + 1)
    while n_slots < 2 * len(nodes):
        n_slots *= 2
    room = start + NODE_CELLS * (n_steps + 1)
    needed = (room + max(n_slots, n_steps)) // 2 + 1
    if needed > len(space.arena):
        return needed
    grown, branches, path = space.cells[start:], space.cells[room : room + n_slots], space.seen
    n_cells = plant(grown, branches)
    for first in nodes:
        node, length = first - tree[first + UP], 0
        while tree[node + UP]:
            item = path[length] = space.tallies[tree[node + ITEM]] - 1
            node, length = node - tree[node + UP], length + (item >= 0)
        n_cells = insert_path(grown, n_cells, branches, path[:length], tree[first + COUNT])
    child.rows, child.width, child.shifts = child.end, 0, start + n_cells
    child.end = (child.shifts + n_cells // NODE_CELLS) // 2 + 1
    link_nodes(grown[:n_cells], space.arena[child.rows : start // 2], space.cells[child.shifts :])
    return needed


@inline
def linked_nodes(space: Workspace, shared: SharedRows, frame: Frame, own: int) -> tuple[Int32s, Int32s, int]:
    """A frame's tree, the nodes of an item in it, and the first free word of the arena."""
    arena, cells = space.arena, space.cells
    if frame.depth == 0:
        stop = gather_occurrences(shared, own, cells, 2 * frame.end)
        return shared.cells, cells[2 * frame.end : stop], stop // 2 + 1
    nodes = cells[frame.shifts + arena[frame.rows + own] : frame.shifts + arena[frame.rows + own + 1]]
    return cells[2 * (frame.rows + frame.n_extensions + 1) :], nodes, frame.end


@inline
def room_for_base(child: Frame, free: int, most_items: int, n_paths: int) -> int:
    """Place the child's items. Returns the arena size that leaves room for its paths and a header table too."""
    child.end = place_extensions(child, free, most_items + 1)
    return child.end + 2 * n_paths + LANES + MOST_CLIMBERS


@inline
def condition_linked(
    space: Workspace, shared: SharedRows, frame: Frame, own: int, child: Frame, min_count: int, is_last: bool
) -> tuple[int, int]:
    """Make the conditional tree of an item, or only its items if it `is_last`.

    Returns the size that the arena must have, and the number of paths. If it is smaller, the child is unfinished.
    """
    arena = space.arena
    tree, nodes, free = linked_nodes(space, shared, frame, own)
    needed = room_for_base(child, free, frame.n_extensions - own, len(nodes))
    if needed > len(arena):
        return needed, 0
    n_seen, n_steps = climb(space, tree, nodes, child.end, False)
    room_for_base(child, free, n_seen, len(nodes))
    choose_items(space, frame, arena[frame.keys + own] >> SLOT_BITS, n_seen, child, min_count)
    if child.n_extensions < 2 or is_last:
        return needed, len(nodes)
    as_words = child.n_extensions <= WORD_BITS
    for item in range(child.n_extensions):
        space.tallies[arena[child.keys + item] & SLOT_MASK] = 1 << item if as_words else item + 1
    if as_words:
        paths, weights = child.end, child.end + len(nodes)
        climb(space, tree, nodes, paths, True)
        needed = grow_word_tree(arena, paths, weights, len(nodes), child, weights + len(nodes))
    else:
        needed = grow_linked_tree(space, tree, nodes, n_steps, child)
    for item in range(child.n_extensions):
        space.tallies[arena[child.keys + item] & SLOT_MASK] = 0
    return needed, len(nodes)


@inline
def condition_words(
    space: Workspace, frame: Frame, own: int, child: Frame, min_count: int, is_last: bool
) -> tuple[int, int]:
    """The same, from a tree of words."""
    arena = space.arena
    start = arena[frame.rows + 2 * own]
    n_paths = arena[frame.rows + 2 * own + 1] - start
    needed = room_for_base(child, frame.end, frame.n_extensions - own, n_paths)
    if needed > len(arena):
        return needed, 0
    choose_items(
        space, frame, arena[frame.keys + own] >> SLOT_BITS, tally_words(space, frame, own), child, min_count
    )
    if child.n_extensions > 1 and not is_last:
        paths = child.end
        renumber_words(arena, start, n_paths, child, paths)
        needed = grow_word_tree(arena, paths, start + frame.width, n_paths, child, paths + n_paths)
    return needed, n_paths


@kernel
def open_tree(space: Workspace, counts: Int64s, frames: Frames) -> int:
    """Make the frame of the shared tree. Returns the size that the arena must have for that."""
    root = frames[0]
    root.depth, root.n_extensions, root.width = 0, len(counts), 0
    root.end = place_extensions(root, 0, len(counts))
    for item in range(len(counts) if root.end <= len(space.arena) else 0):
        space.arena[root.keys + item], space.arena[root.items + item] = counts[item] << SLOT_BITS, item
    return root.end


@kernel
def grow(
    space: Workspace, shared: SharedRows, stack: Stack, found: Segment, min_count: int, effort: int
) -> int:
    """Visit each tree's items from the leaves up, and append them to `found`. Ends as `search` does."""
    arena, path = space.arena, space.path
    place = stack.place[0]
    level, n_nodes, outcome = place.level, place.n_nodes, PAUSED
    while effort > 0:
        frame, child = stack.frames[level], stack.frames[level + 1]
        own, n_above = frame.next, frame.n_extensions - frame.next - 1
        if own >= frame.stop or frame.depth + 1 + n_above < found.shortest:
            if level == 0:
                outcome = FINISHED
                break
            level -= 1
            continue
        if n_nodes + n_above + (1 << min(n_above, FEW_ITEMS)) > len(found.counts):
            outcome = SEGMENT_FULL
            break
        path[frame.depth], child.depth, child.n_extensions = arena[frame.items + own], frame.depth + 1, 0
        needed, n_paths, is_last = 0, 0, level + 2 >= found.longest
        if n_above and level + 1 < found.longest:
            if frame.width:
                needed, n_paths = condition_words(space, frame, own, child, min_count, is_last)
            else:
                needed, n_paths = condition_linked(space, shared, frame, own, child, min_count, is_last)
        if needed > len(arena):
            place.arena_needed, outcome = needed, ARENA_FULL
            break
        for depth in range(frame.depth, child.depth):
            write_node(found, n_nodes, depth, path[depth], arena[frame.keys + own] >> SLOT_BITS)
            n_nodes += 1
        if 1 < child.n_extensions <= FEW_ITEMS and not is_last:
            n_nodes, child.n_extensions = report_all_subsets(arena, child, min_count, found, n_nodes), 0
        frame.next, child.next, child.stop = own + 1, 0, child.n_extensions
        level, effort = level + (child.n_extensions > 0), effort - EFFORT_OF_NODE * (1 + n_paths)
    place.level, place.n_nodes = level, n_nodes
    return outcome
