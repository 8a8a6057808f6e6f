"""Tertius's result: rules in their final order, each with the three counts from which its rates follow."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from parallel_mining.data.labels import Labels
from parallel_mining.kernels.arrays import Array, Rows

MEASURES = ("confirmation", "counter_rate")
ROC_MEASURES = ("true_positive_rate", "false_positive_rate")


class Confirmed(NamedTuple):
    """`counts` are of the rows where the antecedent holds, where the consequent fails, and where both."""

    labels: Labels
    antecedents: Rows
    consequents: Rows
    confirmations: Array
    counts: Array
    n_rows: int
    parameters: dict[str, Any]
    stats: dict[str, Any]

    @property
    def n_rules(self) -> int:
        return len(self.confirmations)

    @property
    def measures(self) -> tuple[str, ...]:
        return MEASURES + ROC_MEASURES if self.parameters["roc"] else MEASURES

    def columns(self, start: int, stop: int) -> list[Any]:
        """The two sides of a run of rules, and then their measures."""
        stop = min(stop, self.n_rules)
        n_body, n_false_head, n_counter = self.counts[start:stop].T
        with np.errstate(invalid="ignore"):
            numbers = [
                self.confirmations[start:stop],
                n_counter / self.n_rows,
                (n_body - n_counter) / (self.n_rows - n_false_head),
                n_counter / n_false_head,
            ]
        sides = self.antecedents.between(start, stop), self.consequents.between(start, stop)
        return [*sides, *numbers[: len(self.measures)]]

    def digest(self) -> str:
        digest = hashlib.blake2b(self.counts.tobytes(), digest_size=16)
        for side in (self.antecedents, self.consequents):
            digest.update(side.offsets.data)
            digest.update(self.labels.hashes[side.items].data)
        return digest.hexdigest()
