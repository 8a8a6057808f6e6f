"""Telling what separates the items of basket text."""

import logging
import re

from parallel_mining.data.readers.lines import Lines, Text
from parallel_mining.data.readers.options import name_of
from parallel_mining.errors import InputError

DELIMITERS = ",\t;|"
SPACE = " "
SAMPLE_BYTES = 1 << 16
# A delimiter on this many times fewer lines than another is taken to be part of some labels.
RARITY = 5
QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"\n]|"")*+"')
PADDING = re.compile(r"(?<![^\n,;|])[ \t]++|(?<![ \t])[ \t]++(?![^\n,;|])")
NUMBERS = re.compile(r"[-\d\s]*")

log = logging.getLogger("parallel_mining")


class SeparatorFinder:
    """Follows a file chunk by chunk, since the first lines may all be baskets of one item."""

    def __init__(self, text: Text) -> None:
        self._path, self._suffix, self.separator = text.name, text.suffix, text.separator
        self._is_settled = text.separator is not None
        self._doubt = ""

    def separator_of(self, lines: Lines) -> str:
        telling_marks = DELIMITERS if self.separator else DELIMITERS + SPACE
        if not self._is_settled and _holds_any(lines.utf8, telling_marks):
            self._examine(lines)
        return self.separator or DELIMITERS[0]

    def report_doubt(self) -> None:
        if self._doubt:
            log.warning("%s has no commas, tabs, semicolons or pipes, so %s", self._path, self._doubt)

    def _examine(self, lines: Lines) -> None:
        sample = _sample(lines.utf8)
        rows = sample.split("\n")
        n_lines_with = {mark: sum(mark in row for row in rows) for mark in DELIMITERS + SPACE}
        best, second, *_ = sorted(DELIMITERS, key=lambda mark: -n_lines_with[mark])
        is_sheet = self._suffix in ("csv", "tsv")
        if n_lines_with[SPACE] and NUMBERS.fullmatch(sample):
            self.separator = self.separator or SPACE
        elif self._suffix == "tsv" and n_lines_with["\t"]:
            self._settle("\t", lines)
        elif n_lines_with[best]:
            if n_lines_with[second] * RARITY > n_lines_with[best]:
                raise self._ambiguity(best, second, lines)
            if not is_sheet and n_lines_with[best] * RARITY < n_lines_with[SPACE]:
                raise self._ambiguity(best, SPACE, lines)
            self._settle(best, lines)
        elif n_lines_with[SPACE] and self.separator is None:
            self.separator = DELIMITERS[0] if is_sheet else SPACE
            if is_sheet:
                self._doubt = "each line is read as one item; to split at spaces, give --sep space"
            elif self._suffix != "dat":
                self._doubt = "it is split at spaces; if each line is one item, give --sep comma"

    def _settle(self, separator: str, lines: Lines) -> None:
        if self.separator == SPACE:
            raise self._ambiguity(separator, SPACE, lines)
        self.separator, self._is_settled, self._doubt = separator, True, ""

    def _ambiguity(self, one: str, other: str, lines: Lines) -> InputError:
        line = lines.line_at(lines.utf8.find(one.encode()))
        return InputError(
            f"{self._path}, line {line}: both {name_of(one)}s and {name_of(other)}s could separate the items "
            f"of this file; give --sep {name_of(one)} or --sep {name_of(other)}"
        )


def _holds_any(utf8: bytes, marks: str) -> bool:
    return any(mark in utf8 for mark in marks.encode())


def _sample(utf8: bytes) -> str:
    """Lines without their quoted labels and padding: the first ones, or all if those could mislead."""
    start = _bare(utf8[: utf8.find(b"\n", SAMPLE_BYTES) + 1 or None])
    marks = DELIMITERS if _holds_any(utf8, DELIMITERS) else SPACE
    return start if any(mark in start for mark in marks) else _bare(utf8)


def _bare(utf8: bytes) -> str:
    return PADDING.sub("", QUOTED.sub("q", utf8.decode()))
