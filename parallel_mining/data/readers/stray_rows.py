"""Rows of delimited text that are no data: a header that comes again, and totals at the end."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from parallel_mining.data.readers.headers import is_numeric, key_of, rows_of
from parallel_mining.data.readers.lines import Lines
from parallel_mining.data.readers.reading import Reading, listed
from parallel_mining.errors import InputError
from parallel_mining.kernels.finding import NOT_FOUND, find_word

TOTAL = "(grand )?totals?:?"
# The parts of OrderNo, order_no and Order No.
WORD = re.compile(r"[A-Z]*[^ _A-Z-]+|[A-Z]+")


def without_totals(
    chunks: Iterable[Lines], names: list[str], separator: str, reading: Reading
) -> Iterator[Lines]:
    """The last row may add the others up: the word Total, or pandas' All, and nothing else but numbers."""
    mark, blank = re.escape(separator), f'{separator}" \n'.encode()
    start = rf'(?im)^[" {mark}]*({TOTAL}{"|all" if names[-1] == "All" else ""})'
    # The last chunk that is not blank comes first.
    held: list[Lines] = []
    for lines in chunks:
        if re.search(rf'[^{mark}" \n]'.encode(), lines.utf8):
            yield from held
            held.clear()
        held.append(lines)
    if held:
        rest, line_end, last = held[0].utf8.rstrip(blank).rpartition(b"\n")
        is_totals = re.fullmatch(rf'{start}[-\d.,%" {mark}]*'.encode(), last)
        if is_totals and not re.search(rf'{start}[" ]*({mark}|$)'.encode(), rest):
            held[0] = held[0]._replace(utf8=rest + line_end)
            reading.skip(1, "of totals")
    yield from held


def without_repeats(lines: Lines, header: list[str], separator: str, name: str, reading: Reading) -> Lines:
    """Files that were joined end to end repeat their header, and may quote or spell it otherwise."""
    longest = max(header, key=len)
    words = [word.encode().lower() for word in WORD.findall(longest)]
    longest_word = np.frombuffer(max(words, key=len, default=b""), np.uint8)
    if not words or find_word(np.frombuffer(lines.utf8, np.uint8), longest_word) == NOT_FOUND:
        return lines
    to_line_end = b"[ _-]*".join(map(re.escape, words)) + rf'[" ]*({re.escape(separator)}.*)?\n'.encode()
    keys = [key_of(cell) for cell in header if cell]
    lowered, kept, end = lines.utf8.lower(), [], 0
    for found in re.finditer(to_line_end, lowered):
        start = lowered.rfind(b"\n", 0, found.start()) + 1
        row, _ = next(rows_of(lines.utf8[start : found.end()].decode().lstrip("\ufeff"), separator), ([], 0))
        row_keys = [key_of(cell) for cell in row if cell]
        if row_keys == keys:
            kept.append(lines.utf8[end:start])
            end = found.end() - 1
        elif sorted(row_keys) == sorted(keys) and len(longest) > 1 and not is_numeric(header):
            raise InputError(
                f"{name}, line {lines.line_at(start)}: the header comes again in another order, "
                f"{listed(row)}; give the parts as separate files"
            )
    reading.skip(len(kept), "repeating the header")
    return lines._replace(utf8=b"".join([*kept, lines.utf8[end:]]))
