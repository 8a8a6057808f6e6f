"""pmine info."""

import argparse
from pathlib import Path

from parallel_mining.api.load import transactions_of
from parallel_mining.api.open_result import is_saved_result, open_result
from parallel_mining.cli.options import add_resource_options
from parallel_mining.cli.progress import showing_progress
from parallel_mining.cli.reading import add_reader_options, reader_options
from parallel_mining.cli.summary import describe_result
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.team import Team
from parallel_mining.counting.growth import Step, growth_of
from parallel_mining.data import store
from parallel_mining.data.shards import Shards
from parallel_mining.data.transactions import Transactions

ITEMS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a store, any other input or a saved result")
    add_reader_options(parser)
    add_resource_options(parser)


def run(arguments: argparse.Namespace, team: Team) -> None:
    if not team.is_root:
        return
    if is_saved_result(arguments.file):
        print(
            describe_result(open_result(arguments.file, threads=arguments.threads, memory=arguments.memory))
        )
        return
    job = Job.start(None, arguments.threads, arguments.memory)
    with showing_progress(job.journal):
        baskets = transactions_of(arguments.file, job, **reader_options(arguments))
        steps = growth_of(job, baskets)
    print(describe_baskets(baskets))
    if baskets.catalogue.n_items:
        print(f"\n{describe_growth(steps)}")


def describe_growth(steps: list[Step]) -> str:
    lines = [f"{'support':>13}{'min count':>13}{'items':>13}{'pairs':>13}"]
    for support, min_count, n_items, n_pairs in steps:
        percent = f"{float(100 * support):.9f}".rstrip("0").rstrip(".")
        pairs = "not counted" if n_pairs is None else f"{n_pairs:,}"
        lines.append(f"{percent:>12}%{min_count:>13,}{n_items:>13,}{pairs:>13}")
    return "\n".join(lines)


def describe_baskets(baskets: Transactions) -> str:
    catalogue = baskets.catalogue
    mean_size = catalogue.n_entries / max(catalogue.n_rows, 1)
    kind = baskets.form
    if isinstance(baskets, store.Store):
        kind = f"{store.FORMAT}, version {baskets.version}, {Path(baskets.name).stat().st_size:,} bytes"
    elif isinstance(baskets, Shards):
        kind = f"{store.FORMAT} in {baskets.n_shards} shards"
    lines = [
        f"{baskets.name}: {kind}",
        f"baskets      {catalogue.n_rows:,}",
        f"items        {catalogue.n_items:,}",
        f"entries      {catalogue.n_entries:,} ({mean_size:.1f} a basket)",
        f"fingerprint  {catalogue.fingerprint}",
    ]
    if commonest := range(catalogue.n_items)[: -ITEMS_SHOWN - 1 : -1]:
        lines += ["", f"{'count':>13}  support  most frequent items"]
    for item in commonest:
        count, label = int(catalogue.item_counts[item]), catalogue.labels[item]
        shown = label if label.isprintable() else repr(label)
        lines.append(f"{count:>13,}  {count / catalogue.n_rows:>7.2%}  {shown}")
    return "\n".join(lines)
