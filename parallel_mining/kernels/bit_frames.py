"""Frames whose rows are bit vectors.

A merged row of weight 5 takes one bit in the words that weigh 1 and one in those that weigh 4, so a count is
a sum of shifted popcounts.
"""

from parallel_mining.kernels.arrays import Int32s, Int64s
from parallel_mining.kernels.frames import (
    MAXIMAL,
    SLOT_BITS,
    SLOT_MASK,
    Frame,
    Goal,
    Workspace,
    after_guards,
    aligned,
    is_guarded,
    place_extensions,
)
from parallel_mining.kernels.intrinsics import (
    LANES,
    WORD_BITS,
    broadcast,
    extract_bits,
    lane_sum,
    load,
    popcount,
    shift_right,
    store,
    trailing_zeros,
)
from parallel_mining.kernels.sorting import FEW, sort_few, sort_run
from parallel_mining.kernels.toolchain.calling import inline

N_PLANES = 32
# Squeezing a frame costs about as much as this many intersections, and the work below a frame grows at least
# with the square of its extensions. With fewer than these it is not even looked into.
SQUEEZE_COST = 48
FEWEST_TO_SQUEEZE = 6
FEWEST_TO_SQUEEZE_ONE_VECTOR = 12
# A vector with fewer bits a word than this meets few of the others often enough, if there are many.
SPARSE_BITS = 16
FEWEST_TO_SHORTLIST = 10


@inline
def words_for(n_bits: int) -> int:
    return (n_bits + WORD_BITS - 1) >> 6


@inline
def width_for(n_words: int) -> int:
    """A single word has a scalar loop of its own; anything longer is whole vectors."""
    return 1 if n_words <= 1 else aligned(n_words)


@inline
def size_planes(cells: Int32s, start: int, stop: int, sizes: Int64s) -> tuple[int, int]:
    """Count the bits of each weight's plane. Returns the heaviest plane worth having, and the width."""
    sizes[:] = 0
    total_weight = 0
    for position in range(start, stop):
        total_weight -= min(cells[position], 0)
    if total_weight <= WORD_BITS:
        sizes[0] = total_weight
        return 0, 1
    n_odd = 0
    for position in range(start, stop):
        weight = -min(cells[position], 0)
        n_odd += weight & 1
        weight &= -2
        while weight:
            sizes[trailing_zeros(weight)] += 1
            weight &= weight - 1
    sizes[0] = n_odd
    # Every plane wastes part of a word, so the heavy ones are better repeated in a lighter one.
    heaviest, best_width, heaviest_size = 0, width_for(words_for(total_weight)), total_weight
    plane, words_below, weight_above = 0, 0, total_weight
    while weight_above:
        words_below += words_for(sizes[plane])
        weight_above = (weight_above - sizes[plane]) >> 1
        plane += 1
        width = width_for(words_below + words_for(weight_above))
        if width < best_width:
            heaviest, best_width, heaviest_size = plane, width, weight_above
    sizes[heaviest] = heaviest_size
    return heaviest, best_width


@inline
def rows_to_bits(cells: Int32s, start: int, stop: int, arena: Int64s, frame: Frame, free: int) -> int:
    """Give a frame that has its extensions the bit vectors of these packed rows, from word `free` on.

    Returns the size that the arena must have; if it is smaller, the frame is left unfinished.
    """
    next_bits = arena[free : free + N_PLANES]
    heaviest, width = size_planes(cells, start, stop, next_bits)
    shifts = aligned(free + N_PLANES)
    rows = aligned(shifts + width)
    frame.rows, frame.width, frame.shifts, frame.common = rows, width, shifts, 0
    frame.end = rows + frame.n_extensions * width
    if frame.end > len(arena):
        return frame.end
    arena[shifts : frame.end] = 0
    word = 0
    for plane in range(heaviest + 1):
        n_words, next_bits[plane] = words_for(next_bits[plane]), word * WORD_BITS
        arena[shifts + word : shifts + word + n_words] = plane
        word += n_words
    position = start
    while position < stop:
        first, weight = position + 1, -cells[position]
        while weight:
            plane = min(trailing_zeros(weight), heaviest)
            weight -= 1 << plane
            column, bit = rows + (next_bits[plane] >> 6), 1 << (next_bits[plane] & (WORD_BITS - 1))
            next_bits[plane] += 1
            position = first
            while cells[position] >= 0:
                arena[column + cells[position] * width] |= bit
                position += 1
    sort_run(arena, frame.keys + frame.n_guards, frame.keys + frame.n_extensions)
    return frame.end


