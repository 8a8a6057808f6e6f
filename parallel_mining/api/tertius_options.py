"""The options of Tertius, checked before any data is read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any

from parallel_mining.api.mining_options import require_choice
from parallel_mining.api.thresholds import Share, at_least_one, exact_share
from parallel_mining.errors import InputError
from parallel_mining.kernels.confirmation import Bias
from parallel_mining.miners.tertius import Goal
from parallel_mining.miners.tertius_literals import MISSING, NEGATIONS, Language
from parallel_mining.patterns.rules import DEFAULT_MOST_RULES

DEFAULT_TOP = 10
# A rule is compared with every other split of its literals.
MOST_LITERALS = 20


@dataclass
class TertiusOptions:
    """`pm.tertius` describes them. Each is a keyword there, and a flag of the same name on the command line."""

    top: int | None
    literals: int
    min_confirmation: Share | None
    min_frequency: Share
    max_counter_rate: Share
    negation: str
    missing: str
    repeat_columns: bool
    horn: bool
    classification: bool
    class_column: str | None
    keep_equivalent: bool
    keep_same_clause: bool
    keep_subsumed: bool
    roc: bool
    max_rules: int | None

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> TertiusOptions:
        """The options among a function's keywords or a command's arguments."""
        return cls(**{option.name: values[option.name] for option in fields(cls)})

    def __post_init__(self) -> None:
        for switch in (option.name for option in fields(self) if option.type is bool):
            setattr(self, switch, bool(getattr(self, switch)))
        # A frame's columns may be named by numbers.
        self.class_column = None if self.class_column is None else str(self.class_column)
        if self.min_confirmation is None:
            self.top = at_least_one(DEFAULT_TOP if self.top is None else self.top, "--top")
        elif self.top is not None:
            raise InputError("give --top or --min-confirmation, not both")
        self.literals = at_least_one(self.literals, "--literals")
        if not 2 <= self.literals <= MOST_LITERALS:
            raise InputError(
                f"--literals counts both sides of a rule: give 2 to {MOST_LITERALS}, not {self.literals}"
            )
        require_choice("--negation", self.negation, tuple(NEGATIONS))
        require_choice("--missing", self.missing, MISSING)
        if self.horn and self.negation != "none":
            raise InputError("a Horn clause has no negated literals; give --horn or --negation, not both")
        self._frequency = _share(self.min_frequency, "--min-frequency")
        self._counter_rate = _share(self.max_counter_rate, "--max-counter-rate")
        self.goal = Goal(
            self.top,
            float(_share(self.min_confirmation or 0, "--min-confirmation")),
            at_least_one(DEFAULT_MOST_RULES if self.max_rules is None else self.max_rules, "--max-rules"),
        )
        self.language = Language(*(getattr(self, name) for name in Language._fields))

    @property
    def parameters(self) -> dict[str, Any]:
        """The options as plain values that JSON can hold."""
        return {option.name: getattr(self, option.name) for option in fields(self)} | {
            "min_confirmation": None if self.top else self.goal.min_confirmation,
            "min_frequency": float(self._frequency),
            "max_counter_rate": float(self._counter_rate),
            "max_rules": self.goal.max_rules,
        }

    def bias(self, n_rows: int) -> Bias:
        return Bias(
            self.literals,
            1 if self.horn or self.classification else self.literals,
            math.ceil(self._frequency * n_rows),
            math.floor(self._counter_rate * n_rows),
            self.keep_equivalent,
            self.keep_same_clause,
            self.keep_subsumed,
        )


def _share(value: Share, option: str) -> Fraction:
    if not 0 <= (share := exact_share(value, option)) <= 1:
        raise InputError(f"{option} must be from 0 to 1, not {value}")
    return share
