"""pmine convert."""

import argparse

from parallel_mining.api.convert import store_of
from parallel_mining.cli.options import add_resource_options, refuse_overwriting_input
from parallel_mining.cli.progress import showing_progress
from parallel_mining.cli.reading import add_input, add_reader_options, reader_options
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.team import Team


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser, "baskets, order lines, a table or a store")
    parser.add_argument("-o", "--output", required=True, metavar="STORE.h5", help="the store to write")
    parser.add_argument(
        "--shards", type=int, metavar="N", help="write a folder of N files, for hosts that share no disk"
    )
    add_reader_options(parser)
    add_resource_options(parser)


def run(arguments: argparse.Namespace, team: Team) -> None:
    refuse_overwriting_input(arguments.output, *arguments.inputs)
    job = Job.start(team, arguments.threads, arguments.memory)
    with showing_progress(job.journal):
        store_of(arguments.inputs, arguments.output, job, arguments.shards, **reader_options(arguments))
