"""Frames whose rows are bit vectors.

A merged row of weight 5 takes one bit in the words that weigh 1 and one in those that weigh 4, so a count is
a sum of shifted popcounts.
"""

from parallel_mining.kernels.arrays import Int32s, Int64s
from parallel_mining.kernels.frames import (
    CLOSED,
    MAXIMAL,
    SLOT_BITS,
    SLOT_MASK,
    Frame,
    Goal,
    Workspace,
    after_guards,
    aligned,
    needs_order,
)
from parallel_mining.kernels.intrinsics import (
    LANES,
    WORD_BITS,
    Vector,
    broadcast,
    extract_bits,
    lane_sum,
    lanes_at_least,
    load,
    popcount,
    shift_right,
    store,
    store_lanes,
    trailing_zeros,
    vector_of,
)
from parallel_mining.kernels.lanes import NO_WORDS, eight_zeros, first_lanes, turned
from parallel_mining.kernels.sorting import room_to_sort, sort_keys
from parallel_mining.kernels.strides import add_counts, load_stride, no_sums, stride_words, totals
from parallel_mining.kernels.toolchain.calling import inline

N_PLANES = 32
# For an extension's key, its copies and its item; and for rounding up to whole vectors.
WORDS_BESIDE_VECTOR, SPARE_WORDS = 5, 8 * LANES
# Squeezing a frame costs about as much as this many intersections, and the work below a frame grows at least
# with the square of its extensions. With fewer than these it is not even looked into.
SQUEEZE_COST = 48
FEWEST_TO_SQUEEZE = 8
# A single vector can only shrink to a word, which repays less often.
FEWEST_TO_SQUEEZE_ONE_VECTOR = 24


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
    mask, rows = shifts + width, shifts + 2 * width
    frame.rows, frame.width, frame.mask, frame.shifts, frame.common = rows, width, mask, shifts, 0
    frame.end = rows + frame.n_extensions * width
    if frame.end > len(arena):
        return frame.end
    arena[shifts : frame.end] = 0
    arena[mask:rows] = -1
    word = 0
    for plane in range(heaviest + 1):
        n_words, next_bits[plane] = words_for(next_bits[plane]), word * WORD_BITS
        arena[shifts + word : shifts + word + n_words] = plane
        word += n_words
    frame.n_words = word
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
    sort_keys(arena, frame.keys + frame.n_guards, frame.n_extensions - frame.n_guards)
    return frame.end


@inline
def room_to_intersect(frame: Frame, n_met: int) -> int:
    """The most arena that a child needs: its keys and mask, and new vectors if it is squeezed."""
    return frame.end + (n_met + LANES) * (frame.width + WORDS_BESIDE_VECTOR) + SPARE_WORDS


@inline
def vector_at(arena: Int64s, frame: Frame, key: int) -> int:
    """Where the vector of the key at this word starts."""
    return frame.rows + (arena[key] & SLOT_MASK) * frame.width


@inline
def item_at(arena: Int64s, frame: Frame, key: int) -> int:
    return arena[frame.items + (arena[key] & SLOT_MASK)]


@inline
def meet(arena: Int64s, frame: Frame, own: int, other: int, both: int) -> int:
    """Write the intersection of two vectors at `both`. Returns its count."""
    width, shifts = frame.width, frame.shifts
    if width == 1:
        bits = arena[both] = arena[own] & arena[other]
        return frame.common + (popcount(bits) << arena[shifts])
    sums, word = broadcast(0), 0
    while True:
        vector = load(arena, own + word) & load(arena, other + word)
        store(arena, both + word, vector)
        sums += popcount(vector) << load(arena, shifts + word)
        word += LANES
        if word == width:
            return frame.common + lane_sum(sums)


