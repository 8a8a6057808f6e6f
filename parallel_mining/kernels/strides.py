"""Counting bits a stride at a time. `toolchain/avx2.py` has twins of these for processors with no vector popcount.

A stride is the words that are counted in one step, in whichever form the processor counts quickest. So only `&`
and the functions here may take one. Likewise only they may take `Sums`.
"""

from parallel_mining.kernels.arrays import Int64s
from parallel_mining.kernels.intrinsics import LANES, Vector, broadcast, lane_sum, lane_sums, load, popcount
from parallel_mining.kernels.lanes import eight_zeros, turned
from parallel_mining.kernels.toolchain.calling import inline

type Sums = tuple[Vector, ...]


@inline
def count_bits(vectors: tuple[Vector, ...]) -> int:
    """The number of set bits in these vectors, which are not strides."""
    sums = broadcast(0)
    for number in range(len(vectors)):
        sums += popcount(vectors[number])
    return lane_sum(sums)


@inline
def stride_words() -> int:
    return LANES


@inline
def load_stride(words: Int64s, position: int) -> Vector:
    return load(words, position)


@inline
def no_sums() -> Sums:
    return eight_zeros()


@inline
def add_counts(sums: Sums, strides: tuple[Vector, ...], shifts: Vector) -> Sums:
    """Add the bits of each of eight strides to its sum, with each word's count shifted left by its lane of `shifts`."""
    for lane in range(LANES):
        sums = turned(sums, sums[0] + (popcount(strides[lane]) << shifts))
    return sums


@inline
def totals(sums: Sums) -> Vector:
    """The eight sums, a lane each. They must be less than 2**32."""
    return lane_sums(sums)
