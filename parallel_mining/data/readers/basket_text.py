"""The basket form: one basket a line, its items apart by a separator."""

import itertools
import logging
import re
from collections.abc import Iterator

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data.numbering import LabelledRows
from parallel_mining.data.readers.lines import CHUNK_BYTES, Lines, read_lines
from parallel_mining.data.readers.options import ReaderOptions, name_of
from parallel_mining.data.readers.separators import SPACE, SeparatorFinder
from parallel_mining.errors import InputError
from parallel_mining.kernels import tokenizing
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.vocabulary import Vocabulary

FEWEST_TABLE_ROWS = 20
ARFF = re.compile(rb"^\s*@relation\b", re.IGNORECASE | re.MULTILINE)
ARFF_BYTES = 1 << 15
COMMENT = re.compile(rb"[#%]+ |@CONVERTED|```")
# Excel's way of naming the separator, on a line of its own.
SEPARATOR_LINE = re.compile(rb"sep=([,;|\t])\n")

log = logging.getLogger("parallel_mining")


def read_basket_text(path: str, options: ReaderOptions, job: Job) -> Iterator[LabelledRows]:
    finder, splitter = SeparatorFinder(path, options.separator), _Splitter(path)

    def chunks() -> Iterator[tuple[Lines, str]]:
        for lines in read_lines(path, options.encoding, job.journal):
            if lines.first_line == 1:
                if not options.format and ARFF.search(lines.utf8, 0, ARFF_BYTES):
                    raise _other_form(path, "an ARFF file")
                if not options.format and COMMENT.match(lines.utf8):
                    raise _other_form(path, "a comment")
                if named := SEPARATOR_LINE.match(lines.utf8):
                    finder.settle_unless_given(named[1].decode())
                    lines = Lines(lines.utf8[named.end() :], 2, lines.n_lines - 1)
            yield lines, finder.separator_of(lines)

    n_baskets = 0
    for block in splitter.split_all(chunks(), job):
        if not n_baskets and not options.format and finder.separator != SPACE and _has_header(block.rows):
            raise _other_form(path, "the header of a table or of order lines")
        n_baskets += block.rows.n_rows
        yield block
    finder.report_doubt()
    if not n_baskets:
        log.warning("%s holds no baskets", path)
        return
    separated = f", {name_of(finder.separator)}-separated" if finder.separator else ""
    log.info("Read %s baskets from %s%s", f"{n_baskets:,}", path, separated)


class _Splitter:
    def __init__(self, path: str) -> None:
        self._path = path
        # The table of a chunk's fields is kept small, to stay in the cache, until a chunk overfills it.
        self._most_fields = 1 << 14

    def split_all(self, chunks: Iterator[tuple[Lines, str]], job: Job) -> Iterator[LabelledRows]:
        """On threads, except that very long lines go one at a time, to bound the memory."""
        for is_long, run in itertools.groupby(chunks, lambda chunk: len(chunk[0].utf8) > 4 * CHUNK_BYTES):
            yield from (map if is_long else job.map)(lambda chunk: self._split(*chunk), run)

    def _split(self, lines: Lines, separator: str) -> LabelledRows:
        text = np.frombuffer(lines.utf8, np.uint8)
        roles = np.full(256, tokenizing.ORDINARY, np.uint8)
        roles[list(b" \t") if separator == SPACE else ord(separator)] = tokenizing.SEPARATOR
        roles[ord("\n")], roles[ord('"')] = tokenizing.LINE_END, tokenizing.QUOTE
        rows = Rows(np.empty(lines.n_lines + 1, np.int64), np.empty(len(text) // 2, np.int32))
        while True:
            fields = Vocabulary.with_room(min(self._most_fields, len(text)), len(text))
            outcome, n_lines = tokenizing.split_fields(text, roles, fields, rows)
            if outcome != tokenizing.TOO_MANY_LABELS:
                break
            self._most_fields = 4 * int(fields.size[0])
        if outcome == tokenizing.OPEN_QUOTE:
            raise InputError(
                f"{self._path}, line {lines.first_line + n_lines}: a quote opens a label and is not closed "
                "on this line; close it, or take the line break out of the label"
            )
        tokenizing.tidy_fields(fields.known)
        n_rows = tokenizing.drop_blank_rows(rows, fields.known)
        return LabelledRows(
            Rows(rows.offsets[: n_rows + 1], rows.items[: rows.offsets[n_rows]]), fields.known
        )


def _has_header(rows: Rows) -> bool:
    """Whether the first row is the longest, and its labels never come again, though others do."""
    if rows.n_rows < FEWEST_TABLE_ROWS or not 2 <= (width := rows.offsets[1]) == rows.lengths.max():
        return False
    recurs = np.bincount(rows.items)[rows.items] > 1
    # A table's ids and amounts seldom recur, but its shape gives it away.
    is_table = np.median(rows.lengths) >= max(width - 1, 2)
    return bool(not recurs[:width].any() and recurs.mean() > (1 / 3 if is_table else 4 / 5))


def _other_form(path: str, form: str) -> InputError:
    return InputError(
        f"{path}, line 1: this looks like {form}, but every line is read as a basket; "
        "leave only baskets in the file or, if this is one, give --format basket"
    )
