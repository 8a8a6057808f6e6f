"""The conditions of `--where`. They are parsed here and never run as code."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.data.readers import cells
from parallel_mining.data.readers.numerals import Numerals
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.readers.reading import shown
from parallel_mining.data.readers.sheet import Sheet
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array

CONDITION = re.compile(r"(.+?)(!=|<>|!~|<=|>=|==|[=<>~])(.*)", re.DOTALL)
ORDERINGS = {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}
NEGATIONS = ("!=", "<>", "!~")
DATE_OR_TIME = r"^(\d{4}-\d\d|\d\d:\d\d)"
JOINED = re.compile(r"\s(and|or|&&?|\|\|?)\s.*[=<>~]", re.IGNORECASE)
USAGE = "--where takes COLUMN, one of = != < <= > >= ~ !~, and a value, such as 'Quantity>0'"


class Condition:
    """A condition on a column of one sheet."""

    def __init__(self, text: str, sheet: Sheet, options: ReaderOptions) -> None:
        if not (parts := CONDITION.fullmatch(text)):
            raise InputError(f"{USAGE}, not {shown(text)}")
        if JOINED.search(_unquoted(parts[3], "")):
            raise InputError(f"--where takes one condition, not {shown(text)}; repeat it, and all must hold")
        self.column, self.operator, self.value = _unquoted(parts[1]), parts[2], _unquoted(parts[3])
        self._sheet, self._numerals = sheet, Numerals(options.decimal)
        self._is_blank = not sheet.is_typed and self.value in options.blank_words
        (self._number,), _ = Numerals(options.decimal).read(pa.array([self.value], cells.TEXT))

    def holds(self, column: Any) -> Array:
        codes, values = cells.encoded(column)
        if cells.is_numeric(column.type):
            self._numerals.decimal = "point"
        if self.operator in ORDERINGS:
            verdicts = self._compared(values)
        elif "~" in self.operator:
            try:
                verdicts = cells.matches(values, self.value)
            except pa.ArrowInvalid as error:
                raise InputError(f"--where cannot use the pattern {shown(self.value)}: {error}") from error
        elif pa.types.is_boolean(column.type):
            verdicts = cells.among(values, [self.value.lower()])
        else:
            verdicts = self._equal(values)
        return (np.asarray(verdicts) ^ (self.operator in NEGATIONS))[codes]

    def _equal(self, values: Any) -> Array:
        """2.50 is 2.5, but 007 is not 7."""
        verdicts = np.asarray(pc.equal(values, "" if self._is_blank else self.value))
        if np.isnan(self._number):
            return verdicts
        is_amount = cells.matches(values, "[.,]") | bool(re.search("[.,]", self.value))
        return verdicts | (is_amount & (self._numerals.read(values)[0] == self._limit))

    @property
    def _limit(self) -> float:
        """Among decimal commas, 1.000 is a thousand in the condition too."""
        if self._numerals.decimal != "comma":
            return self._number
        return Numerals("comma").read(pa.array([self.value], cells.TEXT))[0][0]

    def _compared(self, values: Any) -> Array:
        """A missing value is neither above nor below anything."""
        compare = getattr(pc, ORDERINGS[self.operator])
        if not np.isnan(self._number):
            numbers, misfits = self._numerals.read(values)
            self._numerals.refuse_doubt(self._sheet.place_of(self.column), self._sheet.has_semicolons)
            verdicts, kind = np.asarray(compare(numbers, self._limit)), "plain number"
        elif re.match(DATE_OR_TIME, self.value):
            is_alike = cells.matches(values, r"^\d\d:\d\d" if self.value[2] == ":" else r"^\d{4}-\d\d")
            misfits = values.filter(~is_alike & cells.is_filled(values))
            # Only as much is compared as was given, so that <=2011-03 takes in all of March.
            starts = pc.utf8_slice_codeunits(pc.replace_substring(values, "T", " "), 0, len(self.value))
            verdicts = np.asarray(compare(starts, self.value.replace("T", " "))) & is_alike
            kind = f"date or time written like {self.value}"
        else:
            raise InputError(
                f"--where's {self.operator} takes a number, a date such as 2011-03-31 or a time such as 09:30, "
                f"not {shown(self.value)}"
            )
        if len(misfits):
            raise InputError(
                f"{self._sheet.name}: --where cannot compare {shown(misfits[0].as_py())} in the column "
                f"{shown(self.column)}, as it is not a {kind}; match text with = or ~"
            )
        return verdicts


def _unquoted(text: str, kept: str = r"\2") -> str:
    return re.sub(r"""^(['"])(.*)\1$""", kept, text.strip())