@inline
def room_to_intersect(frame: Frame, n_met: int) -> int:
    """The most arena that a child needs: its extensions, and their vectors before and after squeezing."""
    return frame.end + (2 * n_met + 3) * (frame.width + 1) + 8 * LANES


@inline
def meet(arena: Int64s, own: int, other: int, both: int | None, width: int, shifts: int) -> int:
    """Write the intersection of two vectors at `both`, if that is given. Returns its weight."""
    if width == 1:
        bits = arena[own] & arena[other]
        if both is not None:
            arena[both] = bits
        return popcount(bits) << arena[shifts]
    sums, word = broadcast(0), 0
    while True:
        vector = load(arena, own + word) & load(arena, other + word)
        if both is not None:
            store(arena, both + word, vector)
        sums += popcount(vector) << load(arena, shifts + word)
        word += LANES
        if word == width:
            return lane_sum(sums)


@inline
def shortlist(arena: Int64s, frame: Frame, position: int, kept: int, min_count: int) -> int:
    """Copy to `kept` the later keys that may be frequent with the one at `position`. Returns where they end.

    Nothing else is written, so this takes a fraction of the time of intersecting.
    """
    keys, rows, width, shifts = frame.keys, frame.rows, frame.width, frame.shifts
    own, needed = rows + (arena[keys + position] & SLOT_MASK) * width, min_count - frame.common
    for later in range(keys + position + 1, keys + frame.n_extensions):
        slot = arena[kept] = arena[later] & SLOT_MASK
        kept += meet(arena, own, rows + slot * width, None, width, shifts) >= needed
    return kept


@inline
def count_of_last_two(arena: Int64s, frame: Frame) -> int:
    last_key, width = frame.keys + frame.n_extensions - 1, frame.width
    last = frame.rows + (arena[last_key] & SLOT_MASK) * width
    before = frame.rows + (arena[last_key - 1] & SLOT_MASK) * width
    return frame.common + meet(arena, before, last, None, width, frame.shifts)


@inline
def intersect(space: Workspace, frame: Frame, position: int, child: Frame, goal: Goal) -> None:
    """Make the frame of the extension at `position`, from its intersections with the later ones.

    Perfect extensions go on the path instead. Each outcome is written as if it were kept and only then
    counted, since no processor can predict which are.
    """
    arena, path = space.arena, space.path
    keys, items, rows, width, shifts = frame.keys, frame.items, frame.rows, frame.width, frame.shifts
    n_extensions, common, depth = frame.n_extensions, frame.common, frame.depth + 1
    own_count, own = arena[keys + position] >> SLOT_BITS, rows + (arena[keys + position] & SLOT_MASK) * width
    child_rows = place_extensions(child, after_guards(frame.end, position, goal), n_extensions - position)
    child_keys, child_items = child.keys, child.items
    n_kept = 0
    start, stop = keys + position + 1, keys + n_extensions
    if stop - start >= FEWEST_TO_SHORTLIST and own_count < SPARSE_BITS * width:
        start, stop = child_keys, shortlist(arena, frame, position, child_keys, goal.min_count)
    for later in range(start, stop):
        slot = arena[later] & SLOT_MASK
        count = common + meet(arena, own, rows + slot * width, child_rows + n_kept * width, width, shifts)
        item = arena[items + slot]
        arena[child_keys + n_kept], arena[child_items + n_kept] = count << SLOT_BITS | n_kept, item
        path[depth] = ~item
        n_kept += (count >= goal.min_count) & (count != own_count)
        depth += count == own_count
    child.depth, child.n_extensions = depth, n_kept
    child.rows, child.width, child.shifts, child.common = child_rows, width, shifts, common
    if goal.target == MAXIMAL and n_kept and take_all_extensions(space, child, goal.min_count):
        own, n_kept = child_rows + n_kept * width, 0
    if is_guarded(goal) and not add_guards(arena, frame, position, own, child, goal):
        return
    child.end = child_rows + child.n_extensions * width
    if n_kept <= FEW:
        sort_few(arena, child_keys, n_kept)
    else:
        sort_run(arena, child_keys, child_keys + n_kept)
        if width > 1 and n_kept >= (FEWEST_TO_SQUEEZE if width > LANES else FEWEST_TO_SQUEEZE_ONE_VECTOR):
            squeeze(arena, child, n_kept)


