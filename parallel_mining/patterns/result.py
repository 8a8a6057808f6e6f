"""A mined result: the segments that each rank holds, and the totals that all ranks agree on."""

import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.labels import Labels
from parallel_mining.data.transactions import Transactions
from parallel_mining.errors import LimitError
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.listing import Batch
from parallel_mining.kernels.segments import DIGEST_PRIME, Segment
from parallel_mining.patterns.listing import batches_of
from parallel_mining.patterns.lookup import Lookup
from parallel_mining.patterns.totals import Shape, digest_of, shapes_of, total_of

DEFAULT_MOST_ITEMSETS = 1_000_000_000
# Parts of the memory budget.
SEGMENTS_SHARE = 1 / 8
INDEXES_SHARE = 1 / 4


class TooManyItemsetsError(LimitError):
    """The result has passed its cap."""


def too_many_itemsets(limit: int) -> LimitError:
    return TooManyItemsetsError(
        f"there are more than {limit:,} frequent itemsets; raise the threshold, set --max-length, "
        "just count them with --count-only, or raise --max-itemsets"
    )


@dataclass(eq=False)
class Result:
    """`parameters` holds plain JSON values: what was asked, of which data. `segments` are this rank's.

    Unless it was opened from a file, it keeps its `transactions`, for the counts that it lacks.
    """

    job: Job
    labels: Labels
    n_rows: int
    parameters: dict[str, Any]
    segments: Spool[Segment]
    shapes: Counter[Shape]
    known_digest: int | None = None
    stats: dict[str, Any] = field(default_factory=dict)
    transactions: Transactions | None = None
    # All labels of data that is not transactions.
    data_labels: Labels | None = None

    @cached_property
    def n_itemsets(self) -> int:
        return total_of(self.shapes)

    @property
    def known_labels(self) -> Labels:
        """All labels of the data, if it is at hand: also those too rare to be in the result."""
        if self.transactions is None:
            return self.data_labels or self.labels
        return self.transactions.catalogue.labels

    def digest(self) -> str:
        """Identifies the itemsets and their counts, whatever their order. Collective."""
        if self.known_digest is None:
            terms = self.job.map(lambda segment: digest_of(segment, self.labels), self.segments)
            self.known_digest = self.job.team.total(sum(terms)) % DIGEST_PRIME
        return f"{self.known_digest:016x}"

    def batches(self, new_ids: Array | None = None) -> Iterator[Batch]:
        """This rank's itemsets, with item `i` listed as `new_ids[i]` and the ids of each rising."""
        ids = np.arange(len(self.labels), dtype=np.int32) if new_ids is None else new_ids
        for segment in self.segments:
            yield from batches_of(segment, ids)

    def counts_of(self, itemsets: Rows) -> Array:
        """Each itemset's count, or 0 if it is not in the result. Collective, with the same itemsets."""
        return self.job.team.sum(self._lookup.counts_of(itemsets))

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.segments, len(self.labels), int(self.job.memory * INDEXES_SHARE))


class Mark(NamedTuple):
    """How much a collector had at some moment."""

    n_segments: int
    n_bytes: int
    shapes: Counter[Shape]
    digest: int


class Collector:
    """Takes a rank's segments as they are finished, from any thread.

    With `most_itemsets`, the run stops as soon as it has more. Without `keep`, only totals remain.
    """

    def __init__(
        self,
        job: Job,
        labels: Labels,
        most_itemsets: int | None = None,
        keep: bool = True,
        with_digest: bool = False,
    ) -> None:
        self.keep = keep
        self.n_itemsets = 0
        self._job, self.labels, self._most_itemsets = job, labels, most_itemsets
        self._segments: Spool[Segment] = Spool(int(job.memory * SEGMENTS_SHARE))
        self._shapes: Counter[Shape] = Counter()
        self._digest = 0 if with_digest else None
        self._lock = threading.Lock()

    def add(self, segment: Segment) -> int:
        """Returns how many itemsets the segment stands for."""
        shapes = shapes_of(segment)
        n_itemsets = self.add_totals(shapes, 0 if self._digest is None else digest_of(segment, self.labels))
        if self.keep and shapes:
            self._segments.append(segment)
        return n_itemsets

    def add_totals(self, shapes: Counter[Shape], term: int) -> int:
        """Count itemsets by their shapes and their term of the digest. Returns how many they are."""
        n_itemsets = total_of(shapes)
        with self._lock:
            self._shapes.update(shapes)
            self.n_itemsets += n_itemsets
            if self._digest is not None:
                self._digest += term
        self.check_limit(self.n_itemsets)
        return n_itemsets

    def check_limit(self, n_itemsets: int) -> None:
        if self._most_itemsets is not None and n_itemsets > self._most_itemsets:
            raise too_many_itemsets(self._most_itemsets)

    def mark(self) -> Mark:
        n_bytes = self._segments.bytes_held + self._segments.bytes_spilled
        return Mark(len(self._segments), n_bytes, self._shapes.copy(), self._digest or 0)

    def finish(self, n_rows: int, parameters: dict[str, Any], since: Mark | None = None) -> Result:
        """The whole result, or what has come since a mark. Collective."""
        first, _, earlier_shapes, earlier_digest = since or Mark(0, 0, Counter(), 0)
        team = self._job.team
        shapes: Counter[Shape] = Counter()
        for ranks_shapes in team.gather(self._shapes - earlier_shapes):
            shapes.update(ranks_shapes)
        digest = None if self._digest is None else team.total(self._digest - earlier_digest) % DIGEST_PRIME
        segments = self._segments.since(first) if first else self._segments
        result = Result(self._job, self.labels, n_rows, parameters, segments, shapes, digest)
        self.check_limit(result.n_itemsets)
        return result
