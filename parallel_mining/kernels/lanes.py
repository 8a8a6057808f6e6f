"""Helpers for kernels that work on eight things at once, a lane each."""

from typing import Any

from parallel_mining.kernels.intrinsics import LANES, Vector, broadcast, vector_of
from parallel_mining.kernels.toolchain.calling import inline

NO_WORDS = (0,) * LANES


@inline
def turned(values: tuple[Any, ...], last: Any) -> tuple[Any, ...]:
    """A tuple that is turned once for each lane stays in registers, where an array would not."""
    return (*values[1:], last)


@inline
def eight_zeros() -> tuple[Vector, ...]:
    zero = broadcast(0)
    return zero, zero, zero, zero, zero, zero, zero, zero


@inline
def first_lanes(n_lanes: int) -> int:
    """A bit for each of them, or for all."""
    return (1 << min(n_lanes, LANES)) - 1


@inline
def in_first_lane(word: int) -> Vector:
    return vector_of((word, 0, 0, 0, 0, 0, 0, 0))
