"""The options of rule making, checked before any data is read."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any

from parallel_mining.api.mining_options import labels_in, require_choice
from parallel_mining.api.thresholds import Share, at_least_one, exact_share
from parallel_mining.errors import InputError
from parallel_mining.patterns.measures import COUNTS, FORMULAS, MEASURES, USUAL_MEASURES, Bound, measure_named
from parallel_mining.patterns.significance import ADJUSTMENTS

BOUND_KEYWORDS = [f"{end}_{measure}" for measure in MEASURES for end in ("min", "max")]
TESTS = ("chi_squared", "fisher_p")
SHARES = ("support", "coverage", "confidence")


@dataclass
class RuleOptions:
    """`Itemsets.rules` describes them. Each is a keyword there, and a flag of the same name."""

    max_consequent: int | None = None
    antecedent: Any = None
    consequent: Any = None
    measures: Any = None
    non_redundant: bool = False
    significance: Any = None
    adjust: str | None = None
    sort: str | None = None
    top: int | None = None
    max_rules: int | None = None
    bounds: list[Bound] = field(default_factory=list)

    @classmethod
    def of(cls, keywords: Mapping[str, Any], row_weight: int = 1) -> RuleOptions:
        """For a result to whose counts a row adds `row_weight`."""
        given = {name: value for name, value in keywords.items() if value is not None}
        if unknown := [name for name in given if name not in KEYWORDS]:
            raise InputError(
                f"rules have no option {unknown[0]!r}; they take {', '.join(PLAIN_KEYWORDS)}, "
                f"and min_ or max_ before any of {', '.join(MEASURES)}"
            )
        bounds = [_bound(name, given.pop(name)) for name in BOUND_KEYWORDS if name in given]
        options = cls(**given, bounds=bounds)
        return options if row_weight == 1 else options._for_fuzzy_counts(row_weight)

    def _for_fuzzy_counts(self, row_weight: int) -> RuleOptions:
        if set(self.measures) >= FORMULAS.keys():
            self.measures = [measure for measure in self.measures if measure not in TESTS]
        asked = (
            ["--significance"]
            if self.significance
            else [name for name in TESTS if name in self._measures_used]
        )
        if asked:
            raise InputError(
                f"{asked[0]} tests counts of whole rows, and a fuzzy count is a sum of memberships; "
                "judge fuzzy rules by lift, leverage or --non-redundant"
            )
        for place, (measure, value, is_least) in enumerate(self.bounds):
            if measure in COUNTS:
                weight = (math.ceil if is_least else math.floor)(value * row_weight)
                self.bounds[place] = Bound(measure, Fraction(weight), is_least)
        return self

    def __post_init__(self) -> None:
        for name in ("max_consequent", "top", "max_rules"):
            if (value := getattr(self, name)) is not None:
                setattr(self, name, at_least_one(value, f"--{name.replace('_', '-')}"))
        self.antecedent, self.consequent = labels_in(self.antecedent), labels_in(self.consequent)
        if both := [label for label in self.antecedent if label in self.consequent]:
            raise InputError(f"--antecedent and --consequent both name {both[0]!r}, so no rule can qualify")
        if self.max_consequent and len(self.consequent) > self.max_consequent:
            raise InputError(
                f"--consequent names {len(self.consequent)} items, above --max-consequent {self.max_consequent}"
            )
        self.sort = None if self.sort is None else measure_named(self.sort)
        self.measures = measures_in(self.measures)
        if self.significance is not None:
            alpha = exact_share(self.significance, "--significance")
            if not 0 < alpha <= 1:
                raise InputError(f"--significance must be above 0 and at most 1, not {self.significance}")
            self.significance, self.adjust = float(alpha), self.adjust or "holm"
            require_choice("--adjust", self.adjust, ADJUSTMENTS)
        elif self.adjust is not None:
            raise InputError("--adjust needs --significance, such as 0.05")

    @property
    def placed_items(self) -> dict[str, list[str]]:
        return {"--antecedent": self.antecedent, "--consequent": self.consequent}

    def required_confidence(self) -> Fraction:
        for measure, value, is_least in self.bounds:
            if measure == "confidence" and is_least:
                return value
        raise InputError("give --min-confidence, such as 0.8 or 80%; 0 keeps every rule")

    @property
    def needs_improvements(self) -> bool:
        return bool(self.non_redundant) or "improvement" in self._measures_used

    @property
    def _measures_used(self) -> list[str | None]:
        return [self.sort, *self.measures, *(bound.measure for bound in self.bounds)]

    def parameters_after(self, earlier: dict[str, Any]) -> dict[str, Any]:
        """What the rules remember. Of two bounds on a measure, the tighter one holds."""
        parameters = earlier | {name: value for name in PLAIN_KEYWORDS if (value := getattr(self, name))}
        for measure, value, is_least in self.bounds:
            name = f"{'min' if is_least else 'max'}_{measure}"
            values = [int(value) if value.denominator == 1 else float(value), earlier.get(name)]
            parameters[name] = (max if is_least else min)(value for value in values if value is not None)
        shown = [*USUAL_MEASURES, *earlier.get("measures", []), *self.measures, *filter(None, [self.sort])]
        return parameters | {"measures": list(dict.fromkeys(shown))}


PLAIN_KEYWORDS = [option.name for option in fields(RuleOptions) if option.name != "bounds"]
KEYWORDS = PLAIN_KEYWORDS + BOUND_KEYWORDS


def measures_in(names: Any) -> list[str]:
    """From a list of names, or from names with commas between them. "all" stands for every formula."""
    names = names.split(",") if isinstance(names, str) else names or []
    return [measure for name in names for measure in (FORMULAS if name == "all" else [measure_named(name)])]


def _bound(keyword: str, given: Share) -> Bound:
    end, measure = keyword.split("_", 1)
    option = f"--{keyword.replace('_', '-')}"
    value = exact_share(given, option)
    if measure in SHARES and not 0 <= value <= 1:
        raise InputError(f"{option} must be from 0 to 1 (or 100%), not {given}")
    if abs(value) > sys.float_info.max:
        raise InputError(f"{option} is too large: {given}")
    return Bound(measure, value, end == "min")
