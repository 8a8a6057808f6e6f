"""Dividing ranges among ranks while they work, so that all end together whatever their speeds.

Each rank goes through an equal share from its front, and then takes over the back half of the longest share that is
left. So ranks of one speed read the same parts in every pass, which their hosts may have cached.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise, starmap
from typing import NamedTuple

from parallel_mining.cluster.team import Team

# Nobody can take a rank's claim, or the next that it has asked for, so each lasts one of this many parts of the rest.
PARTS_OF_REST = 4
# Until its pace is known, a rank claims one of this many parts of its share, and then as much as it has had.
PARTS_AT_FIRST = 32

type Ranks = tuple[int, ...]


class Claim(NamedTuple):
    """Part of the range that these ranks divide."""

    ranks: Ranks
    places: range


class Ledger:
    """What is left to claim. No claim is shorter than `least`, unless it ends a share."""

    def __init__(self, lengths: Mapping[Ranks, int], least: int) -> None:
        # What few ranks can reach comes first, as there is less help with it.
        self._divisions = {
            ranks: _Division(ranks, lengths[ranks], least) for ranks in sorted(lengths, key=len)
        }

    def claim(self, rank: int) -> Claim | None:
        for ranks, division in self._divisions.items():
            if places := division.take(rank):
                return Claim(ranks, places)
        return None


class _Division:
    """One range, and what is left of each rank's share of it."""

    def __init__(self, ranks: Ranks, length: int, least: int) -> None:
        cuts = (length * turn // len(ranks) for turn in range(len(ranks) + 1))
        self._shares = dict(zip(ranks, starmap(range, pairwise(cuts)), strict=True))
        self._n_taken_by, self._n_taken = dict.fromkeys(ranks, 0), 0
        self._length, self._least = length, least

    def take(self, rank: int) -> range:
        shares = self._shares
        if rank not in shares:
            return range(0)
        if not shares[rank]:
            busiest = max(shares, key=lambda other: len(shares[other]))
            n_kept = len(shares[busiest]) // 2 if len(shares[busiest]) > self._least else 0
            shares[busiest], shares[rank] = shares[busiest][:n_kept], shares[busiest][n_kept:]
        taken = shares[rank][: max(self._n_due(rank), self._least)]
        shares[rank] = shares[rank][len(taken) :]
        self._n_taken_by[rank] += len(taken)
        self._n_taken += len(taken)
        return taken

    def _n_due(self, rank: int) -> int:
        if len(self._shares) == 1:
            return self._length
        if not (n_had := self._n_taken_by[rank]):
            return self._length // (len(self._shares) * PARTS_AT_FIRST)
        return min(n_had, n_had * (self._length - self._n_taken) // (self._n_taken * PARTS_OF_REST))


def claimed[Piece](
    team: Team, lengths: Mapping[Ranks, int], least: int, pieces_of: Callable[[Claim], Iterable[Piece]]
) -> Iterator[Piece]:
    """The pieces of all that this rank claims, of the ranges that it has a part in. Collective; exhaust it.

    The root keeps the ledger, and answers between its own pieces.
    """
    led = {ranks: length for ranks, length in lengths.items() if ranks[0] == team.rank}
    ledger = Ledger({ranks: length for some in team.gather(led) for ranks, length in some.items()}, least)
    first_claims = [ledger.claim(rank) for rank in range(team.size)]
    claim, n_asking = first_claims[team.rank], sum(map(bool, first_claims[1:]))
    if not team.is_root:
        while claim:
            team.post(0, team.rank)
            yield from pieces_of(claim)
            claim = team.receive()
        return

    def answer(rank: int) -> None:
        nonlocal n_asking
        team.post(rank, granted := ledger.claim(rank))
        n_asking -= granted is None

    while claim:
        for piece in pieces_of(claim):
            while n_asking and (asker := team.poll()):
                answer(asker)
            yield piece
        claim = ledger.claim(team.rank)
    while n_asking:
        answer(team.receive())
