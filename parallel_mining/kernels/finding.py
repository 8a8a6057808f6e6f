"""Finding a word in text, whatever its case."""

from parallel_mining.kernels.arrays import Bytes
from parallel_mining.kernels.intrinsics import BYTES_AT_ONCE, broadcast, bytes_equal, load, trailing_zeros
from parallel_mining.kernels.toolchain.calling import inline, kernel

CASE_BIT, CASE_BITS = 0x20, 0x2020202020202020
NOT_FOUND = -1


@inline
def is_word_at(utf8: Bytes, start: int, word: Bytes) -> bool:
    differences = 0
    for position in range(len(word)):
        differences |= utf8[start + position] ^ word[position]
    return not differences & ~CASE_BIT


@inline
def letters_equal(utf8: Bytes, first: int, letter: int) -> int:
    return bytes_equal(load(utf8, first) | broadcast(CASE_BITS), letter | CASE_BIT)


@kernel
def find_word(utf8: Bytes, word: Bytes) -> int:
    """Where it first starts. Signs that differ as the cases do are taken for each other too."""
    last, n_starts = len(word) - 1, max(len(utf8) - len(word) + 1, 0)
    n_whole = n_starts - n_starts % BYTES_AT_ONCE
    for first in range(0, n_whole, BYTES_AT_ONCE):
        starts = letters_equal(utf8, first, word[0]) & letters_equal(utf8, first + last, word[last])
        while starts:
            start, starts = first + trailing_zeros(starts), starts & (starts - 1)
            if is_word_at(utf8, start, word):
                return start
    for start in range(n_whole, n_starts):
        if is_word_at(utf8, start, word):
            return start
    return NOT_FOUND
