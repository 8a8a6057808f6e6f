"""Opening a result that was saved as .h5."""

import os
from typing import Any

from parallel_mining.api.confirmed_rules import ConfirmedRules
from parallel_mining.api.itemsets import Itemsets
from parallel_mining.api.rules import Rules
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.launch import team_of
from parallel_mining.data import hdf5
from parallel_mining.data.readers.sources import is_hdf5
from parallel_mining.export import confirmed_file, result_file, rules_file


def open_result(
    path: str | os.PathLike[str],
    *,
    comm: Any = None,
    threads: int | None = None,
    memory: str | int | None = None,
    max_itemsets: int | None = None,
) -> Any:
    """The saved result, of any kind, for the ranks of `comm`. `max_itemsets` replaces the saved cap."""
    team = team_of(comm)
    with team.together():
        if hdf5.format_of(path) == confirmed_file.FORMAT:
            return ConfirmedRules(confirmed_file.read_confirmed(path), team)
        return saved_result(path, Job.start(team, threads, memory), max_itemsets)


def is_saved_result(path: str | os.PathLike[str]) -> bool:
    return is_hdf5(path) and hdf5.format_of(path) in (
        result_file.FORMAT,
        rules_file.FORMAT,
        confirmed_file.FORMAT,
    )


def saved_result(path: str | os.PathLike[str], job: Job, max_itemsets: int | None = None) -> Itemsets | Rules:
    """Collective."""
    if hdf5.format_of(path) == rules_file.FORMAT:
        return Rules(rules_file.read_rules(path, job))
    result = result_file.read_result(path, job)
    if max_itemsets is not None:
        result.parameters["max_itemsets"] = max_itemsets
    return Itemsets(result)
