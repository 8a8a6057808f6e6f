"""pmine scale: scaling studies and comparisons of algorithms."""

import argparse
import logging
import signal
import sys
import tempfile
from fractions import Fraction
from pathlib import Path
from typing import Any

from parallel_mining.api.display import aligned
from parallel_mining.api.load import transactions_of
from parallel_mining.api.mining_options import MiningOptions
from parallel_mining.api.thresholds import at_least_one, exact_share
from parallel_mining.cli.main import STATUS_BY_SIGNAL
from parallel_mining.cli.mine import add_mining_options
from parallel_mining.cli.options import add_resource_options, require_no_launcher, whole_number
from parallel_mining.cli.reading import add_reader_options, reader_options
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.team import Team
from parallel_mining.data.shards import Shards
from parallel_mining.data.store import Store
from parallel_mining.errors import InputError, OutputError
from parallel_mining.experiments.record import record
from parallel_mining.experiments.study import STUDIES, Study, write_sample

DEFAULT_SIZES = "12.5%,25%,50%,100%"
# The study gives these to each run itself.
OWN_OPTIONS = ("algorithm", "min_support", "min_count")
COLUMNS = {
    "ranks": ("ranks", ","),
    "rows": ("baskets", ","),
    "seconds": ("seconds", ".2f"),
    "speed_up": ("speed-up", ".2f"),
    "efficiency": ("efficiency", ".0%"),
    "karp_flatt": ("Karp-Flatt", ".3f"),
    "projected_efficiency": ("projected efficiency", ".0%"),
    "size_up": ("size-up", ".2f"),
    "passes": ("passes", ""),
}

log = logging.getLogger("parallel_mining")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="a store, or text, which is converted first")
    parser.add_argument(
        "-o", "--output", required=True, metavar="DIR", help="the folder for tables and plots"
    )
    group = parser.add_argument_group("study")
    group.add_argument(
        "--ranks", type=_numbers, default=[1], metavar="1,2,4", help="the rank counts to run on"
    )
    group.add_argument(
        "--study", choices=STUDIES, help="default: strong; size-up with --sizes or --algorithms"
    )
    group.add_argument("--sizes", metavar="SHARES", help="the shares of the baskets in a size-up study")
    group.add_argument("--algorithms", metavar="dci,armor", help="compare these algorithms")
    group.add_argument(
        "--repeats", type=whole_number, default=3, metavar="N", help="runs a point (default: 3)"
    )
    group.add_argument("--hosts", metavar="FILE", help="run on the workstations of this host file")
    add_mining_options(parser)
    add_reader_options(parser)
    add_resource_options(parser, default_threads="1")


def run(arguments: argparse.Namespace, team: Team) -> None:
    require_no_launcher("scale", team)
    algorithms = list(dict.fromkeys(map(str.strip, (arguments.algorithms or arguments.algorithm).split(","))))
    for algorithm in algorithms:
        MiningOptions.among(vars(arguments) | {"algorithm": algorithm})
    kind = arguments.study or ("size-up" if arguments.sizes or arguments.algorithms else "strong")
    if arguments.sizes and kind != "size-up":
        raise InputError(f"--sizes belongs to a size-up study, not a {kind} one")
    if kind != "size-up" and len(arguments.ranks) < 2:
        raise InputError(f"a {kind} study needs several rank counts, such as --ranks 1,2,4")
    if arguments.hosts and not Path(arguments.hosts).is_file():
        raise InputError(f"cannot read the host file {arguments.hosts}")
    sizes, repeats = _sizes(arguments.sizes or DEFAULT_SIZES), at_least_one(arguments.repeats, "--repeats")
    job = Job.start(team, arguments.threads, arguments.memory)
    baskets = transactions_of(arguments.input, job, **reader_options(arguments))
    support = _support(arguments, len(baskets))
    study = Study(
        kind,
        arguments.ranks,
        sizes,
        algorithms,
        repeats,
        arguments.threads or 1,
        support,
        _passed_on(arguments),
        arguments.hosts,
    )
    folder = Path(arguments.output).absolute()
    # This process has no other ranks to wait for, so it can unwind: that ends the run and clears the scratch.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _frame: sys.exit(STATUS_BY_SIGNAL + number))
    # Within the output, where other hosts can reach it.
    with _scratch_in(folder) as scratch:
        stores = {Fraction(1): arguments.input} if isinstance(baskets, Store | Shards) else {}
        for size in sorted({point.size for point in study.points()} - stores.keys()):
            stores[size] = write_sample(baskets, size, Path(scratch), job)
        runs = list(study.runs(stores, Path(scratch)))
    print(_table(record(study, runs, baskets, folder)))
    log.info("All digests agree. Tables and plots are in %s", arguments.output)


def _numbers(text: str) -> list[int]:
    numbers = sorted(set(map(whole_number, text.split(","))))
    if numbers[0] < 1:
        raise argparse.ArgumentTypeError(f"each is at least 1, not {numbers[0]}")
    return numbers


def _sizes(text: str) -> list[Fraction]:
    sizes = sorted({exact_share(size, "--sizes") for size in text.split(",")})
    if not 0 < sizes[0] <= sizes[-1] <= 1:
        raise InputError(
            f"--sizes takes shares of the baskets up to 100%, such as {DEFAULT_SIZES}, not {text}"
        )
    return sizes


def _support(arguments: argparse.Namespace, n_rows: int) -> Fraction | None:
    if arguments.min_count is None:
        return arguments.min_support and exact_share(arguments.min_support, "--min-support")
    if arguments.min_count > n_rows:
        raise InputError(
            f"--min-count {arguments.min_count} is above the {n_rows:,} baskets: there is nothing to time"
        )
    return Fraction(arguments.min_count, n_rows)


def _passed_on(arguments: argparse.Namespace) -> list[str]:
    """The other mining options that were given, as words again."""
    add_mining_options(mining := argparse.ArgumentParser())
    words = []
    for name, default in (vars(mining.parse_args([])) | {"memory": None}).items():
        if name not in OWN_OPTIONS and (value := getattr(arguments, name)) != default:
            flag = "--" + name.replace("_", "-")
            words += [
                flag if one is True else f"{flag}={one}"
                for one in (value if isinstance(value, list) else [value])
            ]
    return words


def _scratch_in(folder: Path) -> tempfile.TemporaryDirectory[str]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(prefix="scratch-", dir=folder)
    except OSError as error:
        raise OutputError(f"cannot write to the folder {folder}: {error.strerror}") from error


def _table(summary: list[dict[str, Any]]) -> str:
    columns = {name: column for name, column in COLUMNS.items() if name in summary[0]}
    rows = [[*(heading for heading, _ in columns.values()), "algorithm"]]
    for row in summary:
        cells = ["" if row[name] is None else format(row[name], form) for name, (_, form) in columns.items()]
        rows.append([*cells, row["algorithm"] + " (more ranks than cores)" * row["oversubscribed"]])
    return "\n".join(aligned(rows, len(columns)))
