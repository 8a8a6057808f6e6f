"""Moving runs of items between arrays."""

from parallel_mining.kernels.arrays import Int32s, Int64s
from parallel_mining.kernels.intrinsics import VECTOR_CELLS, copy_cells
from parallel_mining.kernels.toolchain.calling import inline, kernel


@inline
def copy_items(source: Int32s, start: int, stop: int, target: Int32s, position: int) -> None:
    """Most runs take one step, so their lengths need no guessing."""
    copy_cells(source, start, target, position, stop - start)
    while start + VECTOR_CELLS < stop:
        start, position = start + VECTOR_CELLS, position + VECTOR_CELLS
        copy_cells(source, start, target, position, stop - start)


@kernel
def copy_runs(source: Int32s, starts: Int64s, lengths: Int64s, target: Int32s, target_starts: Int64s) -> None:
    for run in range(len(lengths)):
        copy_items(source, starts[run], starts[run] + lengths[run], target, target_starts[run])
