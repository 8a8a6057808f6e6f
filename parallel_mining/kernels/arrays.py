"""The array types of kernel signatures, and the shapes that several kernels share."""

import mmap
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Layout(NamedTuple):
    """What a kernel expects of an array, besides being C-contiguous."""

    dtype: np.dtype[Any]
    ndim: int = 1


type Array = NDArray[Any]
Bytes = Annotated[Array, Layout(np.dtype(np.uint8))]
Int32s = Annotated[Array, Layout(np.dtype(np.int32))]
Int64s = Annotated[Array, Layout(np.dtype(np.int64))]
Floats = Annotated[Array, Layout(np.dtype(np.float64))]
ByteTable = Annotated[Array, Layout(np.dtype(np.uint8), 2)]
Int32Table = Annotated[Array, Layout(np.dtype(np.int32), 2)]
Int64Table = Annotated[Array, Layout(np.dtype(np.int64), 2)]

CACHE_LINE = 64


class Rows(NamedTuple):
    """Sets of item ids. Row r is `items[offsets[r]:offsets[r + 1]]`, and `offsets[0]` is 0."""

    offsets: Int64s
    items: Int32s

    @classmethod
    def from_lengths(cls, lengths: Array, items: Array) -> Rows:
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
        return cls(offsets, np.ascontiguousarray(items, np.int32))

    @classmethod
    def joined(cls, parts: Iterable[Rows]) -> Rows:
        parts = [NO_ROWS, *parts]
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.from_lengths(lengths, np.concatenate([part.items for part in parts]))

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def between(self, start: int, stop: int) -> Rows:
        offsets = self.offsets[start : stop + 1]
        return Rows(offsets - offsets[0] if start else offsets, self.items[offsets[0] : offsets[-1]])

    def where(self, is_row_kept: Array, is_entry_kept: Array | bool = True) -> Rows:
        is_kept = np.repeat(is_row_kept, self.lengths) & is_entry_kept
        if is_kept.all():
            return Rows.from_lengths(self.lengths[is_row_kept], self.items)
        n_before = np.concatenate(([0], is_kept.cumsum()))[self.offsets]
        return Rows.from_lengths(np.diff(n_before)[is_row_kept], self.items[is_kept])


NO_ROWS = Rows(np.zeros(1, np.int64), np.empty(0, np.int32))


class Texts(NamedTuple):
    """UTF-8 strings laid end to end. String s is `utf8[offsets[s]:offsets[s + 1]]`."""

    offsets: Int64s
    utf8: Bytes


class Tree(NamedTuple):
    """A prefix tree in preorder: a node's parent is the last node before it that is one less deep.

    A node at depth 0 is a single item. In a result, `~item` marks an optional item: see `Segment`.
    """

    depths: Int32s
    items: Int32s

    @classmethod
    def joined(cls, parts: Iterable[Tree]) -> Tree:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def height(self) -> int:
        """The most items on a path."""
        return int(self.depths.max(initial=-1)) + 1


NO_TREE = Tree(np.empty(0, np.int32), np.empty(0, np.int32))


def aligned_words(length: int) -> Array:
    """Zeroed 64-bit words that start on a cache line, so that no vector load straddles two."""
    words = np.zeros(length + CACHE_LINE // 8, np.int64)
    skip = -words.ctypes.data % CACHE_LINE // 8
    return words[skip : skip + length]


def fresh_pages(n_bytes: int) -> Array:
    """Zeroed bytes on huge pages, which fault far less often, and which go back to the system when dropped."""
    pages = mmap.mmap(-1, n_bytes, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)


def nbytes(arrays: tuple[Any, ...]) -> int:
    """The size of the arrays in a named tuple, nested ones included."""
    return sum(nbytes(part) if isinstance(part, tuple) else getattr(part, "nbytes", 0) for part in arrays)
