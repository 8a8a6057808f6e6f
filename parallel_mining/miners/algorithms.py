"""The itemset miners by name, and the choice among them."""

import importlib
import math

from parallel_mining.cluster.resources import format_size
from parallel_mining.counting.direct import ROWS_SHARE
from parallel_mining.miners import dci
from parallel_mining.miners.dci_plan import itemsets_if_independent
from parallel_mining.miners.levelwise import LevelTooLargeError
from parallel_mining.miners.problem import Problem
from parallel_mining.miners.search import Bulk, budget_to_search, fits_search

# Each is a module here with a collective `mine(problem)`. All but DCI are imported when needed.
ALGORITHMS = ("dci", "armor", "cba", "apriori", "fpgrowth")


def solve(problem: Problem, algorithm: str) -> str:
    """Mine with the named algorithm, or choose one for "auto". Returns the one that ran."""
    if algorithm == "auto":
        algorithm, reason = problem.checkpoint.pinned("algorithm", lambda: _choose(problem))
        problem.details["choice"] = f"Chose {algorithm}: {reason}"
    try:
        miner = importlib.import_module(f"{__package__}.{algorithm}")
        problem.checkpoint.run(problem, lambda: miner.mine(problem))
    except LevelTooLargeError as error:
        # The search holds the rows but no level, so its need is known beforehand.
        enough = budget_to_search(problem.job, problem.counts, Bulk.at_most(problem))
        if enough == math.inf:
            raise
        remedy = (
            "the default algorithm and plan need no more memory"
            if enough <= problem.job.memory
            else f"--memory {format_size(enough)} holds the baskets, and is enough for dci"
        )
        raise LevelTooLargeError(f"{error}; {remedy}") from error
    return algorithm


def _choose(problem: Problem) -> tuple[str, str]:
    """An algorithm and the reason for it, from the catalogue alone. The same on every rank."""
    job, settings, n_bytes = problem.job, problem.settings, dci.bytes_of_rows(problem)
    if settings.negative_border is not None:
        return "armor", "it keeps the negative border"
    if settings.plan or settings.switch_level:
        return "dci", "--plan and --switch-level are its options"
    size = f"the baskets take up to {format_size(n_bytes)} a rank"
    if n_bytes <= job.memory * ROWS_SHARE or fits_search(job, problem.counts, Bulk.at_most(problem)):
        return "dci", f"{size}, and fit in memory"
    size += f", too much for --memory {format_size(job.memory)}"
    from parallel_mining.miners import armor, two_pass

    n_expected = itemsets_if_independent(
        problem.counts, len(problem.transactions), problem.question.min_count
    )
    if armor.room_beside_pairs(problem) < n_expected * two_pass.bytes_of_candidate(3, 1):
        return "dci", f"{size}, and ARMOR's candidates would not fit either; the rest waits in scratch space"
    return "armor", f"{size}, so they are streamed"
