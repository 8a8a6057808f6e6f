"""How the numbers of frequent items and pairs grow as the support falls: a guide to choosing a threshold."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.counting.direct import pruned
from parallel_mining.counting.pairs import bands_of
from parallel_mining.counting.tallies import Tallies
from parallel_mining.data.transactions import Transactions
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.pruning import DROPPED

# Pairs are counted among this many of the commonest items at most, which keeps it to one quick pass.
MOST_PAIRED_ITEMS = 3000
MOST_INCREMENTS = 2e9
MOST_INCREMENTS_PER_ENTRY = 50


class Step(NamedTuple):
    """`n_pairs` is None where counting them would be a job of its own."""

    support: Fraction
    min_count: int
    n_items: int
    n_pairs: int | None


def growth_of(job: Job, baskets: Transactions) -> list[Step]:
    """From a support of 50% down to a single basket. Collective."""
    counts = baskets.catalogue.item_counts
    thresholds = dict(_thresholds(len(baskets)))
    n_items = [int(np.count_nonzero(counts >= min_count)) for min_count in thresholds]
    n_paired = max((n for n in n_items if _can_pair(counts[len(counts) - n :], len(baskets))), default=0)
    pair_counts = _pair_counts(job, baskets, n_paired)
    return [
        Step(
            support, min_count, n, int(np.count_nonzero(pair_counts >= min_count)) if n <= n_paired else None
        )
        for (min_count, support), n in zip(thresholds.items(), n_items, strict=True)
    ]


def _thresholds(n_rows: int) -> Iterator[tuple[int, Fraction]]:
    for support in (Fraction(leading, 10**digits) for digits in itertools.count(1) for leading in (5, 2, 1)):
        yield max(math.ceil(support * n_rows), 1), support
        if support * n_rows <= 1:
            return


def _can_pair(counts: Array, n_rows: int) -> bool:
    n_entries = int(counts.sum())
    n_increments = n_entries**2 / max(2 * n_rows, 1)
    return len(counts) <= MOST_PAIRED_ITEMS and n_increments <= max(
        MOST_INCREMENTS, MOST_INCREMENTS_PER_ENTRY * n_entries
    )


def _pair_counts(job: Job, baskets: Transactions, n_paired: int) -> Array:
    if n_paired < 2:
        return np.empty(0, np.int32)
    new_ids = np.arange(n_paired - baskets.catalogue.n_items, n_paired, dtype=np.int32).clip(min=DROPPED)
    (band,) = bands_of(n_paired, n_paired**2)
    job.journal.show("counting pairs")
    tallies = Tallies.of_share(job, len(baskets), baskets.catalogue.item_counts[-n_paired:])
    return job.team.sum(tallies.count_band(band, (pruned(rows, new_ids, 2)[0] for rows in baskets.read(job))))
