"""The threshold that gives the k commonest itemsets, found by trial runs that stop early when it is too low."""

import math

import numpy as np

from parallel_mining.miners.inquiry import Inquiry
from parallel_mining.miners.problem import Question, Settings
from parallel_mining.patterns.result import Result, TooManyItemsetsError
from parallel_mining.patterns.totals import shapes_of, total_of

# A trial may overshoot by this factor, or up to this many itemsets, which take milliseconds.
MOST_OVERSHOOT = 16
ALWAYS_AFFORDABLE = 1 << 18


def top_count(inquiry: Inquiry, question: Question, k: int) -> int:
    """The highest minimum count that leaves at least `k` itemsets, or 1 if none does. Collective."""
    counts = inquiry.baskets.catalogue.item_counts
    # The answer lies from `low` up to, but not including, `high`.
    low, high = 1, len(inquiry.baskets) + 1
    min_count = int(counts[-min(k, len(counts) // 2 + 1)]) if len(counts) else 1
    while high - low > 1:
        try:
            result = _trial(inquiry, question._replace(min_count=min_count), k)
        except TooManyItemsetsError:
            low = min_count
        else:
            if result.n_itemsets >= k:
                return _kth_count(result, k, min_count, high)
            high = min_count
        min_count = max(math.isqrt(low * high), high // 2, low + 1)
    return low


def _trial(inquiry: Inquiry, question: Question, k: int) -> Result:
    with inquiry.job.team.together():
        most_itemsets = max(MOST_OVERSHOOT * k, ALWAYS_AFFORDABLE)
        return inquiry.answer(question, "auto", Settings(), most_itemsets=most_itemsets).collector.finish(
            0, {}
        )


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
