"""What the commands that find something share: -o, --stats, the progress display and the closing words."""

import argparse
import importlib
import json
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parallel_mining.cli.options import refuse_overwriting_input
from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError

if TYPE_CHECKING:
    from parallel_mining.cluster.job import Job

log = logging.getLogger("parallel_mining")


def add_output_options(
    parser: argparse.ArgumentParser, suffixes: str = ".parquet, .csv, .jsonl, .txt, .h5 or .html"
) -> None:
    parser.add_argument(
        "-o", "--output", metavar="OUT", help=f"{suffixes}; - streams text (default: a summary)"
    )
    parser.add_argument("--stats", metavar="RUN.json", help="record what was found and each phase's costs")


@contextmanager
def running(arguments: argparse.Namespace, team: Team, *inputs: str) -> Iterator[Job]:
    """The job, with its progress on show. Outputs that would fail after the work are refused first."""
    from parallel_mining.cli.progress import showing_progress
    from parallel_mining.cluster.job import Job

    if team.is_root:
        _check_outputs(arguments.output, arguments.stats, inputs)
        if concentrator := getattr(arguments, "concentrator", None):
            _require_own_file("--concentrator", concentrator, arguments.output, arguments.stats)
        for name in ("negative_border", "save_sets"):
            if path := getattr(arguments, name, None):
                _require_own_file(f"--{name.replace('_', '-')}", path, arguments.output, arguments.stats)
                refuse_overwriting_input(path, *inputs)
    job = Job.start(team, arguments.threads, arguments.memory)
    _load_libraries(inputs)
    job.journal.record_start_up(arguments.started)
    with showing_progress(job.journal):
        yield job


def _load_libraries(inputs: Sequence[str]) -> None:
    """Now, as part of start-up, or the first phase to need them would be charged for it."""
    from parallel_mining.data.readers.sources import HDF5_SUFFIXES
    from parallel_mining.kernels.toolchain.cache import engine

    engine()
    if any(Path(name).suffix in HDF5_SUFFIXES for name in inputs):
        importlib.import_module("parallel_mining.data.store")


def write_stats(path: str, stats: dict[str, Any], job: Job) -> None:
    """Collective."""
    # The books close first, or they would hold the cost of their own report.
    stats = stats | {"phases": job.journal.phases()}

    from parallel_mining.cluster.host import describe_hosts
    from parallel_mining.data.whole_file import whole_file

    stats |= describe_hosts(job)
    if job.team.is_root:
        with whole_file(path) as file:
            file.write(json.dumps(stats, indent=2).encode() + b"\n")


def sum_up(
    arguments: argparse.Namespace, job: Job, found: str, how: str = "", rows: str | None = None
) -> None:
    """Say what was found, and how: above the `rows` on standard output, or else as a message."""
    from parallel_mining.api.display import counted

    written = f"; written to {arguments.output}" if arguments.output not in (None, "-") else ""
    seconds = time.perf_counter() - arguments.started
    workers = f"{counted(job.team.size, 'rank')} of {counted(job.threads, 'thread')}"
    summary = f"{found}{written}\n{seconds:.2f} s on {workers}{'; ' if how else ''}{how}"
    if rows is None:
        log.info(summary)
    elif job.team.is_root:
        print(f"{summary}\n\n{rows}")


def _require_own_file(option: str, path: str, *others: str | None) -> None:
    if path == "-" or any(Path(path).resolve() == Path(other).resolve() for other in others if other):
        raise InputError(f"{option} needs a file of its own, not {path}")


def _check_outputs(output: str | None, stats: str | None, inputs: tuple[str, ...]) -> None:
    from parallel_mining.export.outputs import check_output, check_writable

    if output:
        check_output(output)
    if stats:
        check_writable(stats)
        _require_own_file("--stats", stats, output)
    refuse_overwriting_input(output, *inputs)
    refuse_overwriting_input(stats, *inputs)
