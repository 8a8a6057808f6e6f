"""Moving runs of items between arrays."""

from parallel_mining.kernels.arrays import Int32s, Int64s
from parallel_mining.kernels.toolchain.calling import kernel


@kernel
def copy_runs(source: Int32s, starts: Int64s, lengths: Int64s, target: Int32s, target_starts: Int64s) -> None:
    for run in range(len(lengths)):
        start, target_start = starts[run], target_starts[run]
        for position in range(lengths[run]):
            target[target_start + position] = source[start + position]
