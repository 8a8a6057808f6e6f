"""Adding up count vectors with few bytes on the wire: only the places in use, in the narrowest type."""

from collections.abc import Callable

import numpy as np

from parallel_mining.cluster.team import Team
from parallel_mining.kernels.arrays import Array

# Below this, the extra rounds cost more than the bytes would.
LEAST_BYTES = 64 << 10


def is_worth_compacting(counts: Array) -> bool:
    return counts.dtype.kind in "iu" and counts.nbytes >= LEAST_BYTES


def sum_compactly(
    team: Team, counts: Array, add: Callable[[Array], Array], unite: Callable[[Array], Array]
) -> None:
    """In place. `add` and `unite` are the plain all-reductions, by sum and by bitwise or."""
    lows, highs, n_used = zip(
        *team.gather((int(counts.min()), int(counts.max()), np.count_nonzero(counts))), strict=True
    )
    narrowest = np.min_scalar_type(sum(highs))
    if min(lows) < 0 or narrowest.itemsize >= counts.itemsize:
        narrowest = counts.dtype
    places: Array | slice = slice(None)
    if max(n_used) < len(counts) // 2:
        places = np.flatnonzero(np.unpackbits(unite(np.packbits(counts != 0))).view(bool))
    counts[places] = add(counts[places].astype(narrowest))
