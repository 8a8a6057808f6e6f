"""pmine generate."""

import argparse

from parallel_mining.api.generate import write_quest
from parallel_mining.cli.options import add_resource_options, whole_number
from parallel_mining.cli.progress import showing_progress
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.team import Team
from parallel_mining.data.quest import DEFAULT_ITEMS, DEFAULT_PATTERNS, DEFAULT_SEED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", metavar="NAME", help="such as T10I4D1M: mean basket size, mean pattern size, baskets"
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="a store (.h5), text (.dat, .txt, .gz) or -"
    )
    for option, default, meaning in (
        ("--seed", DEFAULT_SEED, "picks the data"),
        ("--items", DEFAULT_ITEMS, "items to draw from"),
        ("--patterns", DEFAULT_PATTERNS, "patterns to fill baskets with"),
    ):
        parser.add_argument(
            option, type=whole_number, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    add_resource_options(parser)


def run(arguments: argparse.Namespace, team: Team) -> None:
    job = Job.start(team, arguments.threads, arguments.memory)
    with showing_progress(job.journal):
        write_quest(
            arguments.name, arguments.output, job, arguments.seed, arguments.items, arguments.patterns
        )
