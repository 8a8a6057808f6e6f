"""Dropping the same columns from many bit vectors."""

from parallel_mining.kernels.arrays import Int64s
from parallel_mining.kernels.intrinsics import WORD_BITS, shift_right
from parallel_mining.kernels.toolchain.calling import inline


@inline
def append_bits(words: Int64s, word: int, next_word: int, offset: int, bits: int) -> None:
    """Add bits to a zeroed vector, from `offset` bits into a word and on into the next."""
    words[word] |= bits << offset
    words[next_word] |= shift_right(shift_right(bits, 1), WORD_BITS - 1 - offset)
