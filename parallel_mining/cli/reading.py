"""The options of every command that reads baskets."""

import argparse
from dataclasses import fields
from typing import Any

from parallel_mining.data.readers.options import DEFAULT_ENCODING, FORMS, SEPARATORS, ReaderOptions


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("text input")
    group.add_argument("--format", choices=FORMS, help="the form of the text: basket is one basket a line")
    group.add_argument(
        "--sep", help=f"what separates items: {', '.join(SEPARATORS)} or a character (default: detected)"
    )
    group.add_argument("--encoding", default=DEFAULT_ENCODING, help="such as cp1252 (default: %(default)s)")


def reader_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `pm.load` and its kin."""
    return {option.name: getattr(arguments, option.name) for option in fields(ReaderOptions)}
