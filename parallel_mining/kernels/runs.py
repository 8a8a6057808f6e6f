"""Moving runs of items between arrays."""

from parallel_mining.kernels.arrays import Array, Int32s, Int64s
from parallel_mining.kernels.intrinsics import VECTOR_CELLS, broadcast, load, store
from parallel_mining.kernels.toolchain.calling import inline, kernel


@inline
def copy_exactly(source: Array, start: int, stop: int, target: Array, position: int) -> None:
    for offset in range(stop - start):
        target[position + offset] = source[start + offset]


@inline
def copy_items(source: Int32s, start: int, stop: int, target: Int32s, position: int) -> None:
    """The target's later items may be overwritten. Then most runs take one step, and their lengths need no guessing."""
    while start + VECTOR_CELLS <= len(source) and position + VECTOR_CELLS <= len(target):
        store(target, position, load(source, start))
        start, position = start + VECTOR_CELLS, position + VECTOR_CELLS
        if start >= stop:
            return
    copy_exactly(source, start, stop, target, position)


@inline
def fill_items(cells: Int32s, start: int, stop: int, value: int) -> None:
    """Later cells may be overwritten, as in `copy_items`."""
    both_halves = broadcast(value << 32 | value)
    store(cells, start, both_halves)
    for position in range(start + VECTOR_CELLS, stop, VECTOR_CELLS):
        store(cells, position, both_halves)


@kernel
def copy_runs(source: Int32s, starts: Int64s, lengths: Int64s, target: Int32s, target_starts: Int64s) -> None:
    for run in range(len(lengths)):
        copy_exactly(source, starts[run], starts[run] + lengths[run], target, target_starts[run])
