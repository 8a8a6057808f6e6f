"""Turning columns into lines of text or into Arrow's strings, by copying bytes that were prepared once."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Bytes, Int32s, Int64s, Int64Table, Texts
from parallel_mining.kernels.intrinsics import VECTOR_BITS, load, store
from parallel_mining.kernels.toolchain.calling import inline, kernel

# Bytes are copied a vector at a time, so every source and target has this many to spare at its end.
SLACK = VECTOR_BITS // 8
LABELS, INTEGER, FLOAT, TEXT = range(4)
ZERO = ord("0")


class Cells(NamedTuple):
    """A batch of columns, with a row of `values` for each.

    That row holds offsets into `items` for lists, the integers themselves, or positions in `words`,
    where floats and texts are spelled.
    """

    kinds: Int64s
    values: Int64Table
    items: Int32s
    words: Texts


class Wording(NamedTuple):
    """Each label ends in the separator. `literals` stand before each column, and after the last."""

    labels: Texts
    separator_length: int
    literals: Texts


@inline
def put_text(texts: Texts, text: int, target: Bytes, position: int) -> int:
    start = texts.offsets[text]
    length = texts.offsets[text + 1] - start
    store(target, position, load(texts.utf8, start))
    done = SLACK
    while done < length:
        store(target, position + done, load(texts.utf8, start + done))
        done += SLACK
    return position + length


@inline
def put_integer(value: int, target: Bytes, position: int) -> int:
    """Write a number that is not negative."""
    stop, rest = position + 1, value
    while rest >= 10:
        stop, rest = stop + 1, rest // 10
    for place in range(stop - 1, position - 1, -1):
        target[place] = ZERO + value % 10
        value //= 10
    return stop


@kernel
def format_lines(cells: Cells, wording: Wording, lines: Bytes) -> int:
    """Returns the number of bytes written. `values` has one column more than there are lines."""
    kinds, values, items, words = cells
    position = 0
    for row in range(values.shape[1] - 1):
        for column in range(len(kinds)):
            position = put_text(wording.literals, column, lines, position)
            value = values[column, row]
            if kinds[column] == LABELS:
                stop = values[column, row + 1]
                for entry in range(value, stop):
                    position = put_text(wording.labels, items[entry], lines, position)
                position -= wording.separator_length * (stop > value)
            elif kinds[column] == INTEGER:
                position = put_integer(value, lines, position)
            else:
                position = put_text(words, value, lines, position)
        position = put_text(wording.literals, len(kinds), lines, position)
    return position


@kernel
def spelled_length(labels: Texts, items: Int32s) -> int:
    length = 0
    for item in items:
        length += labels.offsets[item + 1] - labels.offsets[item]
    return length


@kernel
def spell_out(labels: Texts, items: Int32s, offsets: Int32s, utf8: Bytes) -> None:
    position = offsets[0] = 0
    for entry in range(len(items)):
        position = put_text(labels, items[entry], utf8, position)
        offsets[entry + 1] = position
