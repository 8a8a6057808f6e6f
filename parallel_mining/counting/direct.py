"""A rank's pruned rows, and direct counting on them."""

from collections.abc import Callable, Iterable

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.counting.candidates import candidates_of, rows_of
from parallel_mining.counting.counter import accumulate, n_counted, nodes_of_first_items
from parallel_mining.counting.held_rows import HeldRows
from parallel_mining.counting.levels import Level
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.candidates import Candidates
from parallel_mining.kernels.direct import (
    PrefixTable,
    RowScratch,
    count_directly,
    fill_prefix_table,
    mask_rare_entries,
)
from parallel_mining.kernels.hashing import empty_slots
from parallel_mining.kernels.pruning import DROPPED, keep_items

ROWS_SHARE = 1 / 4


def pruned(rows: Rows, new_ids: Array, shortest: int) -> tuple[Rows, int]:
    """The rows that keep `shortest` items under the new ids, and the number of pairs in them."""
    kept = Rows(np.empty_like(rows.offsets), np.empty_like(rows.items))
    n_rows, n_pairs = keep_items(rows, new_ids, shortest, kept)
    n_entries = kept.offsets[n_rows]
    kept.offsets.resize(n_rows + 1, refcheck=False)
    kept.items.resize(n_entries, refcheck=False)
    return kept, n_pairs


def prefix_table(candidates: Candidates, n_items: int) -> PrefixTable:
    # Most probes are for pairs that begin nothing, and a sparser table ends those sooner.
    slots = empty_slots(2 * int(np.count_nonzero(candidates.tree.depths == 1)))
    table = PrefixTable(nodes_of_first_items(candidates, n_items), slots)
    fill_prefix_table(candidates, table)
    return table


def row_scratch(n_items: int, height: int) -> RowScratch:
    return RowScratch(np.zeros(n_items, np.int32), np.empty(height, np.int32))


class DirectCounter:
    """Rows beyond its share of the budget go to scratch space, as in the paper."""

    def __init__(self, job: Job, n_items: int) -> None:
        self._job, self.n_items = job, n_items
        self.clear()

    def clear(self) -> None:
        self.blocks = HeldRows(int(self._job.memory * ROWS_SHARE), self.n_items)
        self.n_rows = self.n_entries = self.n_pairs = 0

    def fill(self, blocks: Iterable[Rows], prune: Callable[[Rows], tuple[Rows, int]]) -> None:
        """Hold what `prune` leaves of these blocks, in place of the present rows."""
        self.clear()
        for rows, n_pairs in self._job.map(prune, blocks):
            if rows.n_rows:
                self.blocks.append(rows)
                self.n_rows, self.n_entries = self.n_rows + rows.n_rows, self.n_entries + len(rows.items)
                self.n_pairs += n_pairs

    def count(self, candidates: Candidates) -> Array:
        table, height = prefix_table(candidates, self.n_items), candidates.tree.height

        def add(rows: Rows, weights: Array) -> None:
            count_directly(rows, candidates, table, row_scratch(self.n_items, height), weights)

        return accumulate(self._job, self.blocks, add, n_counted(candidates))

    def prune(self, frequent: Level, locally: bool = True) -> None:
        """Keep only what can be part of a frequent itemset one longer: DCI's global pruning, and its local one."""
        live, length = frequent.live_items(self.n_items), frequent.length
        new_ids = np.full(self.n_items + 1, DROPPED, np.int32)
        new_ids[live] = live
        if not locally:
            self.fill(self.blocks.drain(), lambda rows: pruned(rows, new_ids, length + 1))
            return
        tree = candidates_of(rows_of(frequent.itemsets))
        table = prefix_table(tree, self.n_items)

        def prune_block(rows: Rows) -> tuple[Rows, int]:
            rows, _ = pruned(rows, new_ids, length + 1)
            mask_rare_entries(rows, tree, table, row_scratch(self.n_items, length), length)
            return pruned(rows, new_ids, length + 1)

        self.fill(self.blocks.drain(), prune_block)
