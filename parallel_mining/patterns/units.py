"""A fuzzy result counts in parts of a row, its `n_rows` and `min_count` included. Users are shown whole rows."""

from typing import Any

from parallel_mining.kernels.formatting import FLOAT, INTEGER


def row_weight(parameters: dict[str, Any]) -> int:
    """What one whole row adds to a count."""
    return parameters.get("row_weight", 1)


def in_rows(counts: Any, parameters: dict[str, Any]) -> Any:
    return counts if row_weight(parameters) == 1 else counts / row_weight(parameters)


def kind_of_counts(parameters: dict[str, Any]) -> int:
    return INTEGER if row_weight(parameters) == 1 else FLOAT
