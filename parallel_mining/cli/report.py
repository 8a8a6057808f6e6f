"""pmine report: a saved result as one page that needs no network."""

import argparse
from pathlib import Path

from parallel_mining.api.open_result import is_saved_result, open_result
from parallel_mining.cli.options import add_resource_options
from parallel_mining.cli.running import running, sum_up
from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="RESULT.h5", help="itemsets or rules that a miner saved with -o")
    parser.add_argument("-o", "--output", metavar="REPORT.html", required=True, help="the page to write")
    parser.set_defaults(stats=None)
    add_resource_options(parser)


def run(arguments: argparse.Namespace, team: Team) -> None:
    if Path(arguments.output).suffix.lower() != ".html":
        raise InputError(f"a report is a web page, so end its name with .html, not {arguments.output}")
    with running(arguments, team, arguments.input) as job:
        if Path(arguments.input).exists() and not is_saved_result(arguments.input):
            raise InputError(
                f"{arguments.input} is not a saved result; to report on data, give -o {arguments.output} to "
                "pmine mine or pmine rules"
            )
        with job.journal.phase("loading"):
            result = open_result(arguments.input, comm=team, threads=job.threads, memory=job.memory)
        with job.journal.phase("writing"):
            result.save(arguments.output)
    sum_up(arguments, job, f"Report on {arguments.input}")
