"""Splitting lines of UTF-8 into rows of labels.

Fields are numbered as they are written. Padding and quotes then come off once for each distinct field.
"""

import numpy as np

from parallel_mining.kernels.arrays import Array, Bytes, Rows, Texts
from parallel_mining.kernels.intrinsics import (
    BYTES_AT_ONCE,
    bytes_equal,
    load,
    load_word,
    popcount,
    trailing_zeros,
)
from parallel_mining.kernels.toolchain.calling import inline, kernel
from parallel_mining.kernels.vocabulary import Vocabulary, intern

# How splitting ends.
DONE, TOO_MANY_LABELS, OPEN_QUOTE = range(3)
# Unicode's spaces outside ASCII as UTF-8, and the byte-order mark, which joined files have in their midst.
TWO_BYTE_SPACES = (0xC285, 0xC2A0)
THREE_BYTE_SPACES = (0xE19A80, 0xE280A8, 0xE280A9, 0xE280AF, 0xE2819F, 0xE38080, 0xEFBBBF)
EN_QUAD, HAIR_SPACE = 0xE28080, 0xE2808A
MOST_FIELDS_OF_STRETCH = BYTES_AT_ONCE // 2
QUOTE_BYTE, SPACE_BYTE, TAB_BYTE, LINE_FEED, RETURN_BYTE = b'" \t\n\r'


def padded(utf8: bytes) -> Array:
    """A copy of whole lines, with zeros after them for kernels that read `BYTES_AT_ONCE`."""
    return np.concatenate((np.frombuffer(utf8, np.uint8), np.zeros(BYTES_AT_ONCE, np.uint8)))


@kernel
def count_lines(utf8: Bytes) -> int:
    n_lines, n_whole = 0, len(utf8) - len(utf8) % BYTES_AT_ONCE
    for first in range(0, n_whole, BYTES_AT_ONCE):
        n_lines += popcount(bytes_equal(load(utf8, first), LINE_FEED))
    for byte in utf8[n_whole:]:
        n_lines += byte == LINE_FEED
    return n_lines


@inline
def is_space(utf8: Bytes, start: int, stop: int) -> bool:
    """Whether these bytes are one character of padding."""
    code = 0
    for position in range(start, stop):
        code = code << 8 | utf8[position]
    if stop - start == 1:
        return code == SPACE_BYTE or TAB_BYTE <= code <= RETURN_BYTE
    if stop - start == 2:
        return code in TWO_BYTE_SPACES
    return EN_QUAD <= code <= HAIR_SPACE or code in THREE_BYTE_SPACES


@inline
def trim(utf8: Bytes, start: int, stop: int) -> tuple[int, int]:
    width = 1
    while width <= min(3, stop - start):
        if is_space(utf8, start, start + width):
            start, width = start + width, 1
        elif is_space(utf8, stop - width, stop):
            stop, width = stop - width, 1
        else:
            width += 1
    return start, stop


@inline
def padding_start(utf8: Bytes, stop: int, separator: int) -> int:
    """Where the padding starts that ends here. It lies within one field."""
    width = 1
    while width <= min(3, stop) and utf8[stop - 1] != separator and utf8[stop - 1] != LINE_FEED:
        if is_space(utf8, stop - width, stop):
            stop, width = stop - width, 1
        else:
            width += 1
    return stop


@inline
def closing_quote(utf8: Bytes, opening: int, stop: int) -> int:
    """Where the quote is closed, on its own line and before `stop`; otherwise `stop`."""
    position = opening + 1
    while position < stop and utf8[position] != LINE_FEED:
        if utf8[position] == QUOTE_BYTE:
            if position + 1 == stop or utf8[position + 1] != QUOTE_BYTE:
                return position
            position += 1
        position += 1
    return stop


@inline
def field_ends(
    text: Bytes, first: int, marks: int, separator: int, start: int, quoted_until: int
) -> tuple[int, int]:
    """The marks of a stretch that are neither quotes nor within them, and where the last quotes end."""
    ends = 0
    while marks:
        position, mark, marks = first + trailing_zeros(marks), marks & -marks, marks & (marks - 1)
        if position < quoted_until:
            continue
        if text[position] != QUOTE_BYTE:
            start, ends = position + 1, ends | mark
        # Only a quote that opens its field hides separators; any other is an inch sign or the like.
        elif start == position or padding_start(text, position, separator) <= start:
            quoted_until = closing_quote(text, position, len(text)) + 1
    return ends, quoted_until


@kernel
def split_fields(text: Bytes, separator: int, fields: Vocabulary, rows: Rows) -> tuple[int, int]:
    """Make a row of each line of a `padded` text. Returns the outcome and the lines done."""
    offsets, items = rows
    most_fields, twin = len(fields.texts.offsets) - 1, TAB_BYTE if separator == SPACE_BYTE else separator
    start = quoted_until = n_lines = n_entries = offsets[0] = 0
    for first in range(0, len(text) - BYTES_AT_ONCE, BYTES_AT_ONCE):
        if fields.size[0] + MOST_FIELDS_OF_STRETCH > most_fields:
            return TOO_MANY_LABELS, n_lines
        stretch = load(text, first)
        quotes, line_ends = bytes_equal(stretch, QUOTE_BYTE), bytes_equal(stretch, LINE_FEED)
        ends = line_ends | bytes_equal(stretch, separator) | bytes_equal(stretch, twin)
        if quotes or first < quoted_until:
            ends, quoted_until = field_ends(text, first, ends | quotes, separator, start, quoted_until)
        while ends:
            position, ends = first + trailing_zeros(ends), ends & (ends - 1)
            if start < position:
                items[n_entries] = intern(fields, text, start, position, load_word(text, start))
                n_entries += 1
            offsets[n_lines + 1] = n_entries
            start, n_lines = position + 1, n_lines + (text[position] == LINE_FEED)
        if quoted_until > len(text):
            return OPEN_QUOTE, n_lines
    return DONE, n_lines


@kernel
def tidy_fields(fields: Texts) -> None:
    """Turn fields into labels, in place: no padding, no enclosing quotes, doubled quotes single."""
    offsets, utf8 = fields
    field_start = n_bytes = 0
    for field in range(len(offsets) - 1):
        start, stop = trim(utf8, field_start, offsets[field + 1])
        is_quoted = (
            start < stop and utf8[start] == QUOTE_BYTE and closing_quote(utf8, start, stop) == stop - 1
        )
        if is_quoted:
            start, stop = trim(utf8, start + 1, stop - 1)
        while start < stop:
            byte = utf8[n_bytes] = utf8[start]
            n_bytes += 1
            start += 2 if is_quoted and byte == QUOTE_BYTE else 1
        field_start, offsets[field + 1] = offsets[field + 1], n_bytes


@kernel
def drop_blank_rows(rows: Rows, labels: Texts) -> int:
    """Drop the rows that have no label but empty ones, in place. Returns how many rows are left."""
    offsets, items = rows
    start = n_rows = 0
    for row in range(len(offsets) - 1):
        stop = offsets[row + 1]
        for position in range(start, stop):
            if labels.offsets[items[position]] < labels.offsets[items[position] + 1]:
                # The empty labels of the rows dropped before this one become its own, and do no harm.
                n_rows += 1
                offsets[n_rows] = stop
                break
        start = stop
    return n_rows
