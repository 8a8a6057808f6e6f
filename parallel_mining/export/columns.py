"""What every writer takes: batches of columns, whose lists of labels are rows of item ids."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from parallel_mining.data.labels import Labels
from parallel_mining.kernels.arrays import Array, Rows, Texts
from parallel_mining.kernels.formatting import SLACK

# A `Rows` for each column of kind LABELS, a `Coded` for each of kind TEXT, and else a 64-bit array.
type Columns = Sequence[Any]


class Field(NamedTuple):
    """`kind` is LABELS, INTEGER, FLOAT or TEXT of `kernels.formatting`. Integers are not negative."""

    name: str
    kind: int


class Coded(NamedTuple):
    """A text in each row: row r has `texts[codes[r]]`. The codes are 32-bit."""

    texts: Labels
    codes: Array


class Encoder(ABC):
    """Makes a piece of output from a batch, on any rank and thread.

    `widths[i]` is about how many bytes item `i` adds to a piece, by which batches are kept small.
    """

    widths: Array

    @abstractmethod
    def encode(self, columns: Columns) -> Any:
        """A piece that can be sent to the root."""


class Writer(Encoder):
    @abstractmethod
    def write(self, pieces: Iterable[Any], file: BinaryIO) -> None:
        """Join the pieces to a whole file, on the root."""


def n_rows_of(columns: Columns) -> int:
    first = columns[0]
    return (
        first.n_rows if isinstance(first, Rows) else len(first.codes if isinstance(first, Coded) else first)
    )


def padded_texts(strings: Iterable[bytes]) -> Texts:
    """Strings with the slack after them that the formatting kernels read."""
    utf8, offsets = bytearray(), array("q", [0])
    for string in strings:
        utf8 += string
        offsets.append(len(utf8))
    utf8 += bytes(SLACK)
    return Texts(np.frombuffer(offsets, np.int64), np.frombuffer(utf8, np.uint8))
