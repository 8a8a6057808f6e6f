"""Tertius's rules as batches of columns."""

from collections.abc import Iterator
from typing import Any

from parallel_mining.export.columns import Encoder, Field
from parallel_mining.export.itemsets import batch_limits
from parallel_mining.export.rules import SIDES
from parallel_mining.kernels.formatting import FLOAT
from parallel_mining.patterns.confirmed import Confirmed


def fields_of(rules: Confirmed) -> list[Field]:
    return [*SIDES, *(Field(name, FLOAT) for name in rules.measures)]


def pieces_of(rules: Confirmed, encoder: Encoder) -> Iterator[Any]:
    most_rules, most_bytes = batch_limits(1)
    longest_rule = rules.parameters["literals"] * int(encoder.widths.max(initial=1))
    step = min(max(most_bytes // longest_rule, 1), most_rules)
    return (encoder.encode(rules.columns(start, start + step)) for start in range(0, rules.n_rules, step))
