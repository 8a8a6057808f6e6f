"""Finding where delimited text may be cut, so that Arrow can parse the pieces on any thread."""

from parallel_mining.kernels.arrays import Bytes
from parallel_mining.kernels.toolchain.calling import inline, kernel

QUOTE, SPACE, TAB, DASH, LINE_FEED, RETURN = b'" \t-\n\r'
NO_STRAY = -1


@inline
def erase_if_blank(text: Bytes, start: int, stop: int, separator: int) -> int:
    """Blank rows are saved as separators, or ruled with dashes. Arrow skips returns, and they count as no line."""
    for position in range(start, stop):
        byte = text[position]
        if byte != separator and byte != SPACE and byte != TAB and byte != QUOTE and byte != DASH:
            return 0
    for position in range(start, stop):
        text[position] = RETURN
    return 1 if start < stop else 0


@kernel
def whole_records(text: Bytes, separator: int) -> tuple[int, int, int]:
    """Where the last whole record ends, where a quote opens that is not closed properly, and the blank rows.

    Spaces before an opening quote are moved inside it, since Arrow would not see the quote otherwise.
    """
    end = position = n_blank = 0
    while position < len(text):
        if text[position] == LINE_FEED:
            n_blank += erase_if_blank(text, end, position, separator)
            end = position + 1
        elif text[position] == QUOTE:
            start = position
            while start > 0 and text[start - 1] == SPACE and separator != SPACE:
                start -= 1
            if start == 0 or text[start - 1] == separator or text[start - 1] == LINE_FEED:
                text[position], text[start] = SPACE, QUOTE
                position += 1
                while position < len(text) and (text[position] != QUOTE or text[position + 1] == QUOTE):
                    position += 2 if text[position] == QUOTE else 1
                if position == len(text):
                    break
                after = position + 1
                while text[after] == SPACE and separator != SPACE:
                    after += 1
                if text[after] != separator and text[after] != LINE_FEED:
                    return end, start, n_blank
        position += 1
    return end, NO_STRAY, n_blank
