"""What a user can say about an input. Each field is a keyword of `pm.load` and a flag of every command."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from parallel_mining.errors import InputError

FORMS = ("basket", "long", "table", "matrix", "arff")
SEPARATORS = {"space": " ", "comma": ",", "tab": "\t", "semicolon": ";", "pipe": "|"}
MOST_BINS = 1000
DECIMALS = ("point", "comma")
# As databases, R, spreadsheets and pandas write a missing value.
MISSING = ("NULL", "null", "\\N", "NA", "#N/A", "NaN", "nan", "NaT", "<NA>")
# Blank among numbers, in any case.
NO_NUMBER = ["", "?", "-", "na", "n/a", "nan", "null", "none", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"]


def _option(default: Any, metavar: str | None, help: str) -> Any:
    return field(default=default, metadata={"help": help} | ({"metavar": metavar} if metavar else {}))


@dataclass(frozen=True)
class ReaderOptions:
    format: str | None = _option(None, "|".join(FORMS), "the input's form, where it is not plain to see")
    id: tuple[str, ...] = _option((), "COLUMN", "what names a basket; repeat it for several columns")
    item: str | None = _option(None, "COLUMN", "the item of an order line, or a column of lists")
    label: str | None = _option(None, "COLUMN", "show this column's names in place of the --item codes")
    where: tuple[str, ...] = _option((), "CONDITION", "keep rows such as 'Quantity>0' or 'Invoice!~^C'")
    split: str | None = _option(None, "SEP", "what separates several items within one cell")
    columns: tuple[str, ...] = _option((), "A,B", "the columns of a table or matrix to use (default: all)")
    ignore: tuple[str, ...] = _option((), "A,B", "columns to leave out")
    nominal: tuple[str, ...] = _option((), "A,B", "columns of a table whose numbers are codes, not amounts")
    bins: int = _option(4, "N", "ranges for a table's numeric column (default: 4; 0 keeps each value)")
    blank: tuple[str, ...] = _option(
        (), "A,B", "what stands for a blank cell (default: NA, NULL and the like)"
    )
    decimal: str | None = _option(None, "|".join(DECIMALS), "the decimal mark (default: detected)")
    fold_case: bool = _option(False, None, "read items in lower case, so that Tea is tea")
    header: bool | None = _option(None, None, "whether the first row names columns (default: detected)")
    skip: int = _option(0, "N", "leave out the first N lines")
    sep: str | None = _option(None, "SEP", f"{', '.join(SEPARATORS)} or a character (default: detected)")
    encoding: str = _option("utf-8", "NAME", "such as cp1252 (default: utf-8)")
    sheet: str | None = _option(None, "NAME", "the sheet of a workbook that has several")

    def __post_init__(self) -> None:
        for option in fields(self):
            if option.default == ():
                object.__setattr__(self, option.name, _texts(getattr(self, option.name)))
        for name in ("item", "label", "sheet"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        object.__setattr__(self, "split", SEPARATORS.get(self.split or "", self.split))
        if self.format not in (None, *FORMS):
            raise InputError(f"--format takes {', '.join(FORMS)}, not {self.format!r}")
        if self.decimal not in (None, *DECIMALS):
            raise InputError(f"--decimal takes {' or '.join(DECIMALS)}, not {self.decimal!r}")
        if (sep := self.separator) is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0'):
            raise InputError(
                f"--sep takes {', '.join(SEPARATORS)} or one ASCII character other than a quote, not {sep!r}"
            )
        if self.bins not in range(MOST_BINS + 1):
            raise InputError(f"--bins takes a number from 0 to {MOST_BINS:,}, not {self.bins!r}")
        if not isinstance(self.skip, int) or self.skip < 0:
            raise InputError(f"--skip takes a number of lines, not {self.skip!r}")
        if self.item and (self.format in ("table", "matrix") or self.columns or self.ignore):
            raise InputError(
                "--item is for order lines and lists; it cannot go with a table's or matrix's options"
            )
        if self.label and not (self.id and self.item):
            raise InputError("--label names the items of order lines, so it needs --id and --item")
        try:
            "".encode(self.encoding)
        except LookupError, UnicodeError:
            raise InputError(f"--encoding {self.encoding} is unknown; try utf-8, cp1252 or utf-16") from None

    @property
    def on_columns(self) -> list[str]:
        """The flags given that mean nothing without columns."""
        names = (
            "id",
            "item",
            "label",
            "where",
            "split",
            "columns",
            "ignore",
            "nominal",
            "blank",
            "decimal",
        )
        return [f"--{name}" for name in names if getattr(self, name)]

    @property
    def needs_columns(self) -> bool:
        """Whether text is read as columns, rather than as lines of any length."""
        starts_with_id = self.format == "basket" and self.id == ("1",) and len(self.on_columns) == 1
        return self.format not in (None, "basket") or bool(self.on_columns and not starts_with_id)

    def require_none_on_columns(self, source: str) -> None:
        if self.on_columns:
            raise InputError(f"{source} has baskets, not columns, so {self.on_columns[0]} does not apply")

    def require_none_on_baskets(self, source: str) -> None:
        """For baskets that are already numbered, and are not read again."""
        self.require_none_on_columns(source)
        if self.fold_case:
            raise InputError(f"{source} is already read; to fold its case, convert it with --fold-case")

    @property
    def blank_words(self) -> list[str]:
        """None may well be a value in a table, but is no id and no item."""
        usual = (*MISSING, "None") if self.item else MISSING
        return [word for words in self.blank or usual for word in words.split(",") if word]

    @property
    def separator(self) -> str | None:
        return self.sep and (SEPARATORS | {"\\t": "\t"}).get(self.sep, self.sep)


def name_of(separator: str) -> str:
    return next((name for name, character in SEPARATORS.items() if character == separator), repr(separator))


def _texts(given: Any) -> tuple[str, ...]:
    """One value or several. A frame's columns may be named by numbers."""
    if given is None:
        return ()
    return tuple(map(str, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]))
