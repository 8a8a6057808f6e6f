"""Where output goes: the format that a name asks for, and the one file that the root writes."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from parallel_mining.cluster.team import Team
from parallel_mining.data.labels import Labels
from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import InputError, OutputError, PmineError
from parallel_mining.export.columns import Field, Writer

STANDARD_OUTPUT = "-"
SUFFIXES = (".parquet", ".csv", ".jsonl", ".txt", ".h5", ".html")


class _Rehearsed(Exception):
    """Leaves `whole_file` before it replaces anything."""


def suffix_of(path: str | os.PathLike[str]) -> str:
    suffix = ".txt" if os.fspath(path) == STANDARD_OUTPUT else Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            f"cannot tell which format to write to {path}: end the name with one of {', '.join(SUFFIXES)}, "
            "or give - for standard output"
        )
    return suffix


def check_output(path: str | os.PathLike[str]) -> None:
    """Refuse an output that cannot be written, before any work is done for it. Leaves no trace."""
    suffix_of(path)
    check_writable(path)


def check_writable(path: str | os.PathLike[str]) -> None:
    with suppress(_Rehearsed), _opened(path):
        raise _Rehearsed


def writer_for(suffix: str, fields: Sequence[Field], labels: Labels) -> Writer:
    if suffix == ".parquet":
        from parallel_mining.export.parquet import Parquet

        return Parquet(fields, labels)
    from parallel_mining.export.text import csv_lines, json_lines, text_lines

    return {".txt": text_lines, ".csv": csv_lines, ".jsonl": json_lines}[suffix](fields, labels)


def write_on_root(path: str | os.PathLike[str], writer: Writer, pieces: Iterable[Any], team: Team) -> None:
    """Write the pieces that arrive on the root. Collective: the other ranks run `pieces` to send theirs."""
    if team.is_root:
        with _opened(path) as file:
            writer.write(pieces, file)
    else:
        list(pieces)


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    if os.fspath(path) != STANDARD_OUTPUT:
        with whole_file(path) as file:
            yield file
        return
    try:
        sys.stdout.flush()
        # A buffer of its own leaves nothing in sys.stdout to fail a second time at exit.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            yield stream
    except BrokenPipeError, PmineError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write to standard output: {error.strerror or error}") from error
