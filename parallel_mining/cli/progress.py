"""The progress display of long runs: one line that is redrawn on a terminal, plain lines elsewhere."""

import logging
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from parallel_mining.cluster.journal import Journal

QUIET_SECONDS = 2.0
TERMINAL_SECONDS = 0.2
LOG_SECONDS = 10.0
BAR_WIDTH = 20
ERASE_LINE = "\r\x1b[K"


@contextmanager
def showing_progress(journal: Journal) -> Iterator[None]:
    """Show the journal's activity wherever messages are shown: on the root, without --quiet."""
    log = logging.getLogger("parallel_mining")
    if not log.isEnabledFor(logging.INFO):
        yield
        return
    finished, started, on_terminal = threading.Event(), time.perf_counter(), sys.stderr.isatty()

    def erase(_record: object = None) -> bool:
        sys.stderr.write(ERASE_LINE if on_terminal else "")
        return True

    def draw() -> None:
        pause = QUIET_SECONDS
        while not finished.wait(pause):
            line = _line(journal, time.perf_counter() - started, on_terminal)
            sys.stderr.write(
                ERASE_LINE + line[: shutil.get_terminal_size().columns - 1] if on_terminal else line + "\n"
            )
            sys.stderr.flush()
            pause = TERMINAL_SECONDS if on_terminal else LOG_SECONDS

    display = threading.Thread(target=draw, daemon=True)
    log.addFilter(erase)
    display.start()
    try:
        yield
    finally:
        finished.set()
        display.join()
        log.removeFilter(erase)
        erase()


def _line(journal: Journal, seconds: float, with_bar: bool) -> str:
    parts = [f"[{int(seconds) // 60}:{int(seconds) % 60:02}]"]
    if (done := journal.fraction_done) is not None:
        if with_bar:
            parts.append(("█" * round(done * BAR_WIDTH)).ljust(BAR_WIDTH, "░"))
        parts.append(f"{done:.0%}")
    return " ".join([*parts, journal.activity])
