"""The filter that picks a condensed form out of a mined result.

Each rank takes its own itemsets of one length, a table at a time, and compares them with all ranks' itemsets of
the next length or the one before.
"""

from collections.abc import Iterator

import numpy as np

from parallel_mining.counting.levels import Level
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.linking import count_commoner_subsets, note_supersets
from parallel_mining.kernels.listing import Style
from parallel_mining.patterns.listing import USUAL_LENGTH, Expander
from parallel_mining.patterns.result import Result
from parallel_mining.patterns.totals import totals_by_length

# The part of the memory budget for tables, and the room that they have however small that is.
TABLES_SHARE = 1 / 4
LEAST_TABLES_BYTES = 32 << 20
# Its items, count and offset; and a table is held, pickled and indexed.
BYTES_PER_ITEMSET = 3 * (4 * USUAL_LENGTH + 16)


class Sieve:
    """Item `i` of the result is given out as `new_ids[i]`."""

    def __init__(self, result: Result, new_ids: Array) -> None:
        self._result, self._team = result, result.job.team
        self._style = Style.plain(new_ids.astype(np.int32))
        self.totals = totals_by_length(result.shapes)
        room = max(int(result.job.memory * TABLES_SHARE), LEAST_TABLES_BYTES)
        self._table_size = room // (BYTES_PER_ITEMSET * (self._team.size + 1))

    def sift(self, target: str, length: int) -> Iterator[Level]:
        """This rank's itemsets of the target, in no order, in as many tables as on any other rank. Collective."""
        tables = self._tables(length)
        nothing = Level(np.empty((0, length), np.int32), np.empty(0, np.int64))
        while self._team.total(len(own := next(tables, nothing))):
            if target == "generators":
                yield own.take(self._n_commoner_subsets(own) == length)
            else:
                yield own.take(self._highest_superset(own) < (own.counts if target == "closed" else 1))

    def _highest_superset(self, own: Level) -> Array:
        highest = np.zeros(len(own), np.int64)
        for longer in self._everyones(own.length + 1):
            note_supersets(own.itemsets, own.slots, longer.itemsets, longer.counts, highest)
        return highest

    def _n_commoner_subsets(self, own: Level) -> Array:
        """A subset may be missing from the result only if it is no generator, and then neither is the itemset."""
        if own.length == 1:
            return own.counts < self._result.n_rows
        found = np.zeros(len(own), np.int64)
        for shorter in self._everyones(own.length - 1):
            count_commoner_subsets(
                shorter.itemsets, shorter.slots, shorter.counts, own.itemsets, own.counts, found
            )
        return found

    def _everyones(self, length: int) -> Iterator[Level]:
        tables = self._tables(length)
        while gathered := [table for table in self._team.gather(next(tables, None)) if table]:
            yield from gathered

    def _tables(self, length: int) -> Iterator[Level]:
        segments = (
            segment._replace(shortest=length, longest=length)
            for segment in self._result.segments
            if segment.shortest <= length <= segment.longest
        )
        n_needed = self.totals.get(length, 0) * (1 + length // USUAL_LENGTH)
        for rows, counts in Expander(segments, self._style, min(n_needed + 1, self._table_size)):
            yield Level(rows.items.reshape(-1, length), counts)