@inline
def meet_eight(arena: Int64s, frame: Frame, own: int, keys: int) -> Vector:
    """The counts of a vector's intersections with those of eight keys."""
    width, shifts = frame.width, frame.shifts
    if width == 1:
        words = NO_WORDS
        for key in range(keys, keys + LANES):
            words = turned(words, arena[vector_at(arena, frame, key)])
        weights = popcount(vector_of(words) & broadcast(arena[own])) << broadcast(arena[shifts])
        return broadcast(frame.common) + weights
    sums, word = no_sums(), 0
    while True:
        own_bits, met = load_stride(arena, own + word), eight_zeros()
        for lane in range(LANES):
            met = turned(met, own_bits & load_stride(arena, vector_at(arena, frame, keys + lane) + word))
        sums = add_counts(sums, met, load(arena, shifts + word))
        word += stride_words()
        if word >= frame.n_words:
            return broadcast(frame.common) + totals(sums)


@inline
def intersect(space: Workspace, frame: Frame, position: int, child: Frame, goal: Goal) -> None:
    """Make the frame of the extension at `position`, from its intersections with the later ones.

    Perfect extensions go on the path instead. The child keeps its parent's vectors under a mask of its own,
    so only keys are written: eight at a time, since no processor can predict which are kept.
    """
    arena, own_key, stop = space.arena, frame.keys + position, frame.keys + frame.n_extensions
    own, own_count = aligned(frame.end), arena[own_key] >> SLOT_BITS
    meet(arena, frame, frame.mask, vector_at(arena, frame, own_key), own)
    keys = after_guards(own + frame.width, position, goal)
    child.keys, child.mask = keys, own
    # Many children are not closed, which the guards show before any extension is met.
    if goal.target == CLOSED and not add_guards(arena, frame, position, child, own_count, goal):
        return
    perfect = keys + room_to_sort(stop - own_key)
    n_kept = n_perfect = 0
    for later in range(own_key + 1, stop, LANES):
        counts, slots = meet_eight(arena, frame, own, later), load(arena, later) & broadcast(SLOT_MASK)
        are_frequent = lanes_at_least(counts, broadcast(goal.min_count)) & first_lanes(stop - later)
        if not are_frequent:
            continue
        are_perfect = lanes_at_least(counts, broadcast(own_count)) & are_frequent
        are_kept = are_frequent ^ are_perfect
        store_lanes(arena, keys + n_kept, counts << broadcast(SLOT_BITS) | slots, are_kept)
        store_lanes(arena, perfect + n_perfect, slots, are_perfect)
        n_kept, n_perfect = n_kept + popcount(are_kept), n_perfect + popcount(are_perfect)
    for number in range(n_perfect):
        space.path[frame.depth + 1 + number] = ~arena[frame.items + arena[perfect + number]]
    child.depth, child.n_extensions = frame.depth + 1 + n_perfect, child.n_extensions + n_kept
    child.items, child.rows, child.width = frame.items, frame.rows, frame.width
    child.n_words, child.shifts, child.common = frame.n_words, frame.shifts, frame.common
    child.end = aligned(keys + room_to_sort(n_kept))
    if goal.target == MAXIMAL:
        if n_kept and take_all_extensions(space, child, goal.min_count):
            n_kept = 0
        if not add_guards(arena, frame, position, child, child.count if n_kept else goal.min_count, goal):
            return
    if not needs_order(child, n_kept, goal):
        return
    if frame.width > 1 and n_kept >= (
        FEWEST_TO_SQUEEZE if frame.width > LANES else FEWEST_TO_SQUEEZE_ONE_VECTOR
    ):
        squeeze(arena, child, n_kept)
    sort_keys(arena, keys, n_kept)


@inline
def take_all_extensions(space: Workspace, frame: Frame, min_count: int) -> bool:
    """If the extensions are frequent all together, only their union can be maximal: go straight to it."""
    arena, keys, n_extensions = space.arena, frame.keys, frame.n_extensions
    so_far, union, count = frame.mask, frame.end, 0
    for key in range(keys, keys + n_extensions):
        count, so_far = meet(arena, frame, so_far, vector_at(arena, frame, key), union), union
        if count < min_count:
            return False
    for number in range(n_extensions):
        space.path[frame.depth + number] = item_at(arena, frame, keys + number)
    frame.depth, frame.count, frame.n_extensions, frame.mask = frame.depth + n_extensions, count, 0, union
    return True


