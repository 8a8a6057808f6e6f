"""pmine count: exact counts of given itemsets."""

import argparse

from parallel_mining.cli.options import add_resource_options
from parallel_mining.cli.reading import add_input, add_reader_options, reader_options
from parallel_mining.cli.running import add_output_options, running, sum_up, write_stats
from parallel_mining.cluster.team import Team

SUFFIXES = ".parquet, .csv, .jsonl or .txt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser, "a store, baskets, order lines or a table")
    parser.add_argument(
        "--itemsets", required=True, metavar="FILE", help="a saved result, or text with one itemset a line"
    )
    add_output_options(parser, SUFFIXES)
    add_reader_options(parser)
    add_resource_options(parser)


def run(arguments: argparse.Namespace, team: Team) -> None:
    from parallel_mining.api.count import count_itemsets
    from parallel_mining.api.counts import check_counts_output
    from parallel_mining.api.display import counted

    if arguments.output and team.is_root:
        check_counts_output(arguments.output)
    with running(arguments, team, *arguments.inputs, arguments.itemsets) as job:
        counts, rows = (
            count_itemsets(job, arguments.input, arguments.itemsets, reader_options(arguments)),
            None,
        )
        with job.journal.phase("writing"):
            if arguments.output:
                counts.save(arguments.output)
            else:
                rows = counts.view().summary(f"{arguments.itemsets} holds no itemsets.", SUFFIXES)
        passes = job.journal.passes
        if arguments.stats:
            stats = {"transactions": counts.n_transactions, "itemsets": len(counts), "algorithm": "oracle"}
            write_stats(arguments.stats, stats | {"ranks": team.size, "passes": passes}, job)
    found = f"{counted(len(counts), 'itemset')} counted in {counted(counts.n_transactions, 'basket')}"
    sum_up(arguments, job, found, f"{passes} passes, to keep within --memory" if passes > 1 else "", rows)
