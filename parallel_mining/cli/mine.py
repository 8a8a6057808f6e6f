"""pmine mine: frequent itemsets."""

import argparse
import itertools
import json
import logging
import sys
import time
from pathlib import Path
from typing import Any

from parallel_mining.cli.options import add_resource_options, refuse_overwriting_input, whole_number
from parallel_mining.cli.reading import add_reader_options, reader_options
from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError

log = logging.getLogger("parallel_mining")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="an HDF5 store, or baskets as text")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help=".parquet, .csv, .jsonl, .txt or .h5; - streams text (default: a summary)",
    )
    add_mining_options(parser)
    group = parser.add_argument_group("results")
    group.add_argument("--count-only", action="store_true", help="print just the number of itemsets")
    group.add_argument("--sort", choices=["count"], help="write in a fixed order, commonest first")
    group.add_argument(
        "--stats", metavar="RUN.json", help="record the digest, the levels and each phase's costs"
    )
    add_reader_options(parser)
    add_resource_options(parser)


def add_mining_options(parser: argparse.ArgumentParser) -> None:
    number: dict[str, Any] = {"type": whole_number, "metavar": "N"}
    group = parser.add_argument_group("threshold (give one)")
    group.add_argument("--min-support", metavar="S", help="the least share of baskets, such as 0.01 or 1%%")
    group.add_argument("--min-count", **number, help="the least number of baskets")
    group.add_argument("--top-k", **number, help="the N commonest itemsets, and any that tie with the last")
    group = parser.add_argument_group("mining")
    items: dict[str, Any] = {"action": "append", "metavar": "ITEM"}
    group.add_argument("--include", **items, help="only itemsets that hold this item; may be repeated")
    group.add_argument("--exclude", **items, help="only itemsets without this item; may be repeated")
    group.add_argument("--min-length", **number, help="the fewest items in an itemset")
    group.add_argument("--max-length", **number, help="the most items in an itemset (default: no limit)")
    group.add_argument("--max-itemsets", **number, help="stop past this many (default: one billion)")
    group.add_argument(
        "--algorithm",
        default="auto",
        metavar="NAME",
        help="auto (the default), dci, cba, apriori or fpgrowth",
    )
    group.add_argument("--plan", metavar="rows|search", help="force what DCI splits among ranks to intersect")
    group.add_argument("--switch-level", **number, help="force the level at which DCI starts to intersect")
    group.add_argument(
        "--concentrator", metavar="FILE", help="CBA: build it, or reuse it at the same or a higher support"
    )
    group.add_argument("--no-clusters", action="store_true", help="make CBA skip no rows, for comparison")


def run(arguments: argparse.Namespace, team: Team) -> None:
    from parallel_mining.api.itemsets import Itemsets
    from parallel_mining.api.mine import mine_result
    from parallel_mining.api.mining_options import MiningOptions
    from parallel_mining.cli.progress import showing_progress
    from parallel_mining.cli.summary import top_rows
    from parallel_mining.cluster.job import Job
    from parallel_mining.patterns.result import DEFAULT_MOST_ITEMSETS

    if arguments.max_itemsets is None:
        arguments.max_itemsets = DEFAULT_MOST_ITEMSETS
    options = MiningOptions.among(vars(arguments))
    if team.is_root:
        _check_outputs(arguments)
    job = Job.start(team, arguments.threads, arguments.memory)
    job.journal.record_start_up(arguments.started)
    with showing_progress(job.journal):
        result = mine_result(job, arguments.input, options, reader_options(arguments), bool(arguments.stats))
        itemsets, shown = Itemsets(result), None
        with job.journal.phase("writing"):
            if arguments.output:
                itemsets.save(arguments.output, sort=arguments.sort)
            else:
                shown = result.n_itemsets if arguments.count_only else top_rows(itemsets)
        if arguments.stats:
            _write_stats(
                arguments.stats,
                result.stats | {"digest": result.digest(), "phases": job.journal.phases()},
                team,
            )
    # A count may have more digits than Python will print by default.
    sys.set_int_max_str_digits(0)
    summary = _summary(result.stats, time.perf_counter() - arguments.started, arguments.output)
    if shown is None or arguments.count_only:
        log.info(summary)
    else:
        shown = f"{summary}\n\n{shown}"
    if shown is not None and team.is_root:
        print(shown)


def _check_outputs(arguments: argparse.Namespace) -> None:
    """Refuse now what would otherwise fail after the mining."""
    from parallel_mining.export.outputs import check_output, check_writable

    if arguments.output and arguments.count_only:
        raise InputError("--count-only keeps no itemsets for -o to write; give one of the two")
    if arguments.output:
        check_output(arguments.output)
    if arguments.stats:
        check_writable(arguments.stats)
        if (
            arguments.stats == "-"
            or Path(arguments.stats).resolve() == Path(arguments.output or "").resolve()
        ):
            raise InputError(f"--stats needs a file of its own, not {arguments.stats}")
    for output in filter(None, (arguments.output, arguments.stats)):
        if arguments.concentrator and Path(output).resolve() == Path(arguments.concentrator).resolve():
            raise InputError(f"--concentrator needs a file of its own, not {output}")
    refuse_overwriting_input(arguments.output, arguments.input)
    refuse_overwriting_input(arguments.stats, arguments.input)


def _write_stats(path: str, stats: dict[str, Any], team: Team) -> None:
    from parallel_mining.data.whole_file import whole_file

    if team.is_root:
        with whole_file(path) as file:
            file.write(json.dumps(stats, indent=2).encode() + b"\n")


def _summary(stats: dict[str, Any], seconds: float, output: str | None) -> str:
    steps = []
    for method, levels in itertools.groupby(stats["levels"][1:], key=lambda level: level["method"]):
        first, *rest = (level["length"] for level in levels)
        steps.append(f"{method} for " + (f"lengths {first}-{rest[-1]}" if rest else f"length {first}"))
    written = f"; written to {output}" if output not in (None, "-") else ""
    return (
        f"{_counted(stats['itemsets'], 'itemset')} in at least {stats['min_count']:,} of "
        f"{_counted(stats['transactions'], 'basket')}{written}\n"
        f"{seconds:.2f} s on {_counted(stats['ranks'], 'rank')} of {_counted(stats['threads'], 'thread')}; "
        f"{stats['algorithm']}: {', '.join(steps) or 'single items only'}"
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
