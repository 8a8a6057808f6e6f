"""The state of a depth-first search: a stack of frames over one arena.

A frame is an itemset, its frequent extensions, and the rows that hold it. Near the root of sparse data the
rows are lists of items (`projecting.py`); further down they are a bit vector per extension (`bit_frames.py`).

A search for closed or maximal itemsets is *guarded*: a frame also keeps the earlier items that are still frequent
in its rows. These guards never extend the itemset. One that is in all of its rows shows that nothing from here on
is closed, and any at all that it is not maximal. So no other branch, thread or rank need be consulted.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from parallel_mining.kernels.arrays import Array, Int32s, Int64s, Layout
from parallel_mining.kernels.intrinsics import LANES
from parallel_mining.kernels.sorting import room_to_sort
from parallel_mining.kernels.toolchain.calling import inline

FRAME_FIELDS = (
    "depth",  # the itemset's length, perfect extensions included
    "count",  # in a guarded search, the itemset's count; 0 if a guard rules out the whole frame
    "n_extensions",  # guards included
    "n_guards",  # they come first in `keys`
    "next",  # the positions in `keys` that are still to be visited
    "stop",
    "resume",  # the level to go on with afterwards: the deepest above that has positions left
    "keys",  # where the arena has each extension's count above its slot, in visiting order
    "items",  # where it has each slot's item
    "rows",  # where it has each slot's bit vector, or the start of each slot's occurrences
    "width",  # words in a bit vector; 0 for lists
    "n_words",  # of several, those that are not padding
    "mask",  # where it has the vector of the itemset's own rows, among those of `rows`
    "shifts",  # where it has the logarithm of the weight of each word's rows
    "common",  # the weight of rows that hold every extension, and so need no bits
    "end",  # the first free word of the arena
)
FRAME = np.dtype([(name, np.int64) for name in FRAME_FIELDS])
type Frame = Any
Frames = Annotated[Array, Layout(FRAME)]

# A kernel fixes its target, so the other targets' branches are compiled away.
ALL, GENERATORS, CLOSED, MAXIMAL = range(4)

SLOT_BITS = 32
SLOT_MASK = (1 << SLOT_BITS) - 1
# `tails.py` takes at most 6. Where the rows are few, many of a long tail's subsets would be infrequent or perfect.
LONGEST_TAIL, TAIL_OF_ONE_WORD = 6, 4


class Workspace(NamedTuple):
    """One thread's memory. `cells` is the arena again, in half words. The others have a place per item."""

    arena: Int64s
    cells: Int32s
    tallies: Int64s
    path: Int32s
    seen: Int32s


class Goal(NamedTuple):
    target: int
    min_count: int


@inline
def is_guarded(goal: Goal) -> bool:
    return goal.target >= CLOSED


@inline
def tail_length(frame: Frame) -> int:
    return min(frame.n_extensions, LONGEST_TAIL if frame.width > 1 else TAIL_OF_ONE_WORD)


@inline
def needs_order(frame: Frame, n_open: int, goal: Goal) -> bool:
    """Whether any of a bit frame's extensions, other than guards, will be visited and have a later one to meet."""
    return n_open > (1 if is_guarded(goal) else tail_length(frame))


@inline
def aligned(position: int) -> int:
    """The next multiple of a vector's words."""
    return (position + LANES - 1) & -LANES


@inline
def after_guards(start: int, most_guards: int, goal: Goal) -> int:
    """Set room aside for the guards' keys, which are written backwards from the first extension's."""
    return start + (most_guards + 1) * is_guarded(goal)


@inline
def place_extensions(frame: Frame, start: int, most_extensions: int) -> int:
    """Set room aside for a frame's keys and items. Returns the next free, aligned word."""
    frame.keys, frame.items = start, start + room_to_sort(most_extensions)
    return aligned(frame.items + most_extensions)
