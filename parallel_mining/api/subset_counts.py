"""The counts that rules need: those of every subset of a result's itemsets, the empty one included."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from parallel_mining.api.mine import mine_result
from parallel_mining.api.mining_options import MiningOptions
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.count_table import CountTable
from parallel_mining.kernels.listing import Batch
from parallel_mining.patterns.count_table import count_table
from parallel_mining.patterns.ordering import Naming, natural_naming
from parallel_mining.patterns.result import DEFAULT_MOST_ITEMSETS, Result, too_many_itemsets
from parallel_mining.patterns.rules import listed


@contextmanager
def subset_counts(result: Result) -> Iterator[tuple[Naming, CountTable]]:
    """The table, and the naming of the result's items that it uses. Collective."""
    job, full = result.job, _with_subsets(result)
    limit = result.parameters.get("max_itemsets") or DEFAULT_MOST_ITEMSETS
    if full.n_itemsets > limit:
        raise too_many_itemsets(limit)
    labels, new_ids = naming = natural_naming(full)
    if full is not result:
        naming = Naming(labels, result.labels.ids_among(labels).clip(min=0))

    def itemsets() -> Iterator[Batch]:
        if job.team.is_root:
            yield Batch(Rows(np.zeros(2, np.int64), np.empty(0, np.int32)), np.array([result.n_rows]))
        yield from listed(full, new_ids)

    job.journal.show("indexing itemsets")
    with count_table(job, itemsets, full.n_itemsets + 1, len(labels)) as table:
        yield naming, table


def _with_subsets(result: Result) -> Result:
    parameters = result.parameters
    gaps = {
        f"--target {parameters.get('target')}": parameters.get("target", "all") != "all",
        "--min-length": (parameters.get("min_length") or 1) > 1,
        "--include": parameters.get("include"),
    }
    if not any(gaps.values()):
        return result
    if result.transactions is None:
        causes = " and ".join(option for option, is_given in gaps.items() if is_given)
        raise InputError(
            f"this result was mined with {causes}, so it lacks the counts of subsets that rules need; "
            "make the rules from the data, or from a result of all itemsets"
        )
    options = MiningOptions(
        min_count=parameters["min_count"], max_length=parameters["max_length"], exclude=parameters["exclude"]
    )
    return mine_result(result.job, result.transactions, options, {})
