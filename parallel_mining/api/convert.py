"""Making a store."""

import itertools
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from parallel_mining.cluster.job import Job
from parallel_mining.data.numbering import number
from parallel_mining.data.readers import sources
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
    is_several = isinstance(source, list | tuple) and source and all(map(sources.is_path, source))
    with job.team.together():
        return store_of(source if is_several else [source], output, job, shards, **reader_options)


def store_of(
    inputs: Sequence[Any],
    output: str | os.PathLike[str],
    job: Job,
    shards: int | None = None,
    **reader_options: Any,
) -> Transactions:
    """Collective, though the root's threads do all the work."""
    options = ReaderOptions(**reader_options)
    with job.team.together():
        if job.team.is_root:
            _check_names([Path(source) for source in inputs if sources.is_path(source)], Path(output))
            name = ", ".join(map(sources.name_of_source, inputs))
            blocks = itertools.chain.from_iterable(sources.read(source, options, job) for source in inputs)
            with whole_file(output) if shards is None else sharded_file(output, shards) as file:
                numbering, final_blocks = number(name, blocks, job)
                job.journal.show(f"writing {output}")
                write_store(file, numbering, final_blocks)
            log.info(
                "Wrote %s baskets of %s items to %s",
                f"{numbering.n_rows:,}",
                f"{len(numbering.labels):,}",
                output,
            )
    return Store(output) if shards is None else Shards(output, job.team)


def _check_names(inputs: list[Path], output: Path) -> None:
    """Before any long reading. The suffix also keeps a slip of the shell from replacing a text file."""
    if output.suffix.lower() not in sources.HDF5_SUFFIXES:
        raise InputError(f"a store's name ends in .h5, and {output} does not")
    for path in inputs:
        try:
            path.stat()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
