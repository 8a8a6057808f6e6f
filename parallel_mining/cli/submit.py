"""pmine submit: a SLURM job."""

import argparse

from parallel_mining.cli.main import parser_for
from parallel_mining.cli.options import require_no_launcher
from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError
from parallel_mining.experiments.batch import MPI_KINDS, batch_script, submit
from parallel_mining.experiments.launchers import PMINE

EXAMPLE = "pmine submit --nodes 4 --time 2:00:00 -- orders.h5 --min-support 0.1% -o itemsets.parquet"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--dry-run] [--mpi KIND] [SBATCH OPTIONS] -- PMINE ARGUMENTS"
    parser.epilog = f"Any other option before -- goes to sbatch. Example: {EXAMPLE}"
    parser.add_argument("--dry-run", action="store_true", help="print the batch script and submit nothing")
    parser.add_argument(
        "--mpi",
        choices=MPI_KINDS,
        default="pmi2",
        help="pmi2 (the default) uses the embedded MPICH; pmix and mpirun use the cluster's Open MPI",
    )


def parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    if "--" not in words[:-1]:
        raise InputError(f"give pmine's arguments after --, as in: {EXAMPLE}")
    divide = words.index("--")
    arguments, others = parser.parse_known_args(words[:divide])
    arguments.slurm_options, arguments.words = others, words[divide + 1 :]
    if others and not others[0].startswith("-"):
        raise InputError(f"{others[0]} is no SLURM option; pmine's arguments come after --")
    return arguments


def run(arguments: argparse.Namespace, team: Team) -> None:
    require_no_launcher("submit", team)
    # A slip in the arguments should not have to wait in the queue to be found.
    parser, words = parser_for(arguments.words)
    inner = parser.parse(words)
    script = batch_script(
        [*PMINE, *arguments.words],
        arguments.slurm_options,
        mpi=None if inner.command == "scale" else arguments.mpi,
        resumes=bool(getattr(inner, "checkpoint", None)),
    )
    print(script.rstrip() if arguments.dry_run else submit(script))
