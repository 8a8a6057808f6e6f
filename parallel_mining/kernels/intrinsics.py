"""Processor instructions that kernels call like functions. `toolchain/lowering.py` gives each its code.

Words are signed 64-bit integers throughout, because numba turns a mix of signed and unsigned into floats.
"""

from typing import Any

from parallel_mining.kernels.arrays import Array

WORD_BITS = 64
LANES = 8
VECTOR_BITS = LANES * WORD_BITS
VECTOR_CELLS = 2 * LANES
BYTES_AT_ONCE = 8 * LANES


class Vector:
    """Eight words at once: one AVX-512 register, or several narrower ones. Operators work lane by lane."""

    def __and__(self, other: Vector) -> Vector:
        raise NotImplementedError

    __or__ = __xor__ = __add__ = __lshift__ = __rshift__ = __and__


def load(words: Array, position: int) -> Vector:
    """The eight words from `position` on."""
    raise NotImplementedError


def load_word(utf8: Array, position: int) -> int:
    """The eight bytes from `position` on. The first is the lowest."""
    raise NotImplementedError


def store(words: Array, position: int, vector: Vector) -> None:
    """Write eight words from `position` on."""
    raise NotImplementedError


def store_lanes(array: Array, position: int, vector: Vector, lanes: int) -> None:
    """Write the lanes whose bits are set, side by side, as the array's type. All eight places may be written."""
    raise NotImplementedError


def vector_of(words: tuple[int, ...]) -> Vector:
    """Eight words, a lane each."""
    raise NotImplementedError


def broadcast(word: int) -> Vector:
    """The same word in every lane."""
    raise NotImplementedError


def lane_sum(vector: Vector) -> int:
    """The sum of the lanes."""
    raise NotImplementedError


def lane_sums(vectors: tuple[Vector, ...]) -> Vector:
    """The `lane_sum` of each of eight vectors, in half the steps."""
    raise NotImplementedError


def maximum(left: Vector, right: Vector) -> Vector:
    """The greater of each two lanes."""
    raise NotImplementedError


def lanes_at_least(left: Vector, right: Vector) -> int:
    """A bit for each lane in which `left` is not the lesser."""
    raise NotImplementedError


def inserted(cells: Vector, cell: int) -> Vector:
    """Sixteen rising 32-bit numbers with one more in its place, and without the greatest."""
    raise NotImplementedError


def add_where_above(counts: Vector, cells: Vector, cell: int) -> Vector:
    """Sixteen 32-bit counts, with 1 added to each whose number in `cells` is greater than `cell`."""
    raise NotImplementedError


def bytes_equal(vector: Vector, byte: int) -> int:
    """A bit for each of the 64 bytes that is this one."""
    raise NotImplementedError


def byte_minimum(left: Vector, right: Vector) -> Vector:
    """The lesser of each two unsigned bytes."""
    raise NotImplementedError


def byte_excess(left: Vector, right: Vector) -> Vector:
    """Each unsigned byte of `left` less that of `right`, or 0 if that is greater."""
    raise NotImplementedError


def byte_product(left: Vector, right: Vector) -> Vector:
    """The product of each two unsigned bytes, over 255 and rounded."""
    raise NotImplementedError


def popcount(bits: Any) -> Any:
    """The number of set bits of a word, or of each lane of a vector."""
    raise NotImplementedError


def trailing_zeros(word: int) -> int:
    """The position of the lowest set bit; 64 for zero."""
    raise NotImplementedError


def shift_right(word: int, places: int) -> int:
    """A right shift that brings in zeros."""
    raise NotImplementedError


def multiply_high(left: int, right: int) -> int:
    """The upper word of the unsigned 128-bit product."""
    raise NotImplementedError


def extract_bits(word: int, mask: int) -> int:
    """The bits of `word` under `mask`, packed to the right (x86's pext, or a loop where that is slow)."""
    raise NotImplementedError


def prefetch(array: Array, position: int) -> None:
    """Ask for an element to be brought into the cache. Any position is safe."""
    raise NotImplementedError


def read_file(array: Array, position: int, file: int, n_bytes: int, offset: int) -> int:
    """The C library's pread, into the array from `position` on. Returns the number of bytes read."""
    raise NotImplementedError
