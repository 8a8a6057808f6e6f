"""A list that moves on to scratch space when its allowance of memory is used up."""

import copy
import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from parallel_mining.errors import OutputError
from parallel_mining.kernels.arrays import nbytes


class _Spilled(NamedTuple):
    position: int
    size: int


class Spool[Piece: tuple[Any, ...]]:
    """Named tuples of arrays. The scratch file has no name, so even a killed process leaves nothing."""

    def __init__(self, allowance: int, pieces: Iterable[Piece] = ()) -> None:
        self.allowance = allowance
        self.bytes_held = 0
        self.bytes_spilled = 0
        self._pieces: list[Piece | _Spilled] = []
        self._scratch: int | None = None
        # A view must keep the spool alive whose end would close the scratch file.
        self._keeper_of_scratch: Spool[Piece] | None = None
        self._lock = threading.Lock()
        for piece in pieces:
            self.append(piece)

    def __len__(self) -> int:
        return len(self._pieces)

    def __getitem__(self, index: int) -> Piece:
        piece = self._pieces[index]
        if isinstance(piece, _Spilled):
            assert self._scratch is not None
            return pickle.loads(os.pread(self._scratch, piece.size, piece.position))
        return piece

    def __iter__(self) -> Iterator[Piece]:
        return (self[index] for index in range(len(self)))

    def append(self, piece: Piece) -> None:
        """Add a piece, from any thread."""
        n_bytes = nbytes(piece)
        with self._lock:
            if self.bytes_held + n_bytes <= self.allowance:
                self.bytes_held += n_bytes
                self._pieces.append(piece)
            else:
                self._pieces.append(self._spill(piece))

    def since(self, first: int) -> Spool[Piece]:
        """The pieces from this one on, to be read or drained."""
        view = copy.copy(self)
        view._pieces, view._keeper_of_scratch = self._pieces[first:], self
        return view

    def reorder(self, order: Iterable[int]) -> None:
        self._pieces = [self._pieces[index] for index in order]

    def drain(self) -> Iterator[Piece]:
        """Yield each piece once, and let go of it."""
        while self._pieces:
            piece = self[0]
            if not isinstance(self._pieces.pop(0), _Spilled):
                self.bytes_held -= nbytes(piece)
            yield piece

    def _spill(self, piece: Piece) -> _Spilled:
        with using_scratch_space():
            if self._scratch is None:
                with tempfile.TemporaryFile() as nameless:
                    self._scratch = os.dup(nameless.fileno())
                weakref.finalize(self, os.close, self._scratch)
            with os.fdopen(self._scratch, "ab", closefd=False) as scratch:
                pickle.dump(piece, scratch, protocol=5)
                start, self.bytes_spilled = self.bytes_spilled, scratch.tell()
        return _Spilled(start, self.bytes_spilled - start)


@contextmanager
def using_scratch_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"cannot write scratch data to {tempfile.gettempdir()}: {error.strerror}; "
            "set TMPDIR to a folder with more room, or raise --memory"
        ) from error


def in_groups[Member](
    pieces: Iterable[Member], most_bytes: float, size_of: Callable[[Any], int] = nbytes
) -> Iterator[list[Member]]:
    """Runs of pieces that keep to a size, unless one piece alone is larger."""
    group: list[Member] = []
    n_bytes = 0
    for piece in pieces:
        size = size_of(piece)
        if group and n_bytes + size > most_bytes:
            yield group
            group, n_bytes = [], 0
        group.append(piece)
        n_bytes += size
    if group:
        yield group
