"""Reading thresholds as the exact decimals that were written."""

import math
import operator
from fractions import Fraction
from typing import Any

from parallel_mining.errors import InputError

type Share = float | str | Fraction
# Fraction would work out every digit of 1e-999999999.
MOST_EXPONENT_DIGITS = 3


def exact_share(value: Share, option: str) -> Fraction:
    """0.07, "0.07" and "7%" are all exactly 7/100."""
    text = str(value).strip().lower()
    try:
        if len(text.partition("e")[2].strip("+-% ")) > MOST_EXPONENT_DIGITS:
            raise ValueError(text)
        return Fraction(text[:-1]) / 100 if text.endswith("%") else Fraction(text)
    except ValueError, ZeroDivisionError:
        raise InputError(
            f"{option} takes a fraction such as 0.01 or a percentage such as 1%, not {value!r}"
        ) from None


def at_least_one(value: Any, option: str) -> int:
    is_whole = hasattr(value, "__index__") or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not is_whole or value < 1:
        raise InputError(f"{option} takes a whole number of at least 1, not {value!r}")
    return int(value) if isinstance(value, float) else operator.index(value)


class Threshold:
    """A minimum support or count, checked before any data is read. With `top_k` the data will set it."""

    def __init__(self, min_support: Share | None, min_count: int | None, top_k: int | None = None) -> None:
        if sum(value is not None for value in (min_support, min_count, top_k)) != 1:
            raise InputError(
                "give one threshold: --min-support (such as 0.01 or 1%), --min-count (such as 50) "
                "or --top-k (such as 100)"
            )
        self.support = None if min_support is None else exact_share(min_support, "--min-support")
        if self.support is not None and not 0 < self.support <= 1:
            raise InputError(
                f"--min-support must be above 0 and at most 1 (or 100%), not {min_support}; "
                "for a number of baskets use --min-count"
            )
        if isinstance(min_count, float) and 0 < min_count < 1:
            raise InputError(f"--min-count takes a number of baskets; for {min_count} use --min-support")
        self._count = 1 if min_count is None else at_least_one(min_count, "--min-count")

    def count_of(self, n_rows: int, row_weight: int = 1) -> int:
        """Where a whole row adds `row_weight` to a count."""
        least = self._count if self.support is None else self.support * n_rows
        return max(math.ceil(least * row_weight), 1)
