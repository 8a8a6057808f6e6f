"""The basket form: one basket a line, its items apart by a separator."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from parallel_mining.data.labels import Labels
from parallel_mining.data.numbering import Block, LabelledRows
from parallel_mining.data.readers.lines import CHUNK_BYTES, Lines, Text
from parallel_mining.data.readers.looks import require_baskets
from parallel_mining.data.readers.options import name_of
from parallel_mining.data.readers.reading import Reading
from parallel_mining.data.readers.separators import SPACE, SeparatorFinder
from parallel_mining.errors import InputError
from parallel_mining.kernels import tokenizing
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.vocabulary import Vocabulary


def read_basket_text(text: Text, reading: Reading) -> Iterator[Block]:
    options = reading.options
    if options.header:
        text.drop(text.start.removesuffix(text.start.lstrip()).count("\n") + 1)
        reading.skip(1, "of header")
    finder, splitter = SeparatorFinder(text), _Splitter(text.name, bool(options.id))
    for lines in text:
        separator = finder.separator_of(lines)
        if lines.first_line == text.first_line and not options.format:
            require_baskets(text, separator, reading)
        split = partial(splitter.split, lines, separator)
        # Very long lines are split one at a time, to bound the memory.
        yield split() if len(lines.utf8) > 2 * CHUNK_BYTES else split
    finder.report_doubt()
    reading.form = f"{name_of(finder.separator)}-separated baskets" if finder.separator else "baskets"


class _Splitter:
    def __init__(self, path: str, has_ids: bool) -> None:
        self._path, self._has_ids = path, has_ids
        # The table of a chunk's fields is kept small, to stay in the cache, until a chunk overfills it.
        self._most_fields = 1 << 14

    def split(self, lines: Lines, separator: str) -> LabelledRows:
        text = tokenizing.padded(lines.utf8)
        rows = Rows(np.empty(lines.n_lines + 1, np.int64), np.empty(len(text) // 2, np.int32))
        while True:
            fields = Vocabulary.with_room(min(self._most_fields, len(text)), len(text))
            outcome, n_lines = tokenizing.split_fields(text, ord(separator), fields, rows)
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
        block = LabelledRows(
            Rows(rows.offsets[: n_rows + 1], rows.items[: rows.offsets[n_rows]]), fields.known
        )
        return self._with_ids(block, lines, separator) if self._has_ids else block

    def _with_ids(self, block: LabelledRows, lines: Lines, separator: str) -> LabelledRows:
        """Take each row's first label for its id."""
        mark = re.escape(separator.encode())
        if separator != SPACE and (
            found := re.search(rb'(?m)^[ "]*%b[ "%b]*[^\s"%b]' % (mark, mark, mark), lines.utf8)
        ):
            raise InputError(f"{self._path}, line {lines.line_at(found.start())}: the basket has no id")
        rows, labels = block.rows, Labels(block.labels)
        rows = rows.where(np.ones(rows.n_rows, bool), np.diff(block.labels.offsets)[rows.items] > 0)
        is_item = np.ones(len(rows.items), bool)
        is_item[rows.offsets[:-1]] = False
        has_items = rows.lengths > 1
        ids = labels.take(rows.items[~is_item][has_items])
        return LabelledRows(rows.where(has_items, is_item), block.labels, ids.texts)
