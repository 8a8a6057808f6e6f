"""The fuzzy sets of a numeric column: their names, and how far a value belongs to each."""

from typing import Any, TypedDict

import numpy as np

from parallel_mining.kernels.arrays import Array

DEFAULT_FUZZINESS = 2.0
NAMES = {
    1: ["any"],
    2: ["low", "high"],
    3: ["low", "medium", "high"],
    4: ["very_low", "low", "high", "very_high"],
    5: ["very_low", "low", "medium", "high", "very_high"],
}


class ColumnSets(TypedDict):
    names: list[str]
    centres: list[float]


type FuzzySets = dict[str, ColumnSets]


def named(centres: list[float]) -> ColumnSets:
    """The centres rise."""
    numbered = [f"level_{number + 1}" for number in range(len(centres))]
    return {"names": list(NAMES.get(len(centres), numbered)), "centres": centres}


def memberships(values: Any, centres: Any, fuzziness: float = DEFAULT_FUZZINESS) -> Array:
    """How far each value belongs to each set, from 0 to 1: an array with a row a set and a column a value.

    A value beyond an outermost centre belongs to that set alone, and NaN belongs to none.
    """
    centres = np.asarray(centres, np.float64)
    values = np.asarray(values, np.float64).reshape(-1).clip(centres.min(), centres.max())
    shares = unclamped_memberships(values, centres, fuzziness)
    shares[:, np.isnan(values)] = 0
    return shares


def unclamped_memberships(values: Array, centres: Array, fuzziness: float) -> Array:
    """Those of c-means. Halves, and ratios to the least distance, cannot overflow."""
    shares = values / 2 - centres[:, None] / 2
    np.abs(shares, out=shares)
    with np.errstate(invalid="ignore"):
        np.divide(shares.min(axis=0), shares, out=shares)
    # On a centre, 0/0 stands for 1.
    np.fmin(shares, 1, out=shares)
    shares **= 2 / (fuzziness - 1)
    shares /= shares.sum(axis=0)
    return shares
