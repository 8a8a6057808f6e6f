"""What a user can say about an input."""

from dataclasses import dataclass

from parallel_mining.errors import InputError

FORMS = ("basket",)
SEPARATORS = {"space": " ", "comma": ",", "tab": "\t", "semicolon": ";", "pipe": "|"}
DEFAULT_ENCODING = "utf-8"


@dataclass(frozen=True)
class ReaderOptions:
    format: str | None = None
    sep: str | None = None
    encoding: str = DEFAULT_ENCODING

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMS):
            raise InputError(f"--format takes {', '.join(FORMS)}, not {self.format!r}")
        if (sep := self.separator) is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0'):
            raise InputError(
                f"--sep takes {', '.join(SEPARATORS)} or one ASCII character other than a quote, not {sep!r}"
            )
        try:
            "".encode(self.encoding)
        except (LookupError, UnicodeError):
            raise InputError(f"--encoding {self.encoding} is unknown; try utf-8, cp1252 or utf-16") from None

    @property
    def separator(self) -> str | None:
        return self.sep and (SEPARATORS | {"\\t": "\t"}).get(self.sep, self.sep)


def name_of(separator: str) -> str:
    return next((name for name, character in SEPARATORS.items() if character == separator), repr(separator))
