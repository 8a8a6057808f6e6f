"""Frames whose rows are lists of items: the cheaper form while most pairs of extensions never meet."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Int64Table
from parallel_mining.kernels.bit_frames import N_PLANES, rows_to_bits
from parallel_mining.kernels.frames import (
    SLOT_BITS,
    Frame,
    Goal,
    Workspace,
    after_guards,
    is_guarded,
    needs_order,
    place_extensions,
)
from parallel_mining.kernels.hashing import MULTIPLIER, absorb
from parallel_mining.kernels.intrinsics import VECTOR_BITS, WORD_BITS, popcount, prefetch, shift_right
from parallel_mining.kernels.packed_rows import END, close_row, list_occurrences
from parallel_mining.kernels.sorting import sort_keys
from parallel_mining.kernels.toolchain.calling import inline

PREFETCH_DISTANCE = 8
MOST_RECENT_ROWS = 1 << 15
NOT_EXTENSION = -1

# Rough nanoseconds; only their ratios matter.
COST_OF_LISTED_PAIR = 1.6
COST_OF_LISTED_ENTRY = 10.0
COST_OF_WORD_PAIR = 0.4
COST_OF_VECTOR_PAIR = 0.5
COST_OF_VECTOR = 0.5
CACHED_BITS = 1 << 24
UNCACHED_SLOWDOWN = 6
# Guards stay in the frames below, where every visit meets them again.
GUARDED_SLOWDOWN = 2


class SharedRows(NamedTuple):
    """The whole data as packed rows, in parts that were packed and indexed separately.

    The rows of part p that hold an item start at `part_starts[p]` plus each of
    `occurrences[firsts[p, item]:firsts[p, item + 1]]`. Dense data has no index, and no parts.
    """

    cells: Int32s
    occurrences: Int32s
    firsts: Int64Table
    part_starts: Int64s


@inline
def cost_of_lists(n_cells: int, n_pairs: int) -> float:
    """What visiting all of a frame's extensions takes with lists."""
    return COST_OF_LISTED_PAIR * n_pairs + COST_OF_LISTED_ENTRY * n_cells


