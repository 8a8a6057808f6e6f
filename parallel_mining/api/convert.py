"""Making a store."""

import logging
import os
from pathlib import Path
from typing import Any

from parallel_mining.cluster.job import Job
from parallel_mining.data.readers import sources
from parallel_mining.data.readers.containers import several
from parallel_mining.data.readers.lines import STANDARD_INPUT
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.shards import Shards, sharded_file
from parallel_mining.data.store import Store, write_store
from parallel_mining.data.transactions import Transactions
from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import InputError

log = logging.getLogger("parallel_mining")


def convert(
    source: Any,
    output: str | os.PathLike[str],
    *,
    shards: int | None = None,
    comm: Any = None,
    threads: int | None = None,
    memory: str | int | None = None,
    **reader_options: Any,
) -> Transactions:
    """Write whatever `load` takes, or a list of paths one after another, to a store, and open that.

    With `shards`, `output` becomes a folder of that many files, for hosts that share no disk.
    """
    job = Job.start(comm, threads, memory)
    with job.team.together():
        return store_of(source, output, job, shards, **reader_options)


def store_of(
    source: Any,
    output: str | os.PathLike[str],
    job: Job,
    shards: int | None = None,
    **reader_options: Any,
) -> Transactions:
    """Collective, though the root's threads do all the work."""
    options = ReaderOptions(**reader_options)
    with job.team.together():
        if job.team.is_root:
            _check_names(several(source), Path(output))
            with whole_file(output) if shards is None else sharded_file(output, shards) as file:
                numbering, final_blocks = sources.numbered(source, options, job)
                job.journal.show(f"writing {output}")
                write_store(file, numbering, final_blocks)
            log.info("Wrote %s", output)
    return Store(output) if shards is None else Shards(output, job.team)


def _check_names(inputs: list[Any], output: Path) -> None:
    """Before any long reading. The suffix also keeps a slip of the shell from replacing a text file."""
    if output.suffix.lower() not in sources.HDF5_SUFFIXES:
        raise InputError(f"a store's name ends in .h5, and {output} does not")
    for path in filter(sources.is_path, inputs):
        try:
            Path(os.devnull if path == STANDARD_INPUT else path).stat()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
