"""What all the readers of one load share, and what they have to report."""

import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from parallel_mining.cluster.job import Job
from parallel_mining.data.readers.options import ReaderOptions

NAMES_SHOWN = 12
LONGEST_SHOWN = 60


@dataclass
class Reading:
    options: ReaderOptions
    job: Job
    form: str = "baskets"
    skipped: Counter[str] = field(default_factory=Counter)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def skip(self, n_rows: int, why: str) -> None:
        """Count rows that are left out, from any thread. `why` follows the word "rows"."""
        if n_rows:
            with self._lock:
                self.skipped[why] += n_rows

    @property
    def omissions(self) -> str:
        parts = [f"{counted(n_rows, 'row')} {why}" for why, n_rows in sorted(self.skipped.items())]
        return f"; skipped {', '.join(parts)}" if parts else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shown(text: str) -> str:
    """A user's text, fit for a message of one line."""
    return repr(text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "...")


def listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(map(shown, names[:NAMES_SHOWN])) + rest
