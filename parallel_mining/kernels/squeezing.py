"""Dropping the same columns from many bit vectors."""

from parallel_mining.kernels.arrays import Int64s
from parallel_mining.kernels.intrinsics import WORD_BITS, extract_bits, shift_right
from parallel_mining.kernels.toolchain.calling import inline


@inline
def append_bits(target: Int64s, word: int, offset: int, source_word: int, mask: int) -> None:
    """Add the bits under `mask` to a zeroed vector, `offset` bits into a word and on into the next."""
    bits = extract_bits(source_word, mask)
    target[word] |= bits << offset
    target[word + 1] |= shift_right(shift_right(bits, 1), WORD_BITS - 1 - offset)
