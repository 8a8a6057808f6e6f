"""Finding where delimited text may be cut, so that Arrow can parse the pieces on any thread."""

from parallel_mining.kernels.arrays import Bytes
from parallel_mining.kernels.toolchain.calling import kernel

QUOTE, SPACE, LINE_FEED = b'" \n'
NO_STRAY = -1


@kernel
def whole_records(text: Bytes, separator: int) -> tuple[int, int]:
    """Where the last whole record of these lines ends, and where a quote opens that is not closed properly.

    Spaces before an opening quote are moved inside it, since Arrow would not see the quote otherwise.
    """
    end = position = 0
    while position < len(text):
        if text[position] == LINE_FEED:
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
                    return end, start
        position += 1
    return end, NO_STRAY
