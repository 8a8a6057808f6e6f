"""The measures of a rule, from its four counts. docs/measures.md gives their values at the edges."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.fisher import fisher_tails
from parallel_mining.kernels.rules import FITS_A_WORD, RuleBatch


class Contingency:
    """Of `n` baskets, `left` hold the antecedent, `right` the consequent, and `both` the two together."""

    def __init__(self, rules: RuleBatch, n_rows: int) -> None:
        self.rules, self.n = rules, n_rows
        self.both, self.left, self.right = np.array(rules[2:5], np.float64)

    @cached_property
    def excess(self) -> Array:
        """n times the baskets with both sides beyond what independence would give. Exact near 0."""
        estimate = self.both * self.n - self.left * self.right
        wrapped = self.rules.counts * self.n - self.rules.antecedent_counts * self.rules.consequent_counts
        return np.where(abs(estimate) > FITS_A_WORD, estimate, wrapped)

    @property
    def either(self) -> Array:
        return self.left + self.right - self.both

    @property
    def margins(self) -> Array:
        return self.left * self.right * (self.n - self.left) * (self.n - self.right)


def _fisher_p(table: Contingency) -> Array:
    rules, chances = table.rules, np.empty_like(table.both)
    fisher_tails(rules.counts, rules.antecedent_counts, rules.consequent_counts, table.n, chances)
    return chances


# Where it can be, a formula is one division of whole numbers, so that a tie with a bound is seen as one.
FORMULAS: dict[str, Callable[[Contingency], Array]] = {
    "support": lambda t: t.both / t.n,
    "coverage": lambda t: t.left / t.n,
    "confidence": lambda t: t.both / t.left,
    "lift": lambda t: t.both * t.n / (t.left * t.right),
    "leverage": lambda t: t.excess / float(t.n) ** 2,
    "conviction": lambda t: t.left * (t.n - t.right) / (t.n * (t.left - t.both)),
    "jaccard": lambda t: t.both / t.either,
    "cosine": lambda t: t.both / np.sqrt(t.left * t.right),
    "kulczynski": lambda t: t.both * (t.left + t.right) / (2 * t.left * t.right),
    "imbalance": lambda t: abs(t.left - t.right) / t.either,
    "certainty": lambda t: t.excess / (t.left * (t.n - t.right)),
    "zhang": lambda t: t.excess / np.maximum(t.both * (t.n - t.left), t.left * (t.right - t.both)),
    "odds_ratio": lambda t: t.both * (t.n - t.either) / ((t.left - t.both) * (t.right - t.both)),
    "phi": lambda t: t.excess / np.sqrt(t.margins),
    "chi_squared": lambda t: t.n * t.excess**2 / t.margins,
    "fisher_p": _fisher_p,
    "improvement": lambda t: t.rules.improvements,
}
COUNTS: dict[str, Callable[[Contingency], Array]] = {
    "count": lambda t: t.rules.counts,
    "antecedent_count": lambda t: t.rules.antecedent_counts,
    "consequent_count": lambda t: t.rules.consequent_counts,
}
MEASURES = COUNTS | FORMULAS
USUAL_MEASURES = ("count", "support", "confidence", "lift")
PERCENTAGES = ("support", "coverage", "confidence")
BEST_WHEN_LOW = ("fisher_p",)
# Beyond this many rows, a product of two counts may not fit a float.
MOST_ROWS_WITH_EXACT_PRODUCTS = 1 << 26
_SPELLINGS = {name.replace("_", ""): name for name in MEASURES} | {"fishersexacttest": "fisher_p"}


class Bound(NamedTuple):
    """A least or a greatest value of a measure, inclusive. NaN meets no bound."""

    measure: str
    value: Fraction
    is_least: bool

    def is_met(self, table: Contingency) -> Array:
        values, bound = measured(self.measure, table), float(self.value)
        if self.measure == "lift" and table.n > MOST_ROWS_WITH_EXACT_PRODUCTS:
            close = np.flatnonzero(np.isclose(values, bound, rtol=1e-14, atol=0))
            both, left, right = (counts[close].astype(object) for counts in table.rules[2:5])
            values[close] = both * table.n / (left * right)
        return values >= bound if self.is_least else values <= bound


def measured(name: str, table: Contingency) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return MEASURES[name](table)


def measure_named(name: str) -> str:
    """Case, hyphens and underscores do not matter, so arules' names work too."""
    if known := _SPELLINGS.get(str(name).strip().lower().replace("_", "").replace("-", "")):
        return known
    raise InputError(f"there is no measure {name!r}; choose among {', '.join(MEASURES)}")
