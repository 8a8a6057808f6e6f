"""pmine mine: frequent itemsets."""

import argparse
import itertools
import sys
from typing import Any

from parallel_mining.cli.options import add_resource_options, whole_number
from parallel_mining.cli.reading import add_input, add_reader_options, reader_options
from parallel_mining.cli.running import add_output_options, running, sum_up, write_stats
from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError

NO_ITEMSETS = "No itemset is frequent; try a lower threshold."
NOUNS = {
    "all": "itemset",
    "closed": "closed itemset",
    "maximal": "maximal itemset",
    "generators": "generator",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser, "a store, baskets, order lines or a table")
    add_output_options(parser)
    add_mining_options(parser)
    add_checkpoint_option(parser)
    group = parser.add_argument_group("results")
    group.add_argument("--count-only", action="store_true", help="print just the number of itemsets")
    group.add_argument("--sort", choices=["count"], help="write in a fixed order, commonest first")
    group.add_argument(
        "--negative-border",
        metavar="FILE",
        help="also write the infrequent itemsets whose subsets are all frequent",
    )
    add_reader_options(parser)
    add_resource_options(parser)


def add_mining_options(parser: argparse.ArgumentParser) -> Any:
    """Returns the group of thresholds."""
    number: dict[str, Any] = {"type": whole_number, "metavar": "N"}
    group = thresholds = parser.add_argument_group("threshold (give one)")
    group.add_argument("--min-support", metavar="S", help="the least share of baskets, such as 0.01 or 1%%")
    group.add_argument("--min-count", **number, help="the least number of baskets")
    group.add_argument("--top-k", **number, help="the N commonest itemsets, and any that tie with the last")
    group = parser.add_argument_group("mining")
    group.add_argument(
        "--target", default="all", metavar="KIND", help="all (the default), closed, maximal or generators"
    )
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
        help="auto (the default), dci, armor, cba, apriori or fpgrowth",
    )
    group.add_argument("--plan", metavar="rows|search", help="force what DCI splits among ranks to intersect")
    group.add_argument("--switch-level", **number, help="force the level at which DCI starts to intersect")
    group.add_argument(
        "--concentrator", metavar="FILE", help="CBA: build it, or reuse it at the same or a higher support"
    )
    group.add_argument("--no-clusters", action="store_true", help="make CBA skip no rows, for comparison")
    return thresholds


def add_checkpoint_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkpoint", metavar="DIR", help="save progress there; the same command again resumes"
    )


def run(arguments: argparse.Namespace, team: Team) -> None:
    from parallel_mining.api.display import counted, threshold_text
    from parallel_mining.api.itemsets import Itemsets
    from parallel_mining.api.mine import mine_result
    from parallel_mining.api.mining_options import MiningOptions
    from parallel_mining.patterns.result import DEFAULT_MOST_ITEMSETS

    if arguments.max_itemsets is None:
        arguments.max_itemsets = DEFAULT_MOST_ITEMSETS
    options = MiningOptions.among(vars(arguments))
    if arguments.output and arguments.count_only:
        raise InputError("--count-only keeps no itemsets for -o to write; give one of the two")
    # A count may have more digits than Python will print by default.
    sys.set_int_max_str_digits(0)
    with running(arguments, team, *arguments.inputs) as job:
        result = mine_result(job, arguments.input, options, reader_options(arguments), bool(arguments.stats))
        itemsets, rows = Itemsets(result), None
        with job.journal.phase("writing"):
            if arguments.output:
                itemsets.save(arguments.output, sort=arguments.sort)
            elif not arguments.count_only:
                rows = itemsets.view().summary(NO_ITEMSETS)
        if arguments.stats:
            write_stats(arguments.stats, result.stats | {"digest": result.digest()}, job)
    found = f"{counted(result.n_itemsets, NOUNS[options.target])} {threshold_text(itemsets)}"
    sum_up(arguments, job, found, methods_text(result.stats), rows)
    if arguments.count_only and team.is_root:
        print(result.n_itemsets)


def methods_text(stats: dict[str, Any]) -> str:
    steps = []
    for method, levels in itertools.groupby(stats["levels"][1:], key=lambda level: level["method"]):
        first, *rest = (level["length"] for level in levels)
        steps.append(f"{method} for " + (f"lengths {first}-{rest[-1]}" if rest else f"length {first}"))
    remarks = [stats[remark] for remark in ("choice", "further_passes") if remark in stats]
    return "\n".join([f"{stats['algorithm']}: {', '.join(steps) or 'single items only'}", *remarks])
