"""Fuzzy c-means on single columns. It works on merged histograms, so the ranks' number cannot change a centre."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data.fuzzy_sets import unclamped_memberships
from parallel_mining.data.split_table import Cells, SplitTable, regrouped
from parallel_mining.kernels.arrays import Array

MOST_CELLS = 1 << 15
TOLERANCE = 1e-9
MOST_STEPS = 1000
# This many values of this many columns are sorted at a time.
VALUES_AT_ONCE, COLUMNS_AT_ONCE = 1 << 17, 16


class Histogram(NamedTuple):
    """Each cell is the bits of a float, less the fewest last ones that leave at most `MOST_CELLS` cells.

    Unlike an even grid, that stays fine beside an outlier, and is the same in whatever order parts are merged.
    """

    cells: Array
    counts: Array
    n_bits_dropped: int = 0

    def adding(self, values: Array) -> Histogram:
        # Adding 0 turns -0 into 0.
        bits = (values[np.isfinite(values)] + 0.0).view(np.int64)
        cells, counts = np.unique(bits >> self.n_bits_dropped, return_counts=True)
        return merged([self, Histogram(cells, counts, self.n_bits_dropped)])

    def values_and_counts(self) -> tuple[Array, Array]:
        """The cells' middles, rising."""
        values = (self.cells << self.n_bits_dropped | (1 << self.n_bits_dropped) >> 1).view(np.float64)
        order = values.argsort()
        return values[order], self.counts[order]


NO_VALUES = Histogram(np.empty(0, np.int64), np.empty(0, np.int64))


def merged(parts: list[Histogram]) -> Histogram:
    n_dropped = max(part.n_bits_dropped for part in parts)
    cells = np.concatenate([part.cells >> n_dropped - part.n_bits_dropped for part in parts])
    order = cells.argsort(kind="stable")
    cells, counts = cells[order], np.concatenate([part.counts for part in parts])[order]
    while np.count_nonzero(is_new := cells[1:] != cells[:-1]) >= MOST_CELLS:
        cells, n_dropped = cells >> 1, n_dropped + 1
    starts = np.flatnonzero(np.append(True, is_new))[: len(cells)]
    return Histogram(cells[starts], np.add.reduceat(counts, starts), n_dropped)


def fit_centres(
    job: Job, table: SplitTable, columns: list[str], n_sets: int, fuzziness: float
) -> dict[str, list[float]]:
    """The rising centres of each of these numeric columns. The ranks take turns to fit one. Collective."""

    def own_columns(names: list[str]) -> Iterator[tuple[str, Histogram]]:
        places = [table.numeric_columns.index(name) for name in names]
        histograms = [NO_VALUES] * len(names)
        blocks = (Cells(numbers[places], codes[:0]) for numbers, codes in table.own_cells)
        for values, _ in regrouped(blocks, VALUES_AT_ONCE):
            histograms = list(
                job.map(lambda pair: pair[0].adding(pair[1]), zip(histograms, values, strict=True))
            )
        for name, place, histogram in zip(names, places, histograms, strict=True):
            parts = job.team.gather(histogram)
            if place % job.team.size == job.team.rank:
                yield name, merged(parts)

    def fit(column: tuple[str, Histogram]) -> tuple[str, list[float]]:
        return column[0], c_means(*column[1].values_and_counts(), n_sets, fuzziness).tolist()

    fitted: list[tuple[str, list[float]]] = []
    for start in range(0, len(columns), COLUMNS_AT_ONCE):
        fitted += job.map(fit, list(own_columns(columns[start : start + COLUMNS_AT_ONCE])))
    return dict(column for some in job.team.gather(fitted) for column in some)


def c_means(values: Array, counts: Array, n_sets: int, fuzziness: float) -> Array:
    """The rising centres of distinct, rising values that occur `counts` times."""
    if len(values) <= n_sets:
        return values
    centres = _quantiles(values, counts, n_sets)
    if len(np.unique(centres)) < n_sets:
        centres = _quantiles(values, np.ones_like(counts), n_sets)
    tolerance = TOLERANCE * values[-1] - TOLERANCE * values[0]
    for _ in range(MOST_STEPS):
        weights = unclamped_memberships(values, centres, fuzziness) ** fuzziness * counts
        totals = weights.sum(axis=1)
        weights /= np.where(totals, totals, 1)[:, None]
        # A set that has no members stays where it is.
        centres, earlier = np.where(totals, (weights * values).sum(axis=1), centres), centres
        if np.abs(centres / 2 - earlier / 2).max() <= tolerance / 2:
            break
    return np.sort(centres)


def _quantiles(values: Array, counts: Array, n_sets: int) -> Array:
    return values[np.searchsorted(counts.cumsum(), (np.arange(n_sets) + 0.5) / n_sets * counts.sum())]
