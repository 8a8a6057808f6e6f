"""Taking baskets in."""

from typing import Any

from parallel_mining.cluster.job import Job
from parallel_mining.data.baskets import Baskets
from parallel_mining.data.numbering import require_room_for
from parallel_mining.data.readers import sources
from parallel_mining.data.readers.containers import several
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.transactions import Transactions
from parallel_mining.errors import InputError


def load(
    source: Any,
    *,
    comm: Any = None,
    threads: int | None = None,
    memory: str | int | None = None,
    **reader_options: Any,
) -> Transactions:
    """Baskets from a store, a file or a list of files, a frame, a matrix, or lists of labels.

    A store is only opened: its rows are read when they are mined. With `comm` the call is collective, and
    the source is the one that rank 0 gives. `reader_options` mirror the command's flags:

        load("orders.csv", id="Invoice", item="Code", label="Name", where="Quantity>0")
        load(frame, format="table", ignore=["Name"], bins=3)

    They are the fields of `ReaderOptions`: format, id, item, label, where, split, columns, ignore, nominal,
    bins, fold_case, header, skip, sep, encoding and sheet.
    """
    job = Job.start(comm, threads, memory)
    with job.team.together():
        return transactions_of(source, job, **reader_options)


def require_same(job: Job, asked: Any) -> None:
    if any(other != asked for other in job.team.gather(asked)):
        raise InputError("the ranks were given different data or options; each must pass the same")


def transactions_of(source: Any, job: Job, **reader_options: Any) -> Transactions:
    """Collective. Only the root reads text and lists; every rank opens a store."""
    transactions = _opened(source, ReaderOptions(**reader_options), job)
    require_room_for(transactions.catalogue.labels, transactions.name, job.memory)
    return transactions


def _opened(source: Any, options: ReaderOptions, job: Job) -> Transactions:
    source = source if len(parts := several(source)) > 1 else parts[0]
    if isinstance(source, Transactions):
        options.require_none_on_baskets(source.name)
        return source
    is_store = job.team.is_root and sources.is_hdf5(source)
    name, is_store = job.team.broadcast((sources.name_of_source(source), is_store))
    if any(job.team.gather(bool(sources.is_path(source) and sources.shard_files(name)))):
        from parallel_mining.data.shards import Shards

        options.require_none_on_baskets(name)
        return Shards(name, job.team)
    if is_store:
        options.require_none_on_baskets(name)
        return sources.open_store(name)
    return Baskets(source, options, job)
