"""The options of an itemset miner, checked before any data is read."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from parallel_mining.api.thresholds import Share, Threshold, at_least_one
from parallel_mining.errors import InputError
from parallel_mining.kernels.segments import ANY_LENGTH
from parallel_mining.miners.algorithms import ALGORITHMS
from parallel_mining.miners.dci_plan import PLANS
from parallel_mining.miners.inquiry import TARGETS
from parallel_mining.miners.problem import Question, Settings


@dataclass
class MiningOptions:
    """`pm.mine` describes them. Each is a keyword there, and a flag of the same name on the command line."""

    min_support: Share | None = None
    min_count: int | None = None
    top_k: int | None = None
    target: str = "all"
    min_length: int | None = None
    max_length: int | None = None
    include: Any = None
    exclude: Any = None
    algorithm: str = "auto"
    plan: str | None = None
    switch_level: int | None = None
    no_clusters: bool = False
    concentrator: str | os.PathLike[str] | None = None
    negative_border: str | os.PathLike[str] | None = None
    checkpoint: str | os.PathLike[str] | None = None
    count_only: bool = False
    max_itemsets: int | None = None
    threshold: Threshold = field(init=False)

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> MiningOptions:
        """The options among a function's keywords or a command's arguments."""
        return cls(**{option.name: values[option.name] for option in fields(cls) if option.name in values})

    def __post_init__(self) -> None:
        self.threshold = Threshold(self.min_support, self.min_count, self.top_k)
        for name in ("top_k", "min_length", "max_length", "switch_level", "max_itemsets"):
            if (value := getattr(self, name)) is not None:
                setattr(self, name, at_least_one(value, f"--{name.replace('_', '-')}"))
        if self.min_length and self.max_length and self.min_length > self.max_length:
            raise InputError(f"--min-length {self.min_length} is above --max-length {self.max_length}")
        self.include, self.exclude = labels_in(self.include), labels_in(self.exclude)
        if both := [label for label in self.include if label in self.exclude]:
            raise InputError(f"--include and --exclude both name {both[0]!r}, so no itemset can qualify")
        if self.max_length and len(self.include) > self.max_length:
            raise InputError(
                f"--include names {len(self.include)} items, above --max-length {self.max_length}"
            )
        require_choice("--target", self.target, TARGETS)
        if self.top_k and self.target == "maximal":
            raise InputError(
                "--top-k cannot set the threshold for --target maximal, since the threshold decides which itemsets "
                "are maximal; give --min-support or --min-count, or use --target closed"
            )
        require_choice("--algorithm", self.algorithm, ("auto", *ALGORITHMS))
        if self.plan is not None:
            require_choice("--plan", self.plan, PLANS)
        if self.concentrator is not None:
            if self.algorithm not in ("auto", "cba"):
                raise InputError(f"--concentrator belongs to --algorithm cba, not {self.algorithm}")
            if self.top_k:
                raise InputError("--concentrator needs --min-support or --min-count")
            self.algorithm = "cba"
        if self.negative_border is not None:
            if self.algorithm not in ("auto", "armor"):
                raise InputError(f"--negative-border belongs to --algorithm armor, not {self.algorithm}")
            if self.include or self.exclude or self.target != "all":
                raise InputError("--negative-border cannot go with --include, --exclude or --target")
            if self.checkpoint is not None:
                raise InputError(
                    "--negative-border cannot go with --checkpoint, which does not save the border"
                )
        if self.checkpoint == "":
            raise InputError("--checkpoint needs the name of a folder")

    @property
    def settings(self) -> Settings:
        return Settings(*(getattr(self, name) for name in Settings._fields))

    def question(self, n_rows: int, row_weight: int = 1) -> Question:
        """No count is above that of all rows, so a larger minimum is brought within a kernel's integers."""
        return Question(
            min(self.threshold.count_of(n_rows, row_weight), n_rows * row_weight + 1),
            min(self.min_length or 1, ANY_LENGTH),
            min(self.max_length or ANY_LENGTH, ANY_LENGTH),
        )


def labels_in(items: Any) -> list[str]:
    """The distinct labels that an option names: none, one, or a collection of them."""
    if isinstance(items, str) or not isinstance(items, Iterable):
        items = [] if items is None else [items]
    # A command line that is not valid UTF-8 arrives with surrogates, which no label holds.
    return sorted({str(item).strip().encode(errors="replace").decode() for item in items})


def require_choice(option: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{option} is one of {', '.join(choices)}, not {value!r}")
