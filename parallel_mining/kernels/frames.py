"""The state of a depth-first search: a stack of frames over one arena.

A frame is an itemset, its frequent extensions, and the rows that hold it. Near the root of sparse data the
rows are lists of items (`projecting.py`); further down they are a bit vector per extension (`bit_frames.py`).
"""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from parallel_mining.kernels.arrays import Array, Int32s, Int64s, Layout
from parallel_mining.kernels.intrinsics import LANES
from parallel_mining.kernels.sorting import FEW
from parallel_mining.kernels.toolchain.calling import inline

FRAME_FIELDS = (
    "depth",  # the itemset's length, perfect extensions included
    "n_extensions",
    "next",  # the positions in `keys` that are still to be visited
    "stop",
    "resume",  # the level to go on with afterwards: the deepest above that has positions left
    "keys",  # where the arena has each extension's count above its slot, in visiting order
    "items",  # where it has each slot's item
    "rows",  # where it has each slot's bit vector, or the start of each slot's occurrences
    "width",  # words in a bit vector; 0 for lists
    "shifts",  # where it has the logarithm of the weight of each word's rows
    "common",  # the weight of rows that hold every extension, and so need no bits
    "end",  # the first free word of the arena
)
FRAME = np.dtype([(name, np.int64) for name in FRAME_FIELDS])
Frame: TypeAlias = Any
Frames = Annotated[Array, Layout(FRAME)]

SLOT_BITS = 32
SLOT_MASK = (1 << SLOT_BITS) - 1


class Workspace(NamedTuple):
    """One thread's memory. `cells` is the arena again, in half words. The others have a place per item."""

    arena: Int64s
    cells: Int32s
    tallies: Int64s
    path: Int32s
    seen: Int32s


@inline
def aligned(position: int) -> int:
    """The next multiple of a vector's words."""
    return (position + LANES - 1) & -LANES


@inline
def place_extensions(frame: Frame, start: int, most_extensions: int) -> int:
    """Set room aside for a frame's keys and items. Returns the next free, aligned word."""
    frame.keys, frame.items = start, start + most_extensions + FEW
    return aligned(start + 2 * most_extensions + FEW)
