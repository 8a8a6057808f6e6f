"""The ranks that share a job. This base class is the team of one, which needs no MPI."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any

# `pmine --help` needs a team, and is much quicker without numpy.
if TYPE_CHECKING:
    from parallel_mining.kernels.arrays import Array


class Team:
    """Unless a method says otherwise it is collective: every rank calls it, in order, from one thread."""

    def __init__(self) -> None:
        self.rank = 0
        self.size = 1
        self.node_ranks = [0]
        self.seconds_waited = 0.0
        self.seconds_transferring = 0.0
        self.cpu_seconds_waited = 0.0
        self.bytes_sent = 0

    @property
    def is_root(self) -> bool:
        return self.rank == 0

    @property
    def leads_node(self) -> bool:
        return self.rank == self.node_ranks[0]

    def share_of(self, total: int) -> range:
        """This rank's part of `range(total)`. Not collective."""
        return range(total * self.rank // self.size, total * (self.rank + 1) // self.size)

    @contextmanager
    def together(self) -> Iterator[None]:
        """Raise on every rank what any rank raises inside, so that none is left waiting. May be nested."""
        yield

    def check(self) -> None:
        """Raise if another rank has failed. Not collective: call it between pieces of long local work."""

    def gather[Value](self, value: Value) -> list[Value]:
        """Every rank's value, on every rank."""
        return [value]

    def broadcast[Value](self, value: Value) -> Value:
        """The root's value."""
        return self.gather([value] if self.is_root else [])[0][0]

    def total(self, value: int) -> int:
        return sum(self.gather(value))

    def sum(self, counts: Array) -> Array:
        """Add the ranks' arrays up, in place."""
        return counts

    def funnel[Value](self, pieces: Iterable[Value]) -> Iterator[Value]:
        """Yield all ranks' pieces on the root, each rank's in order, and nothing elsewhere. Exhaust it."""
        yield from pieces

    def pooled[Value](self, pieces: Iterable[Value]) -> Iterator[Value]:
        """Yield all ranks' pieces on every rank, in the same order. Exhaust it."""
        own = iter(pieces)
        while turn := [piece for some in self.gather(list(islice(own, 1))) for piece in some]:
            yield from turn

    def deal[Value](self, pieces: Iterable[Value]) -> Iterator[Value]:
        """Yield the root's pieces on the ranks in turn. The others' arguments are not read. Exhaust it."""
        yield from pieces

    @contextmanager
    def concatenated(self, pieces: Sequence[Array], dtype: Any) -> Iterator[Array]:
        """All ranks' pieces end to end, in rank order, held once a node."""
        import numpy as np

        yield pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0, dtype), *pieces])

    def post(self, rank: int, message: Any) -> None:
        """Send a message to another rank without waiting. Not collective."""
        raise NotImplementedError("a team of one has nobody to write to")

    def poll(self) -> Any:
        """The next message posted to this rank, or None. Not collective."""
        return None

    def receive(self) -> Any:
        """Wait for the next message posted to this rank. Not collective."""
        raise NotImplementedError("a team of one has nobody to hear from")
