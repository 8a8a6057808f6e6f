"""Options that several commands share. Each maps to the API keyword of the same name."""

import argparse

from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError


def whole_number(text: str) -> int:
    """An integer, also as people write large ones: 1e9, 1_000_000."""
    from decimal import Decimal, InvalidOperation

    try:
        if (number := Decimal(text)) == number.to_integral_value() and number.adjusted() < 100:
            return int(number)
    except InvalidOperation, OverflowError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")


def add_resource_options(parser: argparse.ArgumentParser, default_threads: str = "its cores") -> None:
    group = parser.add_argument_group("resources")
    group.add_argument("--memory", metavar="SIZE", help="working memory per rank, such as 512M or 4G")
    group.add_argument(
        "--threads", type=whole_number, metavar="N", help=f"threads per rank (default: {default_threads})"
    )
    group.add_argument("--quiet", "-q", action="store_true", help="show no progress or messages")


def require_no_launcher(command: str, team: Team) -> None:
    if team.size > 1:
        raise InputError(f"pmine {command} starts the ranks itself; run it without mpirun or srun")


def refuse_overwriting_input(output: str | None, *inputs: str) -> None:
    from pathlib import Path

    if (
        output
        and Path(output).exists()
        and any(Path(name).exists() and Path(output).samefile(name) for name in inputs)
    ):
        raise InputError(f"{output} is an input of this command; write to another name")
