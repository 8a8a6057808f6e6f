"""pmine doctor: is this machine or cluster ready?"""

import argparse

from parallel_mining.cli.options import add_resource_options
from parallel_mining.cli.progress import showing_progress
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.team import Team
from parallel_mining.errors import PmineError
from parallel_mining.experiments.checkup import Finding, examine, warm_kernels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Start it as you would start a job, under mpirun or srun, to check every host."
    parser.add_argument("input", nargs="?", metavar="INPUT", help="data that the hosts must be able to read")
    parser.add_argument("--no-warm", action="store_true", help="do not compile the kernels")
    add_resource_options(parser)


def run(arguments: argparse.Namespace, team: Team) -> None:
    def show(finding: Finding) -> bool:
        if team.is_root:
            print(
                f"{'PROBLEM' if finding.is_problem else 'ok':<8} {finding.subject:<10} {finding.text}",
                flush=True,
            )
        return finding.is_problem

    job = Job.start(team, arguments.threads, arguments.memory)
    n_problems = sum(map(show, examine(job, arguments.input)))
    if not arguments.no_warm:
        with showing_progress(job.journal):
            warmed = warm_kernels(job)
        show(warmed)
    if n_problems:
        raise PmineError(f"found {n_problems} problem{'s' * (n_problems > 1)}")