@inline
def take_all_extensions(space: Workspace, frame: Frame, min_count: int) -> bool:
    """If the extensions are frequent all together, only their union can be maximal: go straight to it.

    Its vector is left after theirs.
    """
    arena, rows, width, n_extensions = space.arena, frame.rows, frame.width, frame.n_extensions
    so_far, union, count = rows, rows + n_extensions * width, 0
    for slot in range(n_extensions - 1, -1, -1):
        count, so_far = (
            frame.common + meet(arena, so_far, rows + slot * width, union, width, frame.shifts),
            union,
        )
        if count < min_count:
            return False
    for slot in range(n_extensions):
        space.path[frame.depth + slot] = arena[frame.items + slot]
    frame.depth, frame.count, frame.n_extensions = frame.depth + n_extensions, count, 0
    return True


@inline
def add_guards(arena: Int64s, frame: Frame, position: int, own: int, child: Frame, goal: Goal) -> bool:
    """Give the child the frequent ones of all that come before `position`. False if one rules it out."""
    keys, rows, width, shifts, common = frame.keys, frame.rows, frame.width, frame.shifts, frame.common
    first_key, n_slots, child_rows = child.keys, child.n_extensions, child.rows
    fatal_count = goal.min_count if goal.target == MAXIMAL and not n_slots else child.count
    # The nearest are the commonest, and so the likeliest to end the loop.
    for earlier in range(position - 1, -1, -1):
        other = rows + (arena[keys + earlier] & SLOT_MASK) * width
        count = common + meet(arena, own, other, child_rows + n_slots * width, width, shifts)
        if count >= fatal_count:
            child.count = 0
            return False
        arena[first_key - 1] = n_slots
        first_key, n_slots = first_key - (count >= goal.min_count), n_slots + (count >= goal.min_count)
    child.keys, child.n_guards, child.n_extensions = first_key, child.keys - first_key, n_slots
    return True


@inline
def squeeze(arena: Int64s, frame: Frame, n_open: int) -> None:
    """Drop the rows that are in every vector, or in fewer than two, if the shorter vectors repay it.

    The slots from `n_open` on are guards, and a row of guards alone goes too.
    """
    rows, width, shifts, n_extensions = frame.rows, frame.width, frame.shifts, frame.n_extensions
    masks = frame.end
    common = broadcast(0)
    for word in range(0, width, LANES):
        in_all, in_one, in_two = broadcast(-1), broadcast(0), broadcast(0)
        in_open = in_one
        for slot in range(n_extensions):
            vector = load(arena, rows + slot * width + word)
            in_all, in_one, in_two = in_all & vector, in_one | vector, in_two | (in_one & vector)
            in_open = in_one if slot < n_open else in_open
        store(arena, masks + word, (in_two ^ in_all) & in_open)
        common += popcount(in_all) << load(arena, shifts + word)

    first_bits, new_shifts = masks + width, masks + 2 * width
    n_bits = plane = arena[new_shifts] = 0
    for word in range(width):
        if arena[shifts + word] != plane:
            n_bits, plane = words_for(n_bits) * WORD_BITS, arena[shifts + word]
        arena[first_bits + word] = n_bits
        arena[new_shifts + (n_bits >> 6)] = arena[new_shifts + (n_bits >> 6) + 1] = plane
        n_bits += popcount(arena[masks + word])
    new_width = width_for(words_for(n_bits))
    if (width - new_width) * n_open * n_open < SQUEEZE_COST * width:
        return

    arena[new_shifts + max(words_for(n_bits), 1) : new_shifts + new_width] = 0
    new_rows = aligned(new_shifts + new_width)
    frame.rows, frame.width, frame.shifts = new_rows, new_width, new_shifts
    frame.common, frame.end = frame.common + lane_sum(common), new_rows + n_extensions * new_width
    arena[new_rows : frame.end] = 0
    for word in range(width):
        mask = arena[masks + word]
        if mask:
            target, offset = (
                new_rows + (arena[first_bits + word] >> 6),
                arena[first_bits + word] & (WORD_BITS - 1),
            )
            for slot in range(n_extensions):
                bits = extract_bits(arena[rows + slot * width + word], mask)
                arena[target + slot * new_width] |= bits << offset
                arena[target + slot * new_width + 1] |= shift_right(
                    shift_right(bits, 1), WORD_BITS - 1 - offset
                )
