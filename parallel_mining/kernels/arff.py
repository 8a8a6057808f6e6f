"""Respelling lines of ARFF as CSV: first their quotes and comments, then their tabs and sparse rows."""

from parallel_mining.kernels.arrays import Bytes, Int64s, Texts
from parallel_mining.kernels.records import LINE_FEED, NO_QUOTE, QUOTE, SPACE, TAB
from parallel_mining.kernels.runs import copy_exactly
from parallel_mining.kernels.toolchain.calling import inline, kernel

APOSTROPHE, BACKSLASH, PERCENT, COMMA, OPEN_BRACE, CLOSE_BRACE, ZERO, NINE, POINT, AT = b"'\\%,{}09.@"
LETTER_N, LETTER_R, LETTER_T = b"nrt"
OMITTED = 0
MALFORMED = -1


@inline
def closing_quote(text: Bytes, opening: int) -> int:
    position = opening + 1
    while text[position] != text[opening]:
        position += text[position] == BACKSLASH
        if text[position] == LINE_FEED:
            return NO_QUOTE
        position += 1
    return position


@inline
def put(csv: Bytes, n_written: int, byte: int) -> int:
    csv[n_written] = byte
    return n_written + 1


@inline
def put_quoted(text: Bytes, opening: int, closing: int, csv: Bytes, n_written: int) -> int:
    n_written, is_escaped = put(csv, n_written, QUOTE), False
    for position in range(opening + 1, closing):
        byte = int(text[position])
        if is_escaped:
            byte = SPACE if byte in (LETTER_N, LETTER_R) else TAB if byte == LETTER_T else byte
        is_escaped = byte == BACKSLASH and not is_escaped
        if byte == QUOTE:
            n_written = put(csv, n_written, QUOTE)
        if not is_escaped:
            n_written = put(csv, n_written, byte)
    return put(csv, n_written, QUOTE)


@kernel
def requote(text: Bytes, csv: Bytes) -> int:
    """Write whole lines with CSV's quotes and no comments, in twice their size at most. Returns the size."""
    position = n_written = 0
    follows_gap, is_in_value, is_declaring = True, False, False
    while position < len(text):
        byte = text[position]
        if follows_gap and byte == PERCENT:
            while text[position] != LINE_FEED:
                position += 1
            continue
        may_open = follows_gap and not is_in_value and byte in (QUOTE, APOSTROPHE)
        closing = closing_quote(text, position) if may_open else NO_QUOTE
        if closing == NO_QUOTE:
            n_written, position = put(csv, n_written, byte), position + 1
        else:
            n_written, position = put_quoted(text, position, closing, csv, n_written), closing + 1
        follows_gap = byte <= SPACE or byte in (COMMA, OPEN_BRACE)
        if not follows_gap:
            # The words of a declaration and a sparse row's index only lead up to a value.
            is_declaring |= byte == AT and not is_in_value
            is_in_value |= not (is_declaring or ZERO <= byte <= NINE)
        elif byte != SPACE:
            is_in_value = is_declaring = False
    return n_written


@inline
def after_padding(text: Bytes, position: int) -> int:
    while text[position] in (SPACE, TAB):
        position += 1
    return position


@inline
def value_end(text: Bytes, start: int, other_end: int) -> int:
    """The first comma or `other_end` that is not within quotes, or the line's end."""
    position, is_within = start, False
    while text[position] != LINE_FEED and (is_within or text[position] not in (COMMA, other_end)):
        is_within ^= text[position] == QUOTE and text[start] == QUOTE
        position += 1
    return position


@inline
def put_value(text: Bytes, start: int, stop: int, csv: Bytes, n_written: int) -> int:
    copy_exactly(text, start, stop, csv, n_written)
    return put(csv, n_written + stop - start, COMMA)


@inline
def put_dense_row(text: Bytes, start: int, csv: Bytes, n_written: int) -> tuple[int, int]:
    """Returns the line's end, or `MALFORMED` if it has a weight; and the size written."""
    while True:
        stop = value_end(text, start, TAB)
        n_written, following = put_value(text, start, stop, csv, n_written), after_padding(text, stop)
        if text[following] == LINE_FEED:
            is_weight = text[start] == OPEN_BRACE and (
                ZERO <= text[start + 1] <= NINE or text[start + 1] == POINT
            )
            return MALFORMED if is_weight else following, n_written
        start = after_padding(text, following + (text[following] == COMMA))


@inline
def find_sparse_values(text: Bytes, brace: int, starts: Int64s) -> int:
    """Note where each attribute's value starts. Returns the line's end, or `MALFORMED`."""
    starts[:] = OMITTED
    position = after_padding(text, brace + 1)
    while text[position] != CLOSE_BRACE:
        index = 0
        while ZERO <= text[position] <= NINE and index < len(starts):
            index, position = 10 * index + int(text[position]) - ZERO, position + 1
        start = after_padding(text, position)
        stop = value_end(text, start, CLOSE_BRACE)
        if index >= len(starts) or not position < start < stop:
            return MALFORMED
        starts[index], position = start, after_padding(text, stop + (text[stop] == COMMA))
    position = after_padding(text, position + 1)
    return position if text[position] == LINE_FEED else MALFORMED


@inline
def put_sparse_row(text: Bytes, starts: Int64s, omitted: Texts, csv: Bytes, n_written: int) -> int:
    for index in range(len(starts)):
        if starts[index] == OMITTED:
            start, stop = omitted.offsets[index], omitted.offsets[index + 1]
            n_written = put_value(omitted.utf8, start, stop, csv, n_written)
        else:
            start = starts[index]
            n_written = put_value(text, start, value_end(text, start, CLOSE_BRACE), csv, n_written)
    return n_written


@kernel
def fill_in(
    text: Bytes, position: int, omitted: Texts, starts: Int64s, enough: int, csv: Bytes
) -> tuple[int, int, int]:
    """Write requoted lines as rows of commas, until there are `enough` bytes or a line is malformed.

    `csv` has room for one row more. Returns where the next line starts, and the bytes and lines written.
    """
    n_written = n_lines = 0
    while position < len(text) and n_written < enough:
        start = after_padding(text, position)
        if text[start] == OPEN_BRACE:
            line_end = find_sparse_values(text, start, starts)
            row_end = put_sparse_row(text, starts, omitted, csv, n_written)
        else:
            line_end, row_end = put_dense_row(text, start, csv, n_written)
        if line_end == MALFORMED:
            break
        position, n_written, n_lines = line_end + 1, put(csv, row_end - 1, LINE_FEED), n_lines + 1
    return position, n_written, n_lines
