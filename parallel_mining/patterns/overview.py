"""What a result remembers of the data's items, so that its report needs nothing else."""

from typing import Any

import numpy as np

from parallel_mining.data.labels import Labels
from parallel_mining.kernels.arrays import Array
from parallel_mining.patterns.units import in_rows

N_REMEMBERED = 15


def commonest_items(labels: Labels, counts: Array, parameters: dict[str, Any]) -> list[list[Any]]:
    """Pairs of a label and a count. No item is named that the threshold or `exclude` keeps out of the result."""
    excluded = set(parameters.get("exclude") or ())
    frequent = np.flatnonzero(counts >= max(parameters["min_count"], 1))
    first = frequent[np.argsort(-counts[frequent], kind="stable")[: N_REMEMBERED + len(excluded)]].tolist()
    pairs = [[labels[item], in_rows(int(counts[item]), parameters)] for item in first]
    return [pair for pair in pairs if pair[0] not in excluded][:N_REMEMBERED]
