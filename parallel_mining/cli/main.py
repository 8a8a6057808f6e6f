"""The entry point: pick the command, join the team, and end every rank with one message if it fails."""

import argparse
import atexit
import gc
import importlib
import logging
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import parallel_mining
from parallel_mining.errors import InputError, PmineError, SuspendedError
from parallel_mining.importing import hide, importing

if TYPE_CHECKING:
    from parallel_mining.cluster.team import Team

# Each is a module here with `add_arguments(parser)` and `run(arguments, team)`, imported only when used.
# One that needs more than argparse also has `parse(parser, words)`.
COMMANDS = {
    "mine": "find frequent itemsets (the default command)",
    "rules": "find association rules, in data or in a saved result",
    "fuzzy": "find fuzzy itemsets or rules in a table with numeric columns",
    "tertius": "find the best-confirmed rules of a table, with no support threshold",
    "recommend": "suggest items for baskets, from saved rules",
    "count": "count given itemsets exactly, in one pass",
    "report": "turn a saved result into one web page, to explore with no network",
    "convert": "turn baskets into an HDF5 store that every rank reads its own part of",
    "info": "describe a store, a text input or a saved result",
    "generate": "write seeded IBM Quest data, as a store or as text",
    "scale": "time a job at several rank counts or sizes, or with several algorithms, and plot it",
    "submit": "write and submit a SLURM job",
    "doctor": "check the launcher, the hosts and their access to the data, and compile the kernels",
}
EXAMPLE = "example:\n  mpirun -n 8 pmine orders.h5 --min-support 0.1% -o itemsets.parquet"
STATUS_BAD_INPUT = 2
STATUS_BY_SIGNAL = 128


class Parser(argparse.ArgumentParser):
    """A command's parser. It raises where argparse would print, so that many ranks give one message."""

    def __init__(self, name: str) -> None:
        super().__init__(f"pmine {name}", description=COMMANDS[name], allow_abbrev=False)
        with importing():
            self.command = importlib.import_module(f"{__package__}.{name}")
        self.set_defaults(command=name, quiet=False)
        self.command.add_arguments(self)

    def parse(self, words: list[str]) -> argparse.Namespace:
        return getattr(self.command, "parse", Parser.parse_args)(self, words)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def parser_for(words: list[str]) -> tuple[Parser, list[str]]:
    """The parser of the command that these words call, and the words that are left for it."""
    return (Parser(words[0]), words[1:]) if words[0] in COMMANDS else (Parser("mine"), words)


def main(argv: Sequence[str] | None = None) -> NoReturn:
    started = time.perf_counter()
    # Nothing here calls BLAS, whose threads take a tenth of the start-up.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Arrow's own allocator holds on to tens of megabytes for each thread, which no budget has room for.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # No command needs pandas, but Arrow imports it if it can, which takes longer than a small job.
    hide("pandas")
    # Python's last collections would go through every object of every library.
    atexit.register(gc.freeze)
    from parallel_mining.cluster.launch import launched_rank, world

    speaks = launched_rank() == 0
    _end_on_signals(speaks)
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        team = world()
        with team.together():
            _run(words, team, started)
    except SuspendedError as suspended:
        if speaks:
            _say(f"pmine: {suspended}")
        sys.exit(suspended.status)
    except PmineError as error:
        if speaks:
            _say(f"pmine: error: {error}")
        sys.exit(STATUS_BAD_INPUT)
    except (OSError, MemoryError) as error:
        # What is still buffered would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(STATUS_BY_SIGNAL + signal.SIGPIPE)
        if speaks:
            _say(f"pmine: error: {error if isinstance(error, OSError) else 'out of memory; lower --memory'}")
        sys.exit(STATUS_BAD_INPUT)
    sys.exit(0)


def _run(words: list[str], team: Team, started: float) -> None:
    if not words or words[0] in ("-h", "--help"):
        text = _overview()
    elif words[0] == "--version":
        text = f"pmine {parallel_mining.__version__}"
    else:
        parser, own_words = parser_for(words)
        if not {"-h", "--help"} & set(words[: words.index("--")] if "--" in words else words):
            arguments = parser.parse(own_words)
            arguments.started = started
            with _showing_messages(team, arguments.quiet):
                parser.command.run(arguments, team)
            sys.stdout.flush()
            return
        text = parser.format_help().rstrip()
    if team.is_root:
        print(text)


def _overview() -> str:
    commands = "\n".join(f"  {name:<10} {summary}" for name, summary in COMMANDS.items())
    return (
        f"usage: pmine [COMMAND] INPUT [options]\n\n{parallel_mining.__doc__}\n\ncommands:\n{commands}\n\n"
        f"{EXAMPLE}\n\npmine COMMAND --help lists a command's options."
    )


@contextmanager
def _showing_messages(team: Team, quiet: bool) -> Iterator[None]:
    """The root's are shown at once; the warnings that only other ranks gave follow at the end, each once."""
    # Labels leave as UTF-8 in any locale.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    warnings: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            warnings.append(record.getMessage())
        return team.is_root

    log, handler = logging.getLogger("parallel_mining"), logging.StreamHandler(sys.stderr)
    handler.addFilter(note)
    log.addHandler(handler)
    log.setLevel(logging.ERROR if quiet else logging.INFO if team.is_root else logging.WARNING)
    yield
    shown = set(warnings)
    for rank, given in enumerate(team.gather(list(warnings))):
        for warning in given:
            if warning not in shown:
                shown.add(warning)
                log.warning("rank %d: %s", rank, warning)


def _end_on_signals(speaks: bool) -> None:
    """Leave at once: the launcher signals every rank, and none can be relied on to join a collective."""

    def end(number: int, _frame: Any) -> NoReturn:
        if speaks:
            _say(
                f"pmine: {'interrupted' if number == signal.SIGINT else 'terminated'}; no output was written"
            )
            if whole_file := sys.modules.get("parallel_mining.data.whole_file"):
                whole_file.discard_unfinished()
        else:
            # The launcher kills all ranks when one ends, and the root has yet to clean up.
            time.sleep(1)
        os._exit(STATUS_BY_SIGNAL + number)

    signal.signal(signal.SIGINT, end)
    signal.signal(signal.SIGTERM, end)
    # SLURM's warning of the time limit. Blocked, it stays pending for a checkpoint to see, and child processes,
    # which are signalled too, inherit its being ignored.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)


def _say(message: str) -> None:
    erase_progress = "\r\x1b[K" if sys.stderr.isatty() else ""
    os.write(sys.stderr.fileno(), f"{erase_progress}{message}\n".encode(errors="backslashreplace"))
