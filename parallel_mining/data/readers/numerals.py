"""Text as numbers, in the styles that spreadsheets write."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parallel_mining.data.readers.cells import among, matches
from parallel_mining.data.readers.options import NO_NUMBER
from parallel_mining.data.readers.reading import shown
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array

GROUPED = r"^[-+]?(\d+|[1-9]\d{{0,2}}([{group} '\x{{a0}}\x{{202f}}]\d{{3}})+)([{point}]\d+)?$"
WITH_POINT, WITH_COMMA = GROUPED.format(group=",", point="."), GROUPED.format(group=".", point=",")
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
UNUSUAL = r"\d[,' \x{a0}\x{202f}]\d|\x{2212}"
FRACTION_OR_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"


class Numerals:
    """Reads one column, batch by batch. The first number that shows a decimal mark settles it for the rest."""

    def __init__(self, decimal: str | None = None) -> None:
        self.decimal = decimal
        self._taken_for_fraction: str | None = None

    def read(self, text: Any) -> tuple[Array, Any]:
        """The number that each text spells, or NaN; and the texts that are neither a number nor a blank."""
        if matches(text, UNUSUAL if self.decimal == "point" else rf"\.\d|{UNUSUAL}").any():
            text = pc.replace_substring(text, "\u2212", "-")
            if not self.decimal:
                self._settle(text)
            text = self._plain(text)
        is_number = matches(text, NUMBER)
        numbers = np.full(len(text), np.nan)
        numbers[is_number] = text.filter(is_number).cast(pa.float64()).to_numpy()
        others = text.filter(~is_number)
        return numbers, others.filter(~among(others, NO_NUMBER))

    def refuse_doubt(self, place: str, has_semicolons: bool) -> None:
        """Spreadsheets separate with semicolons where they write 1.200 for 1200."""
        if self._taken_for_fraction and (self.decimal == "comma" or (has_semicolons and not self.decimal)):
            raise InputError(
                f"{place} holds {shown(self._taken_for_fraction)}, whose point may set off decimals or thousands; "
                "give --decimal point or --decimal comma"
            )

    def _settle(self, text: Any) -> None:
        with_point, with_comma = matches(text, WITH_POINT), matches(text, WITH_COMMA)
        if (with_point != with_comma).any():
            self.decimal = "point" if (with_point & ~with_comma).any() else "comma"
        elif len(doubtful := text.filter(matches(text, FRACTION_OR_THOUSANDS))):
            self._taken_for_fraction = doubtful[0].as_py()

    def _plain(self, text: Any) -> Any:
        """Until the mark is settled, 1,200 stays as it is."""
        if self.decimal == "comma":
            plain = pc.replace_substring(pc.replace_substring_regex(text, r"[^-\d,]", ""), ",", ".")
            return pc.if_else(matches(text, WITH_COMMA), plain, text)
        is_clear = matches(text, WITH_POINT) & (bool(self.decimal) | ~matches(text, ","))
        return pc.if_else(is_clear, pc.replace_substring_regex(text, r"[^-\d.]", ""), text)
