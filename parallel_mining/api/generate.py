"""Writing synthetic baskets."""

import logging
import os
import sys
from contextlib import nullcontext
from typing import Any

from parallel_mining.cluster.job import Job
from parallel_mining.data.quest import DEFAULT_ITEMS, DEFAULT_PATTERNS, DEFAULT_SEED, Quest
from parallel_mining.data.readers.sources import HDF5_SUFFIXES
from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import InputError, OutputError

TEXT_SUFFIXES = (".dat", ".txt", ".gz")
STANDARD_OUTPUT = "-"

log = logging.getLogger("parallel_mining")


def generate(
    name: str,
    output: str | os.PathLike[str],
    *,
    seed: int = DEFAULT_SEED,
    items: int = DEFAULT_ITEMS,
    patterns: int = DEFAULT_PATTERNS,
    comm: Any = None,
    threads: int | None = None,
    memory: str | int | None = None,
) -> None:
    """Write the IBM Quest data called `name`, such as "T10I4D100K", as a store or as text.

    The suffix of `output` picks the format. The baskets are the same at any number of ranks and threads.
    """
    job = Job.start(comm, threads, memory)
    with job.team.together():
        write_quest(name, os.fspath(output), job, seed, items, patterns)


def write_quest(name: str, output: str, job: Job, seed: int, items: int, patterns: int) -> None:
    """Collective."""
    if output != STANDARD_OUTPUT and not output.lower().endswith(HDF5_SUFFIXES + TEXT_SUFFIXES):
        raise InputError(
            f"cannot tell what to write to {output}; end it in .h5, .dat, .txt or .gz, or give -"
        )
    quest = Quest(name, seed, items, patterns)
    opens_file = job.team.is_root and output != STANDARD_OUTPUT
    with whole_file(output) if opens_file else nullcontext() as file:
        if output.lower().endswith(HDF5_SUFFIXES):
            from parallel_mining.data.store import write_store

            numbering, blocks = quest.numbered(job)
            if file:
                write_store(file, numbering, blocks)
            else:
                list(blocks)
        else:
            for piece in quest.text(job, compressed=output.lower().endswith(".gz")):
                (file.write if file else _print)(piece)
    if opens_file:
        log.info("Wrote %s baskets to %s", f"{quest.n_rows:,}", output)


def _print(text: bytes) -> None:
    try:
        sys.stdout.write(text.decode())
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write to standard output: {error.strerror}") from error
