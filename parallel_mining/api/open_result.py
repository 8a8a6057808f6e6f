"""Opening a result that was saved as .h5."""

import os
from typing import Any

from parallel_mining.api.itemsets import Itemsets
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.launch import team_of
from parallel_mining.export.result_file import read_result


def open_result(
    path: str | os.PathLike[str],
    *,
    comm: Any = None,
    threads: int | None = None,
    memory: str | int | None = None,
    max_itemsets: int | None = None,
) -> Itemsets:
    """The saved itemsets, shared among the ranks of `comm`. `max_itemsets` replaces the saved cap."""
    team = team_of(comm)
    with team.together():
        result = read_result(path, Job.start(team, threads, memory))
    if max_itemsets is not None:
        result.parameters["max_itemsets"] = max_itemsets
    return Itemsets(result)
