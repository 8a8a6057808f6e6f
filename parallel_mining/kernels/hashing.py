"""The hash behind the open-addressing tables and the fingerprints."""

import numpy as np

from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.intrinsics import shift_right
from parallel_mining.kernels.toolchain.calling import inline

# 2^64 divided by the golden ratio, as a signed word.
MULTIPLIER = -0x61C8864680B583EB
EMPTY_SLOT = -1


def empty_slots(n_keys: int) -> Array:
    """A table of a power of two of empty slots that `n_keys` fill at most half way."""
    return np.full(2 << max(n_keys - 1, 1).bit_length(), EMPTY_SLOT, np.int32)


@inline
def absorb(state: int, value: int) -> int:
    """Fold one more value into a running hash. Only the upper bits are well mixed."""
    return (state ^ value) * MULTIPLIER


@inline
def slot_of(state: int, n_slots: int) -> int:
    """Where to start probing a table whose size is a power of two."""
    return shift_right(state, 32) & (n_slots - 1)


@inline
def scramble(state: int) -> int:
    """Spread every bit of a hash over the whole word."""
    state = absorb(state, shift_right(state, 32))
    state = absorb(state, shift_right(state, 29))
    return state ^ shift_right(state, 32)


@inline
def hash_run(values: Array, start: int, stop: int) -> int:
    state = MULTIPLIER
    for position in range(start, stop):
        state = absorb(state, values[position])
    return state
