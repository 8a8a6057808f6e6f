"""The options of every command that reads baskets."""

import argparse
from dataclasses import fields
from typing import Any

from parallel_mining.cli.options import whole_number
from parallel_mining.data.readers.options import ReaderOptions

PARSING: dict[Any, dict[str, Any]] = {
    bool: {"action": "store_true"},
    bool | None: {"action": argparse.BooleanOptionalAction},
    int: {"type": whole_number},
    tuple[str, ...]: {"action": "append"},
}


class _OneOrSeveral(argparse.Action):
    def __call__(self, _parser: Any, arguments: argparse.Namespace, paths: Any, _flag: Any = None) -> None:
        arguments.input, arguments.inputs = paths if len(paths) > 1 else paths[0], paths


def add_input(parser: argparse.ArgumentParser, help: str) -> None:
    """Sets `input`, as `pm.load` takes it, and `inputs`, which is always a list."""
    help += "; several files are read as one, and - is standard input"
    parser.add_argument("input", nargs="+", action=_OneOrSeveral, metavar="INPUT", help=help)


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input other than a store")
    for option in fields(ReaderOptions):
        flag, default = "--" + option.name.replace("_", "-"), None if option.default == () else option.default
        group.add_argument(flag, default=default, **PARSING.get(option.type, {}), **option.metadata)


def reader_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `pm.load` and its kin."""
    return {option.name: getattr(arguments, option.name) for option in fields(ReaderOptions)}
