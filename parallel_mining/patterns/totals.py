"""How many itemsets segments stand for, and their digest, both without expanding them."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from parallel_mining.data.labels import Labels
from parallel_mining.kernels.segments import DIGEST_PRIME, DigestStack, Segment, digest_segment, tally_shapes

# Enough for most trees; a deeper one is tallied a second time.
USUAL_TALLY_SHAPE = (64, 64)


class Shape(NamedTuple):
    """A kind of node: it takes from `fewest` to `most` of its optional ancestors."""

    n_required: int
    n_optional: int
    fewest: int
    most: int

    @property
    def n_itemsets(self) -> int:
        return _choices_below(self.n_optional, self.most + 1) - _choices_below(self.n_optional, self.fewest)


def _binomials(n: int, stop: int) -> Iterator[int]:
    """n choose 0, 1, ..., each from the one before."""
    choices = 1
    for size in range(stop):
        yield choices
        choices = choices * (n - size) // (size + 1)


@lru_cache(maxsize=1 << 14)
def _choices_below(n: int, size: int) -> int:
    """The subsets of n things with fewer than `size`, summed from the nearer end."""
    return sum(_binomials(n, size)) if size <= n // 2 else (1 << n) - sum(_binomials(n, n + 1 - size))


def shapes_of(segment: Segment) -> Counter[Shape]:
    """The number of nodes of each shape. This also turns nodes that stand for nothing into stems."""
    height = segment.tree.height
    n_optional_above, tally = np.empty(height + 1, np.int32), np.zeros(USUAL_TALLY_SHAPE, np.int64)
    needed = tally_shapes(segment, height, n_optional_above, tally)
    if needed[0] > tally.shape[0] or needed[1] > tally.shape[1]:
        tally = np.zeros(needed, np.int64)
        tally_shapes(segment, height, n_optional_above, tally)
    n_required, n_optional = kinds = tally.nonzero()
    fewest, most = (
        np.maximum(segment.shortest - n_required, 0),
        np.minimum(segment.longest - n_required, n_optional),
    )
    shapes = map(Shape._make, np.column_stack((*kinds, fewest, most)).tolist())
    return Counter(dict(zip(shapes, tally[kinds].tolist(), strict=True)))


def total_of(shapes: Counter[Shape]) -> int:
    return sum(n_nodes * shape.n_itemsets for shape, n_nodes in shapes.items())


def totals_by_length(shapes: Counter[Shape]) -> dict[int, int]:
    totals = [0] * max((shape.n_required + shape.most + 1 for shape in shapes), default=0)
    for (n_required, n_optional, fewest, most), n_nodes in shapes.items():
        for length, choices in enumerate(
            islice(_binomials(n_optional, most + 1), fewest, None), n_required + fewest
        ):
            totals[length] += n_nodes * choices
    return {length: total for length, total in enumerate(totals) if total}


def digest_of(segment: Segment, labels: Labels) -> int:
    """The segment's term of the result's digest; terms add modulo `DIGEST_PRIME`."""
    height = segment.tree.height
    n_sizes = segment.longest if segment.longest < height else min(segment.shortest, height + 1)
    stack = DigestStack(
        np.zeros(height + 1, np.int32),
        np.zeros(height + 1, np.int64),
        np.zeros((height + 1, n_sizes), np.int64),
    )
    return digest_segment(segment, labels.hashes % DIGEST_PRIME, stack)