@inline
def cost_of_bits(n_extensions: int, n_rows: int) -> float:
    """What it takes with bit vectors."""
    with_vectors = COST_OF_VECTOR_PAIR + COST_OF_VECTOR * (n_rows // VECTOR_BITS + 1)
    if n_extensions * n_rows > CACHED_BITS:
        with_vectors *= UNCACHED_SLOWDOWN
    return (COST_OF_WORD_PAIR if n_rows <= WORD_BITS else with_vectors) * n_extensions * n_extensions / 2


@inline
def gather_occurrences(shared: SharedRows, item: int, cells: Int32s, start: int) -> int:
    """Copy the starts of an item's rows from all parts, as far as there is room. Returns where they end."""
    for part in range(len(shared.part_starts)):
        first, stop = shared.firsts[part, item], shared.firsts[part, item + 1]
        if start + stop - first <= len(cells):
            for offset in range(stop - first):
                cells[start + offset] = shared.part_starts[part] + shared.occurrences[first + offset]
        start += stop - first
    return start


@inline
def tally_items(
    space: Workspace, source: Int32s, row_starts: Int32s, floor: int, as_bits: bool
) -> tuple[int, int]:
    """Weigh the items above `floor` in these rows. Returns how many were seen, and in how many cells.

    With `as_bits`, a row adds bits of its own in place of its weight, so each tally is a one-word vector.
    """
    tallies, seen = space.tallies, space.seen
    n_seen = n_cells = n_bits = 0
    for number in range(len(row_starts)):
        prefetch(source, row_starts[min(number + PREFETCH_DISTANCE, len(row_starts) - 1)])
        position, weight = row_starts[number] + 1, -source[row_starts[number]]
        if as_bits:
            weight, n_bits = shift_right(-1, WORD_BITS - weight) << n_bits, n_bits + weight
        while source[position] > floor:
            slot = source[position]
            tally = tallies[slot]
            seen[n_seen], tallies[slot] = slot, tally | weight if as_bits else tally + weight
            n_seen += tally == 0
            position += 1
        n_cells += position - row_starts[number]
    return n_seen, n_cells


@inline
def role_of(slot: int, count: int, own: int, own_count: int, goal: Goal) -> tuple[bool, bool, bool, bool]:
    """Whether a tallied item is an extension, a perfect one, a guard, or a guard that rules the child out."""
    is_later, is_earlier = not is_guarded(goal) or slot > own, is_guarded(goal) and slot < own
    is_kept, is_perfect = (count >= goal.min_count) & (count != own_count), count == own_count
    return is_later & is_kept, is_later & is_perfect, is_earlier & is_kept, is_earlier & is_perfect


@inline
def settle(child: Frame, depth: int, n_kept: int, n_guards: int, n_fatal: int) -> None:
    child.depth, child.n_extensions, child.n_guards = depth, n_kept + n_guards, n_guards
    child.keys -= n_guards
    if n_fatal:
        child.count = child.n_extensions = child.n_guards = 0


@inline
def tallies_to_words(space: Workspace, frame: Frame, own: int, n_seen: int, child: Frame, goal: Goal) -> None:
    """Finish a child whose tallies are already its bit vectors, and clear them."""
    arena, _, tallies, path, seen = space
    own_count, depth = arena[frame.keys + own] >> SLOT_BITS, frame.depth + 1
    keys, items, shifts = child.keys, child.items, child.end
    mask, rows = shifts + 1, shifts + 2
    arena[shifts], arena[mask] = 0, -1
    n_kept = n_guards = n_fatal = 0
    for number in range(n_seen):
        slot, new_slot = seen[number], n_kept + n_guards
        arena[rows + new_slot], count, tallies[slot] = tallies[slot], popcount(tallies[slot]), 0
        item = arena[frame.items + slot]
        arena[keys + n_kept], arena[items + new_slot], path[depth] = (
            count << SLOT_BITS | new_slot,
            item,
            ~item,
        )
        is_extension, is_perfect, is_guard, is_fatal = role_of(slot, count, own, own_count, goal)
        n_kept, depth = n_kept + is_extension, depth + is_perfect
        if is_guarded(goal):
            arena[keys - 1 - n_guards] = new_slot
            n_guards, n_fatal = n_guards + is_guard, n_fatal + is_fatal
    settle(child, depth, n_kept, n_guards, n_fatal)
    child.end = rows + n_kept + n_guards
    child.rows, child.width, child.mask, child.shifts, child.common = rows, 1, mask, shifts, 0
    if needs_order(child, n_kept, goal):
        sort_keys(arena, keys, n_kept)


@inline
def choose_extensions(
    space: Workspace, frame: Frame, own: int, n_seen: int, child: Frame, goal: Goal
) -> None:
    """Give the child its extensions, the path the perfect ones, and turn each tally into a child's slot."""
    arena, _, tallies, path, seen = space
    own_count, depth = arena[frame.keys + own] >> SLOT_BITS, frame.depth + 1
    n_kept = n_guards = n_fatal = 0
    for number in range(n_seen):
        slot, count = seen[number], tallies[seen[number]]
        arena[child.keys + n_kept], path[depth] = slot << SLOT_BITS | count, ~arena[frame.items + slot]
        tallies[slot] = NOT_EXTENSION
        is_extension, is_perfect, is_guard, is_fatal = role_of(slot, count, own, own_count, goal)
        n_kept, depth = n_kept + is_extension, depth + is_perfect
        if is_guarded(goal):
            arena[child.keys - 1 - n_guards] = slot << SLOT_BITS
            n_guards, n_fatal = n_guards + is_guard, n_fatal + is_fatal
    sort_keys(arena, child.keys, n_kept)
    settle(child, depth, n_kept, n_guards, n_fatal)
    for new_slot in range(child.n_extensions):
        slot = arena[child.keys + new_slot] >> SLOT_BITS
        arena[child.keys + new_slot] = arena[child.keys + new_slot] << SLOT_BITS | new_slot
        arena[child.items + new_slot], tallies[slot] = arena[frame.items + slot], new_slot


@inline
def copy_rows(
    space: Workspace,
    source: Int32s,
    row_starts: Int32s,
    floor: int,
    n_guards: int,
    start: int,
    recent: Int64s,
) -> tuple[int, int, int]:
    """Pack the rows again with the child's slots alone. Returns their end, and how many rows and pairs."""
    cells, new_slots = space.cells, space.tallies
    recent[:] = 0
    n_rows = n_pairs = 0
    for row in row_starts:
        position, stop, row_hash = row + 1, start + 1, MULTIPLIER
        n_held_guards = 0
        while source[position] > floor:
            new_slot = cells[stop] = new_slots[source[position]]
            stop += new_slot != NOT_EXTENSION
            row_hash = absorb(row_hash, new_slot) if new_slot != NOT_EXTENSION else row_hash
            n_held_guards += (new_slot != NOT_EXTENSION) & (new_slot < n_guards)
            position += 1
        if n_guards and stop - start - 1 == n_held_guards:
            continue
        length = close_row(cells, start, stop, -source[row], row_hash, recent) - start
        n_pairs += max(length - n_held_guards, 0) * (length - 1)
        start, n_rows = start + length, n_rows + (length > 0)
    cells[start] = END
    return start, n_rows, n_pairs // 2


@inline
def project(space: Workspace, shared: SharedRows, frame: Frame, own: int, child: Frame, goal: Goal) -> int:
    """Make the frame of extension `own`, in whichever form will be quicker to search.

    Returns the size that the arena must have; if it is smaller, the child is left unfinished.
    """
    arena, cells = space.arena, space.cells
    free = frame.end
    if frame.depth == 0:
        source, stop = shared.cells, gather_occurrences(shared, own, cells, 2 * free)
        row_starts, free = cells[2 * free : stop], stop // 2 + 1
        if free > len(arena):
            return free
    else:
        occurrences = 2 * (frame.rows + frame.n_extensions + 1)
        source = cells
        row_starts = cells[occurrences + arena[frame.rows + own] : occurrences + arena[frame.rows + own + 1]]

    floor = -1 if is_guarded(goal) else own
    if arena[frame.keys + own] >> SLOT_BITS <= WORD_BITS:
        n_places = frame.n_extensions - floor
        needed = place_extensions(child, after_guards(free, n_places, goal), n_places) + n_places + 2
        if needed <= len(arena):
            n_seen, _ = tally_items(space, source, row_starts, floor, True)
            child.end = place_extensions(child, after_guards(free, n_seen, goal), n_seen + 1)
            tallies_to_words(space, frame, own, n_seen, child, goal)
        return needed

    n_seen, n_cells = tally_items(space, source, row_starts, floor, False)
    n_recent = 2
    while n_recent < min(len(row_starts), MOST_RECENT_ROWS):
        n_recent *= 2
    start = 2 * place_extensions(child, after_guards(free, n_seen, goal), n_seen + 1)
    needed = (start + n_cells) // 2 + 2 + max(n_recent, N_PLANES)
    stop = n_rows = n_pairs = 0
    if needed <= len(arena):
        choose_extensions(space, frame, own, n_seen, child, goal)
        n_guards = child.n_guards if is_guarded(goal) else 0
        if child.n_extensions > max(n_guards, 1):
            recent = arena[needed - n_recent : needed]
            stop, n_rows, n_pairs = copy_rows(space, source, row_starts, floor, n_guards, start, recent)
    for number in range(n_seen):
        space.tallies[space.seen[number]] = 0
    if not stop:
        return needed

    free = stop // 2 + 1
    scale = (1 - child.n_guards / child.n_extensions) * (GUARDED_SLOWDOWN if is_guarded(goal) else 1)
    if scale * cost_of_bits(child.n_extensions, n_rows) < cost_of_lists(stop - start, n_pairs):
        return rows_to_bits(cells, start, stop, arena, child, free)
    occurrences = free + child.n_extensions + 1
    child.rows, child.width, child.end = free, 0, occurrences + (stop - start) // 2 + 1
    if child.end <= len(arena):
        list_occurrences(cells, start, stop, arena[free:occurrences], cells[2 * occurrences :])
    return child.end
