"""pmine recommend: items for baskets, from saved rules."""

import argparse
from pathlib import Path

from parallel_mining.api.load import transactions_of
from parallel_mining.api.recommendations import suffix_for_recommendations
from parallel_mining.api.rules import DEFAULT_TOP, Rules
from parallel_mining.api.thresholds import at_least_one
from parallel_mining.cli.options import add_resource_options, whole_number
from parallel_mining.cli.reading import add_reader_options, reader_options
from parallel_mining.cli.running import add_output_options, running, sum_up, write_stats
from parallel_mining.cluster.team import Team
from parallel_mining.data import hdf5
from parallel_mining.data.readers.sources import is_hdf5
from parallel_mining.errors import InputError
from parallel_mining.export import rules_file

SUFFIXES = ".parquet, .csv, .jsonl, .txt"
NOTHING = "No rule applies to these baskets and offers an item that they lack."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rules", metavar="RULES", help="rules saved by pmine rules ... -o RULES.h5")
    parser.add_argument("baskets", metavar="BASKETS", help="a store or text; - reads standard input")
    parser.add_argument(
        "--top",
        type=whole_number,
        default=DEFAULT_TOP,
        metavar="N",
        help="items a basket (default: %(default)s)",
    )
    add_output_options(parser, SUFFIXES)
    add_reader_options(parser)
    add_resource_options(parser)


def run(arguments: argparse.Namespace, team: Team) -> None:
    top = at_least_one(arguments.top, "--top")
    if arguments.output:
        suffix_for_recommendations(arguments.output)
    with running(arguments, team, arguments.rules, arguments.baskets) as job:
        with job.journal.phase("loading"):
            _require_rules(arguments.rules)
            rules = Rules(rules_file.read_rules(arguments.rules, job))
            baskets = transactions_of(arguments.baskets, job, **reader_options(arguments))
        with job.journal.phase("recommending"):
            recommendations = rules.recommend(baskets, top)
        with job.journal.phase("writing"):
            if arguments.output:
                recommendations.save(arguments.output)
        if arguments.stats:
            totals = {
                "transactions": len(baskets),
                "rules": len(rules),
                "recommendations": len(recommendations),
            }
            write_stats(arguments.stats, totals | {"ranks": team.size, "threads": job.threads}, job)
    view = recommendations.view()
    sum_up(arguments, job, view.title, rows=None if arguments.output else view.summary(NOTHING, SUFFIXES))


def _require_rules(path: str) -> None:
    if Path(path).is_file() and not (is_hdf5(path) and hdf5.format_of(path) == rules_file.FORMAT):
        raise InputError(f"{path} holds no saved rules; make them with pmine rules ... -o RULES.h5")
