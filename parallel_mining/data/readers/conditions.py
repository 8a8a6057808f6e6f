"""The conditions of `--where`. They are parsed here and never run as code."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.data.readers import cells
from parallel_mining.data.readers.reading import shown
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array

CONDITION = re.compile(r"(.+?)(!=|<>|!~|<=|>=|==|[=<>~])(.*)", re.DOTALL)
ORDERINGS = {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}
NEGATIONS = ("!=", "<>", "!~")
DATE_OR_TIME = r"^(\d{4}-\d\d|\d\d:\d\d)"
JOINED = re.compile(r"\s(and|or|&&?|\|\|?)\s.*[=<>~]", re.IGNORECASE)
USAGE = "--where takes COLUMN, one of = != < <= > >= ~ !~, and a value, such as 'Quantity>0'"


class Condition(NamedTuple):
    column: str
    operator: str
    value: str

    @classmethod
    def of(cls, text: str) -> "Condition":
        if not (parts := CONDITION.fullmatch(text)):
            raise InputError(f"{USAGE}, not {shown(text)}")
        if JOINED.search(_unquoted(parts[3], "")):
            raise InputError(f"--where takes one condition, not {shown(text)}; repeat it, and all must hold")
        return cls(_unquoted(parts[1]), parts[2], _unquoted(parts[3]))

    def holds(self, column: Any, source: str) -> Array:
        codes, values = cells.encoded(column)
        if self.operator in ORDERINGS:
            verdicts = self._compared(values, source)
        elif "~" in self.operator:
            try:
                verdicts = cells.matches(values, self.value)
            except pa.ArrowInvalid as error:
                raise InputError(f"--where cannot use the pattern {shown(self.value)}: {error}") from error
        elif pa.types.is_boolean(column.type):
            verdicts = cells.among(values, [self.value.lower()])
        else:
            verdicts = pc.equal(_plain(values), _plain(pa.scalar(self.value, cells.TEXT)))
        return (np.asarray(verdicts) ^ (self.operator in NEGATIONS))[codes]

    def _compared(self, values: Any, source: str) -> Array:
        """A missing value is neither above nor below anything."""
        compare = getattr(pc, ORDERINGS[self.operator])
        (limit,), _ = cells.numbers_of(pa.array([self.value], cells.TEXT))
        if not np.isnan(limit):
            numbers, misfits = cells.numbers_of(values)
            verdicts, kind = np.asarray(compare(numbers, limit)), "plain number"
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
                f"{source}: --where cannot compare {shown(misfits[0].as_py())} in the column "
                f"{shown(self.column)}, as it is not a {kind}; match text with = or ~"
            )
        return verdicts


def _unquoted(text: str, kept: str = r"\2") -> str:
    return re.sub(r"""^(['"])(.*)\1$""", kept, text.strip())


def _plain(text: Any) -> Any:
    """Without the zeros that end a decimal fraction."""
    return pc.replace_substring_regex(text, r"^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$", r"\1\2")
