"""What all the readers of one load share, and what they have to report."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data.labels import Labels, folded
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.errors import InputError

NAMES_SHOWN = 12
LONGEST_SHOWN = 60
UNREMARKABLE = ("by --", "left blank", "of header")
MOST_COMPARED, EXAMPLES = 20_000, 3
FORM_CHOICES = (
    "--id COLUMN --item COLUMN for order lines, --format table for column=value items, "
    "or --format matrix for a column an item"
)

log = logging.getLogger("parallel_mining")


@dataclass
class Reading:
    options: ReaderOptions
    job: Job
    form: str = ""
    skipped: Counter[str] = field(default_factory=Counter)
    # Cells that `--blank` made blank.
    n_missing: int = 0
    # The items, where they are shown by other names.
    codes: Labels | None = None
    # The `Table` that the baskets came from, if any.
    table: Any = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def skip(self, n_rows: int | np.integer, why: str) -> None:
        """Count rows that are left out, from any thread. `why` follows the word "rows"."""
        if n_rows:
            with self._lock:
                self.skipped[why] += int(n_rows)

    def count_blanks(self, n_cells: int | np.integer) -> None:
        with self._lock:
            self.n_missing += int(n_cells)

    @property
    def omissions(self) -> str:
        parts = [f"{counted(n_rows, 'row')} {why}" for why, n_rows in sorted(self.skipped.items())]
        missing = f"; {counted(self.n_missing, 'cell')} such as NA or NULL read as blank (see --blank)"
        return (f"; skipped {', '.join(parts)}" if parts else "") + (missing if self.n_missing else "")

    def report(self, name: str, n_rows: int, labels: Labels) -> None:
        is_as_asked = (
            n_rows
            and all(why.startswith(UNREMARKABLE) for why in self.skipped)
            and (self.options.blank or not self.n_missing)
        )
        log.log(
            logging.INFO if is_as_asked else logging.WARNING,
            "Read %s as %s: %s of %s%s",
            *(name, self.form, counted(n_rows, "basket"), counted(len(labels), "item"), self.omissions),
        )
        if alike := _alike_but_for_case(self.codes or labels):
            log.warning(
                "%s has items that differ only in case or spacing, such as %s; "
                "they are kept apart, and --fold-case joins them",
                name,
                ", ".join(" and ".join(map(shown, spellings[:2])) for spellings in alike[:EXAMPLES]),
            )


def _alike_but_for_case(labels: Labels) -> list[list[str]]:
    """Among the commonest labels, which come last. Digits alone have no case."""
    spellings: dict[str, list[str]] = {}
    if np.any(labels.texts.utf8 >= ord("A")):
        for label in labels.take(np.arange(len(labels))[: -MOST_COMPARED - 1 : -1]):
            spellings.setdefault(folded(label), []).append(label)
    return [alike for alike in spellings.values() if len(alike) > 1]


def unknown_form(name: str, columns: list[str]) -> InputError:
    return InputError(
        f"{name} has the columns {listed(columns)}; give {FORM_CHOICES}; or --format basket if each cell is an item"
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shown(text: str) -> str:
    """A user's text, fit for a message of one line."""
    return repr(text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "...")


def listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(map(shown, names[:NAMES_SHOWN])) + rest
