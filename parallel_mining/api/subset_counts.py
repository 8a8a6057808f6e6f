"""The counts that rules need: those of the subsets of a result's itemsets, the empty one included."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np

from parallel_mining.api.mine import mine_result
from parallel_mining.api.mining_options import MiningOptions
from parallel_mining.cluster.spool import Spool
from parallel_mining.counting.given import with_counts
from parallel_mining.errors import InputError, LimitError
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.count_table import CountTable
from parallel_mining.kernels.listing import Batch
from parallel_mining.patterns.count_table import count_table
from parallel_mining.patterns.ordering import Naming, natural_naming
from parallel_mining.patterns.result import (
    DEFAULT_MOST_ITEMSETS,
    Result,
    TooManyItemsetsError,
    too_many_itemsets,
)
from parallel_mining.patterns.rule_set import runs_of, side_by_side
from parallel_mining.patterns.rules import listed

COUNTED_SHARE = 1 / 8
# Mining an itemset costs so much less than counting one that this many are worth it for each that is wanted.
MINED_PER_WANTED = 1000
# Each included item doubles the subsets that the search passes by. With more, the nearest ones are fewer.
MOST_INCLUDED = 3
ENTRIES_AT_ONCE = 1 << 18
EMPTY_SET = Rows(np.zeros(2, np.int64), np.empty(0, np.int32))


@contextmanager
def subset_counts(result: Result, only_nearest: bool) -> Iterator[tuple[Naming, CountTable]]:
    """The table, and the naming of the result's items that it uses. Collective.

    With `only_nearest`, single items and subsets of one item less are enough.
    """
    job, parameters = result.job, result.parameters
    limit = parameters.get("max_itemsets") or DEFAULT_MOST_ITEMSETS
    if result.n_itemsets > limit:
        raise too_many_itemsets(limit)
    included = parameters.get("include") or []
    full = _uncondensed(
        result, min(limit, MINED_PER_WANTED * result.n_itemsets + 1) if only_nearest else limit
    )
    if not only_nearest and (full is None or full.n_itemsets << len(included) > limit):
        raise LimitError(
            f"these rules need the counts of more than {limit:,} itemsets; raise the threshold, "
            "set --max-length, ask for plain rules with --max-consequent 1, or raise --max-itemsets"
        )
    if only_nearest and len(included) > MOST_INCLUDED:
        full = None
    held = result if full is None else full
    labels, new_ids = naming = natural_naming(held)
    counted = Spool(
        int(job.memory * COUNTED_SHARE), [Batch(EMPTY_SET, np.array([result.n_rows]))] * job.team.is_root
    )
    if full is None or included:
        assert result.transactions is not None
        wanted = _nearest(held, naming) if full is None else _without_some(held, naming, included)
        data_ids = labels.ids_among(result.transactions.catalogue.labels)
        job.journal.show("counting subsets")
        for number, batch in enumerate(with_counts(job, result.transactions, data_ids, wanted)):
            if number % job.team.size == job.team.rank:
                counted.append(batch)
    n_itemsets = held.n_itemsets + job.team.total(sum(len(batch.counts) for batch in counted))
    if held is not result:
        naming = Naming(labels, result.labels.ids_among(labels).clip(min=0))
    job.journal.show("indexing itemsets")
    with count_table(job, lambda: chain(counted, listed(held, new_ids)), n_itemsets, len(labels)) as table:
        yield naming, table


def _uncondensed(result: Result, limit: int) -> Result | None:
    """All itemsets of any length under the result's other constraints, or None if they pass the limit."""
    parameters = result.parameters
    is_condensed, has_short_ones = (
        parameters.get("target", "all") != "all",
        (parameters.get("min_length") or 1) == 1,
    )
    gaps = {
        f"--target {parameters.get('target')}": is_condensed,
        "--min-length": not has_short_ones,
        "--include": parameters.get("include"),
    }
    if result.transactions is None and (causes := [option for option, is_given in gaps.items() if is_given]):
        raise InputError(
            f"this result was mined with {' and '.join(causes)}, so it lacks the counts of subsets that rules "
            "need; make the rules from the data, or from a result of all itemsets"
        )
    if not result.n_itemsets or (has_short_ones and not is_condensed):
        return result
    kept = {name: parameters[name] for name in ("min_count", "max_length", "include", "exclude")}
    try:
        with result.job.team.together():
            return mine_result(result.job, result.transactions, MiningOptions(**kept, max_itemsets=limit), {})
    except TooManyItemsetsError:
        return None


def _without_some(result: Result, naming: Naming, included: list[str]) -> Iterator[Rows]:
    """The subsets that a search for the `included` items has passed by."""
    places = np.flatnonzero(naming.labels.marks(included))
    bits, n_choices = np.zeros(len(naming.labels), np.int64), 1 << len(places)
    bits[places] = 1 << np.arange(len(places))
    for (offsets, items), _ in listed(result, naming.new_ids):
        step = ENTRIES_AT_ONCE // len(items) + 1
        for start in range(1, n_choices, step):
            dropped = np.arange(start, min(start + step, n_choices))
            is_kept = dropped[:, np.newaxis] & bits[items] == 0
            lengths = np.add.reduceat(is_kept, offsets[:-1], axis=1, dtype=np.int64)
            yield Rows.from_lengths(lengths.ravel(), np.broadcast_to(items, is_kept.shape)[is_kept])


def _nearest(result: Result, naming: Naming) -> Iterator[Rows]:
    """Single items, and each itemset less each of its items."""
    if result.job.team.is_root:
        yield Rows.from_lengths(np.ones(len(naming.labels)), np.arange(len(naming.labels)))
    for batch in listed(result, naming.new_ids):
        (offsets, items), lengths = batch.rows, batch.rows.lengths
        starts, stops = np.repeat(offsets[:-1], lengths), np.repeat(offsets[1:], lengths)
        step = ENTRIES_AT_ONCE // lengths.max() + 1
        for gaps in np.split(np.arange(len(items)), range(step, len(items), step)):
            before, after = gaps - starts[gaps], stops[gaps] - gaps - 1
            yield side_by_side(runs_of(items, starts[gaps], before), runs_of(items, gaps + 1, after))
