"""Fisher's exact test, one-sided."""

import math

from parallel_mining.kernels.arrays import Floats, Int64s
from parallel_mining.kernels.rules import cross
from parallel_mining.kernels.toolchain.calling import inline, kernel

SERIES_FROM = 50
NEGLIGIBLE = 1e-17


@inline
def stirling_rest(count: int) -> float:
    """log(count!) - count * log(count) + count, which stays small where its terms would cancel."""
    if count < SERIES_FROM:
        return math.lgamma(count + 1.0) - count * math.log(max(count, 1)) + count
    inverse = 1 / count
    series = inverse * (1 / 12 - inverse * inverse * (1 / 360 - inverse * inverse / 1260))
    return math.log(2 * math.pi * count) / 2 + series


@inline
def cell_term(count: int, row: int, column: int, n_rows: int) -> float:
    if count == 0:
        return 0.0
    return count * math.log1p(cross(count, n_rows, row, column) / (float(row) * column)) + stirling_rest(
        count
    )


@inline
def upper_tail(both: int, left: int, right: int, n_rows: int) -> float:
    """The chance of `both` or more. Its terms must fall, so `both` is above what is expected."""
    left_only, right_only, neither = left - both, right - both, n_rows - left - right + both
    log_first = -stirling_rest(n_rows)
    for margin in (left, right, n_rows - left, n_rows - right):
        log_first += stirling_rest(margin)
    for count, row, column in (
        (both, left, right),
        (left_only, left, n_rows - right),
        (right_only, n_rows - left, right),
        (neither, n_rows - left, n_rows - right),
    ):
        log_first -= cell_term(count, row, column, n_rows)
    total, term, step = 0.0, 1.0, 0
    while term > total * NEGLIGIBLE:
        total += term
        term *= (
            float(left_only - step) * (right_only - step) / (float(both + step + 1) * (neither + step + 1))
        )
        step += 1
    return math.exp(log_first + math.log(total))


@kernel
def fisher_tails(counts: Int64s, lefts: Int64s, rights: Int64s, n_rows: int, chances: Floats) -> None:
    for rule in range(len(counts)):
        both, left, right = counts[rule], lefts[rule], rights[rule]
        if both <= max(0, left + right - n_rows):
            chances[rule] = 1
        elif cross(both, n_rows, left, right) > 0:
            chances[rule] = upper_tail(both, left, right, n_rows)
        else:
            chances[rule] = 1 - upper_tail(left - both + 1, left, n_rows - right, n_rows)
