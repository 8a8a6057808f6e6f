"""Finding where delimited text may be cut, so that Arrow can parse the pieces on any thread."""

from parallel_mining.kernels.arrays import Bytes
from parallel_mining.kernels.intrinsics import BYTES_AT_ONCE, bytes_equal, load, trailing_zeros
from parallel_mining.kernels.tokenizing import padding_start
from parallel_mining.kernels.toolchain.calling import inline, kernel

QUOTE, SPACE, TAB, DASH, PLUS, COLON, LINE_FEED, RETURN = b'" \t-+:\n\r'
NO_QUOTE = NO_RULES = -1


@inline
def erase_if_blank(text: Bytes, start: int, stop: int, separator: int, shortest_rule: int) -> int:
    """Blank rows are saved as separators, or ruled with dashes. Arrow skips returns, and they count as no line."""
    has_signs, is_ruled, n_dashes = False, False, 0
    for position in range(start, stop):
        byte = text[position]
        if byte != separator and byte != SPACE and byte != TAB and byte != QUOTE:
            if byte != DASH and byte != PLUS and byte != COLON:
                return 0
            has_signs = True
        n_dashes = n_dashes + 1 if byte in (DASH, COLON) else 0
        is_ruled |= n_dashes == shortest_rule
    if has_signs and not is_ruled:
        return 0
    for position in range(start, stop):
        text[position] = RETURN
    return 1 if start < stop else 0


@inline
def opens_cell(text: Bytes, quote: int, separator: int) -> int:
    """Where the cell starts that a quote opens, or `NO_QUOTE`.

    Padding before the quote is moved inside it, since Arrow would not see the quote otherwise.
    """
    start = padding_start(text, quote, separator)
    if start > 0 and text[start - 1] != separator and text[start - 1] != LINE_FEED:
        return NO_QUOTE
    for position in range(start, quote):
        text[position + 1] = SPACE
    text[start] = QUOTE
    return start


@inline
def ends_cell(text: Bytes, after: int, separator: int) -> bool:
    while text[after] in (SPACE, TAB) and text[after] != separator:
        after += 1
    return text[after] == separator or text[after] == LINE_FEED


@kernel
def whole_records(text: Bytes, separator: int, shortest_rule: int) -> tuple[int, int, int]:
    """Where a `padded` text's last whole record ends, where a quote is not closed properly, and the blank rows."""
    end, n_blank, opened, doubled = 0, 0, NO_QUOTE, NO_QUOTE
    for first in range(0, len(text) - BYTES_AT_ONCE, BYTES_AT_ONCE):
        stretch = load(text, first)
        marks = bytes_equal(stretch, QUOTE) | bytes_equal(stretch, LINE_FEED)
        while marks:
            position, marks = first + trailing_zeros(marks), marks & (marks - 1)
            if text[position] == LINE_FEED:
                if opened == NO_QUOTE:
                    n_blank += erase_if_blank(text, end, position, separator, shortest_rule)
                    end = position + 1
            elif opened == NO_QUOTE:
                opened = opens_cell(text, position, separator)
            elif position != doubled:
                if text[position + 1] == QUOTE:
                    doubled = position + 1
                elif ends_cell(text, position + 1, separator):
                    opened = NO_QUOTE
                else:
                    return end, opened, n_blank
    return end, NO_QUOTE, n_blank


@kernel
def stack_cells(records: Bytes, separator: int, width: int, stacked: Bytes) -> tuple[int, int]:
    """Write each cell on a line of its own. Returns the bytes and the rows, or zeros if one has another width."""
    n_written = n_rows = n_cells = cell_start = 0
    is_within = False
    for byte in records:
        stacked[n_written] = byte
        is_within ^= byte == QUOTE and stacked[cell_start] == QUOTE
        if byte == RETURN or (byte == LINE_FEED and n_written == cell_start and not n_cells):
            continue
        n_written += 1
        if not is_within and byte in (separator, LINE_FEED):
            stacked[n_written - 1], cell_start, n_cells = LINE_FEED, n_written, n_cells + 1
            if byte == LINE_FEED:
                if n_cells != width:
                    return 0, 0
                n_rows, n_cells = n_rows + 1, 0
    return n_written, n_rows
