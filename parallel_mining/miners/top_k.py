"""The threshold that gives the k commonest itemsets, found by trial runs that stop early when it is too low."""

import math

import numpy as np

from parallel_mining.miners.condensed import TooManyToSiftError
from parallel_mining.miners.inquiry import Inquiry
from parallel_mining.miners.problem import Question, Settings
from parallel_mining.patterns.result import DEFAULT_MOST_ITEMSETS, Result, TooManyItemsetsError
from parallel_mining.patterns.totals import shapes_of, total_of

# A trial may overshoot by this factor, or up to this many itemsets, which take milliseconds.
MOST_OVERSHOOT = 16
ALWAYS_AFFORDABLE = 1 << 18


def top_count(inquiry: Inquiry, question: Question, k: int) -> int:
    """The highest minimum count that leaves at least `k` itemsets, or 1 if none does. Collective."""
    counts = inquiry.baskets.catalogue.item_counts
    # The answer lies from `low` up to, but not including, `high`. Trials up to `costly` were given up unsifted.
    low, costly, high = 1, 1, len(inquiry.baskets) + 1
    min_count = int(counts[-min(k, len(counts) // 2 + 1)]) if len(counts) else 1
    most_itemsets = most_to_sift = max(MOST_OVERSHOOT * k, ALWAYS_AFFORDABLE)
    while high - low > 1:
        try:
            with inquiry.job.team.together():
                trial = question._replace(min_count=min_count)
                answer = inquiry.answer(trial, "auto", Settings(), most_to_sift, most_itemsets=most_itemsets)
                result = answer.collector.finish(len(inquiry.baskets), {})
        except TooManyItemsetsError:
            low = costly = min_count
        except TooManyToSiftError:
            if most_to_sift > DEFAULT_MOST_ITEMSETS:
                raise
            costly = min_count
        else:
            if result.n_itemsets >= k:
                return _kth_count(result, k, min_count, high)
            high = min_count
        if high - costly <= 1:
            costly, most_to_sift = low, MOST_OVERSHOOT * most_to_sift
        min_count = max(math.isqrt(costly * high), high // 2, costly + 1)
    return low


def _kth_count(result: Result, k: int, low: int, high: int) -> int:
    """Bisecting spares expanding the itemsets."""
    while high - low > 1:
        middle = (low + high) // 2
        reaching = (
            segment._replace(counts=np.where(segment.counts >= middle, segment.counts, 0))
            for segment in result.segments
        )
        n_reaching = result.job.team.total(sum(total_of(shapes_of(segment)) for segment in reaching))
        low, high = (middle, high) if n_reaching >= k else (low, middle)
    return low
