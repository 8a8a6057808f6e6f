"""Filling baskets with corrupted patterns, as IBM Quest does, and printing them."""

from typing import NamedTuple

import numpy as np

from parallel_mining.kernels.arrays import Array, Bytes, Int32s, Int64s, Rows
from parallel_mining.kernels.formatting import put_integer
from parallel_mining.kernels.hashing import MULTIPLIER, absorb, scramble
from parallel_mining.kernels.intrinsics import shift_right
from parallel_mining.kernels.sorting import sort_run
from parallel_mining.kernels.toolchain.calling import inline, kernel

# Chances are whole numbers out of this, so that no rounding differs between processors.
CHANCE_BITS = 32
CERTAIN = 1 << CHANCE_BITS
NO_PATTERN = -1
# A basket larger than all that the patterns can supply is closed after this many that add nothing.
PATIENCE = 100


class Distribution(NamedTuple):
    """Outcome `i` is the first whose threshold is above a random number. The guide says where to look."""

    thresholds: Int64s
    guide: Int64s

    @classmethod
    def of(cls, weights: Array) -> Distribution:
        sums = weights.cumsum()
        thresholds = np.round(sums / sums[-1] * CERTAIN).astype(np.int64)
        n_cells = 4 * len(weights)
        return cls(thresholds, np.searchsorted(thresholds, np.arange(n_cells) * CERTAIN // n_cells, "right"))


class Model(NamedTuple):
    patterns: Rows
    corruptions: Int64s
    pattern_choice: Distribution
    basket_size: Distribution


@inline
def next_random(state: int) -> tuple[int, int]:
    """The next state, and a number below `CERTAIN`."""
    return state + MULTIPLIER, shift_right(scramble(state), 64 - CHANCE_BITS)


@inline
def draw(distribution: Distribution, random: int) -> int:
    outcome = distribution.guide[random * len(distribution.guide) >> CHANCE_BITS]
    while distribution.thresholds[outcome] <= random:
        outcome += 1
    return outcome


@kernel
def fill_baskets(model: Model, seed: int, block: int, is_held: Bytes, shuffled: Int32s, rows: Rows) -> None:
    """Draw a block of baskets, none empty. `is_held` is zero for every item; `shuffled` fits any pattern."""
    offsets, items = rows
    state = scramble(absorb(scramble(seed + MULTIPLIER), block))
    pattern = NO_PATTERN
    n_entries = offsets[0] = 0
    for row in range(len(offsets) - 1):
        start, n_fruitless = n_entries, 0
        state, random = next_random(state)
        full = start + draw(model.basket_size, random)
        while n_entries == start or (n_entries < full and n_fruitless < PATIENCE):
            if pattern == NO_PATTERN:
                state, random = next_random(state)
                pattern = draw(model.pattern_choice, random)
            first = model.patterns.offsets[pattern]
            size = n_kept = model.patterns.offsets[pattern + 1] - first
            state, random = next_random(state)
            while n_kept and random < model.corruptions[pattern]:
                n_kept -= 1
                state, random = next_random(state)
            # The lowest bit is a fair coin: a pattern that overflows goes to the next basket half the time.
            if n_entries + n_kept > full and random & 1 and n_entries > start:
                break
            for place in range(size):
                shuffled[place] = model.patterns.items[first + place]
            for n_left in range(size, n_kept, -1):
                state, random = next_random(state)
                shuffled[random * n_left >> CHANCE_BITS] = shuffled[n_left - 1]
            before = n_entries
            for place in range(n_kept):
                item = items[n_entries] = shuffled[place]
                n_entries += 1 - is_held[item]
                is_held[item] = 1
            n_fruitless = n_fruitless + 1 if n_entries == before else 0
            pattern = NO_PATTERN
        for position in range(start, n_entries):
            is_held[items[position]] = 0
        offsets[row + 1] = n_entries


@kernel
def print_baskets(rows: Rows, text: Bytes) -> int:
    """Sort each row, none of which is empty, and write it as a line of numbers. Returns the length."""
    offsets, items = rows
    length = 0
    for row in range(len(offsets) - 1):
        sort_run(items, offsets[row], offsets[row + 1])
        for position in range(offsets[row], offsets[row + 1]):
            length = put_integer(items[position], text, length) + 1
            text[length - 1] = ord(" ")
        text[length - 1] = ord("\n")
    return length