@inline
def add_guards(
    arena: Int64s, frame: Frame, position: int, child: Frame, fatal_count: int, goal: Goal
) -> bool:
    """Give the child the frequent ones of all that come before `position`. False if one rules it out."""
    first_key = child.keys
    # A frame that needed no order has no zeros after its keys yet.
    store(arena, frame.keys + frame.n_extensions, broadcast(0))
    # The nearest are the commonest, and so the likeliest to end the loop.
    for stop in range(frame.keys + position, frame.keys, -LANES):
        earlier = max(stop - LANES, frame.keys)
        counts = meet_eight(arena, frame, child.mask, earlier)
        are_frequent = lanes_at_least(counts, broadcast(goal.min_count)) & first_lanes(stop - earlier)
        if lanes_at_least(counts, broadcast(fatal_count)) & are_frequent:
            child.count = 0
            return False
        if are_frequent:
            overwritten = load(arena, first_key)
            store_lanes(arena, first_key - popcount(are_frequent), load(arena, earlier), are_frequent)
            store(arena, first_key, overwritten)
            first_key -= popcount(are_frequent)
    child.keys, child.n_guards = first_key, child.keys - first_key
    child.n_extensions += child.n_guards
    return True


@inline
def squeeze(arena: Int64s, frame: Frame, n_open: int) -> None:
    """Drop the rows that are in every vector, or in fewer than two, if shorter copies of the vectors repay it.

    All but the last `n_open` extensions are guards, and a row of guards alone goes too.
    """
    keys, width, shifts, n_extensions = frame.keys, frame.width, frame.shifts, frame.n_extensions
    masks = frame.end
    common = broadcast(0)
    for word in range(0, width, LANES):
        in_all, in_one, in_two = broadcast(-1), broadcast(0), broadcast(0)
        in_open = in_one
        for number in range(n_extensions):
            vector = load(arena, vector_at(arena, frame, keys + n_extensions - 1 - number) + word)
            in_all, in_one, in_two = in_all & vector, in_one | vector, in_two | (in_one & vector)
            in_open = in_one if number < n_open else in_open
        own = load(arena, frame.mask + word)
        store(arena, masks + word, (in_two ^ in_all) & in_open & own)
        common += popcount(in_all & own) << load(arena, shifts + word)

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
    new_items = new_shifts + new_width
    new_mask = aligned(new_items + n_extensions)
    new_rows = new_mask + new_width
    arena[new_mask:new_rows] = -1
    arena[new_rows : new_rows + n_extensions * new_width] = 0
    for word in range(width):
        mask = arena[masks + word]
        if mask:
            target, offset = (
                new_rows + (arena[first_bits + word] >> 6),
                arena[first_bits + word] & (WORD_BITS - 1),
            )
            for slot in range(n_extensions):
                bits = extract_bits(arena[vector_at(arena, frame, keys + slot) + word], mask)
                arena[target + slot * new_width] |= bits << offset
                arena[target + slot * new_width + 1] |= shift_right(
                    shift_right(bits, 1), WORD_BITS - 1 - offset
                )
    for slot in range(n_extensions):
        arena[new_items + slot] = item_at(arena, frame, keys + slot)
        arena[keys + slot] = arena[keys + slot] & ~SLOT_MASK | slot
    frame.items, frame.rows, frame.width = new_items, new_rows, new_width
    frame.n_words, frame.mask, frame.shifts = words_for(n_bits), new_mask, new_shifts
    frame.common, frame.end = frame.common + lane_sum(common), new_rows + n_extensions * new_width
