"""The formats with a line of text a row: FIMI, CSV and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import BinaryIO

import numpy as np

from parallel_mining.data.labels import Labels
from parallel_mining.export.columns import Columns, Field, Writer, n_rows_of, padded_texts
from parallel_mining.kernels.arrays import Array, Texts
from parallel_mining.kernels.formatting import (
    FLOAT,
    INTEGER,
    LABELS,
    SLACK,
    TEXT,
    Cells,
    Wording,
    format_lines,
    spelled_length,
)

LONGEST_NUMBER = 26
# Besides what JSON must escape: other controls, line separators, and marks that reorder the text around them.
UNSAFE = r"\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
UNSAFE_CHARACTER = re.compile(f"[{UNSAFE}]")
UNCLEAR_IN_FIMI = re.compile(rf"""^\(|[\s"'\\{UNSAFE}]""")
UNCLEAR_IN_BRACES = re.compile(rf'^\s|\s$|[,;{{}}"\\{UNSAFE}]')
# A spreadsheet that splits at semicolons would start a cell here.
FORMULA_START = re.compile(r";(?=\s*[=+@-])")
UNSAFE_IN_CELL = re.compile(rf"^\s*[{{=+@-]|[{UNSAFE}]|{FORMULA_START.pattern}")


def quoted(label: str) -> str:
    """The label as a JSON string that is safe to show on a terminal."""
    escaped = json.dumps(label, ensure_ascii=False)
    return UNSAFE_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", escaped)


def quoted_if_unsafe(text: str) -> str:
    return quoted(text) if UNSAFE_CHARACTER.search(text) else text


def in_braces(label: str) -> str:
    """The label as it stands in `{a, b}`."""
    return FORMULA_START.sub(r"\\u003b", quoted(label)) if UNCLEAR_IN_BRACES.search(label) else label


class Lines(Writer):
    """`literals` stand before each column and after the last. `not_finite` spells infinities and NaN.

    `escape` is for a label in a list, and `escape_text` for a text that stands alone.
    """

    def __init__(
        self,
        fields: Sequence[Field],
        labels: Labels,
        escape: Callable[[str], str],
        separator: str,
        literals: Sequence[str],
        header: str = "",
        not_finite: str | None = None,
        escape_text: Callable[[str], str] = in_braces,
    ) -> None:
        self._kinds = np.array([field.kind for field in fields], np.int64)
        self._header, self._not_finite, self._escape_text = header, not_finite, escape_text
        escaped = padded_texts((escape(label) + separator).encode() for label in labels)
        self._wording = Wording(escaped, len(separator), padded_texts(map(str.encode, literals)))
        self.widths = np.diff(escaped.offsets)

    def encode(self, columns: Columns) -> Array:
        n_rows = n_rows_of(columns)
        values = np.empty((len(self._kinds), n_rows + 1), np.int64)
        lists: list[Array] = []
        for row, kind, column in zip(values, self._kinds, columns, strict=False):
            if kind == LABELS:
                np.add(column.offsets, sum(map(len, lists)), out=row)
                lists.append(column.items)
            elif kind == INTEGER:
                row[:-1] = column
        words, text_length = padded_texts([]), 0
        if len(places := np.flatnonzero(self._kinds == FLOAT)):
            words, codes = self._spell(np.concatenate([columns[place] for place in places.tolist()]))
            values[places, :-1] = codes.reshape(len(places), n_rows)
        for place in np.flatnonzero(self._kinds == TEXT).tolist():
            texts = padded_texts(self._escape_text(text).encode() for text in columns[place].texts)
            values[place, :-1] = columns[place].codes + (len(words.offsets) - 1)
            text_length += spelled_length(texts, columns[place].codes)
            offsets = np.append(words.offsets, texts.offsets[1:] + words.offsets[-1])
            words = Texts(offsets, np.append(words.utf8[: words.offsets[-1]], texts.utf8))
        items = lists[0] if len(lists) == 1 else np.concatenate(lists)
        line_length = self._wording.literals.offsets[-1] + LONGEST_NUMBER * (len(self._kinds) - len(lists))
        text_length += spelled_length(self._wording.labels, items)
        lines = np.empty(text_length + n_rows * line_length + SLACK, np.uint8)
        return lines[: format_lines(Cells(self._kinds, values, items, words), self._wording, lines)]

    def write(self, pieces: Iterable[Array], file: BinaryIO) -> None:
        file.write(self._header.encode())
        for piece in pieces:
            file.write(piece.data)

    def _spell(self, floats: Array) -> tuple[Texts, Array]:
        from parallel_mining.export.arrow import shortest_decimals

        return shortest_decimals(floats, self._not_finite)


def text_lines(fields: Sequence[Field], labels: Labels) -> Lines:
    kinds = {"antecedent": rule_lines, "basket": recommendation_lines}
    return kinds.get(fields[0].name, fimi_lines)(fields, labels)


def recommendation_lines(fields: Sequence[Field], labels: Labels) -> Lines:
    literals = [
        "basket ",
        ", rank ",
        ": ",
        ", by {",
        "} => {",
        "} (count ",
        ", confidence ",
        ", lift ",
        ")\n",
    ]
    return Lines(fields, labels, in_braces, ", ", literals)


def rule_lines(fields: Sequence[Field], labels: Labels) -> Lines:
    """`{a, b} => {c}`, and then each number by its name. Tertius's consequent is a disjunction."""
    first, *others = (field.name for field in fields[2:])
    arrow = "} => any of {" if first == "confirmation" else "} => {"
    literals = ["{", arrow, f"}} ({first} ", *(f", {name} " for name in others), ")\n"]
    return Lines(fields, labels, in_braces, ", ", literals)


def fimi_lines(fields: Sequence[Field], labels: Labels) -> Lines:
    """The first two columns: the items, and the count in brackets."""

    def escape(label: str) -> str:
        return quoted(label) if UNCLEAR_IN_FIMI.search(label) else label

    return Lines(fields[:2], labels, escape, " ", ["", " (", ")\n"])


def csv_lines(fields: Sequence[Field], labels: Labels) -> Lines:
    """A list opens with a brace, so a spreadsheet takes it for neither a formula, a number nor a date."""

    def escape(label: str) -> str:
        return in_braces(label).replace('"', '""')

    def escape_text(text: str) -> str:
        return f"{{{escape(text)}}}" if UNSAFE_IN_CELL.search(text) else text.replace('"', '""')

    cells = [{LABELS: ('"{', '}"'), TEXT: ('"', '"')}.get(field.kind, ("", "")) for field in fields]
    header = ",".join(field.name for field in fields) + "\n"
    literals = _literals(cells, "", "\n")
    return Lines(fields, labels, escape, ", ", literals, header, escape_text=escape_text)


def json_lines(fields: Sequence[Field], labels: Labels) -> Lines:
    cells = [(f'"{name}":[', "]") if kind == LABELS else (f'"{name}":', "") for name, kind in fields]
    return Lines(
        fields, labels, quoted, ",", _literals(cells, "{", "}\n"), not_finite="null", escape_text=quoted
    )


def _literals(cells: Sequence[tuple[str, str]], start: str, end: str) -> list[str]:
    """What stands between the values of a line, given what opens and closes each cell."""
    between = [f"{closing},{opening}" for (_, closing), (opening, _) in pairwise(cells)]
    return [start + cells[0][0], *between, cells[-1][1] + end]
