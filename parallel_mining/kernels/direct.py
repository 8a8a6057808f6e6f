"""DCI's direct counting: each pair of a row leads, through the prefix table, to the candidates it begins."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.candidates import NO_NODE, NOT_COUNTED, Candidates
from parallel_mining.kernels.hashing import EMPTY_SLOT, MULTIPLIER, absorb, slot_of
from parallel_mining.kernels.toolchain.calling import inline, kernel


class PrefixTable(NamedTuple):
    """The node of each first item, and that of each first pair.

    Pairs are hashed: the paper's triangle over all items would not fit where there are many.
    """

    node_of_item: Int32s
    pair_slots: Int32s


class RowScratch(NamedTuple):
    """`marks[item]` is 0 unless the item is in the current row; then it is 1 plus the item's hits."""

    marks: Int32s
    path: Int32s


@inline
def slot_of_pair(candidates: Candidates, table: PrefixTable, first_node: int, second: int) -> int:
    """The slot of a node's child, or the empty one where it would go."""
    slots = table.pair_slots
    slot = slot_of(absorb(absorb(MULTIPLIER, first_node), second), len(slots))
    while slots[slot] != EMPTY_SLOT:
        node = slots[slot]
        if candidates.tree.items[node] == second and first_node < node < candidates.ends[first_node]:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def fill_prefix_table(candidates: Candidates, table: PrefixTable) -> None:
    depths, items = candidates.tree
    first_node = 0
    for node in range(len(depths)):
        if depths[node] == 0:
            first_node = node
        elif depths[node] == 1:
            table.pair_slots[slot_of_pair(candidates, table, first_node, items[node])] = node


@inline
def record_hit(candidates: Candidates, node: int, scratch: RowScratch, weights: Int64s) -> None:
    """Count a node that the row holds: in `weights`, or if there are none, in the marks of its items."""
    depth = candidates.tree.depths[node]
    scratch.path[depth] = candidates.tree.items[node]
    if candidates.targets[node] == NOT_COUNTED:
        return
    if len(weights):
        weights[candidates.targets[node]] += 1
    else:
        for above in range(depth + 1):
            scratch.marks[scratch.path[above]] += 1


@inline
def walk_row(
    row: Int32s, candidates: Candidates, table: PrefixTable, scratch: RowScratch, weights: Int64s
) -> None:
    """Mark the row's items and record every candidate that it holds. The caller clears the marks."""
    for item in row:
        scratch.marks[item] = 1
    for position in range(len(row)):
        first_node = table.node_of_item[row[position]]
        if first_node == NO_NODE:
            continue
        record_hit(candidates, first_node, scratch, weights)
        for second in row[position + 1 :]:
            node = table.pair_slots[slot_of_pair(candidates, table, first_node, second)]
            end = NO_NODE if node == EMPTY_SLOT else candidates.ends[node]
            while node < end:
                if scratch.marks[candidates.tree.items[node]]:
                    record_hit(candidates, node, scratch, weights)
                    node += 1
                else:
                    node = candidates.ends[node]


@kernel
def count_directly(
    rows: Rows, candidates: Candidates, table: PrefixTable, scratch: RowScratch, weights: Int64s
) -> None:
    for number in range(len(rows.offsets) - 1):
        row = rows.items[rows.offsets[number] : rows.offsets[number + 1]]
        walk_row(row, candidates, table, scratch, weights)
        for item in row:
            scratch.marks[item] = 0


@kernel
def mask_rare_entries(
    rows: Rows, frequent: Candidates, table: PrefixTable, scratch: RowScratch, fewest: int
) -> None:
    """Replace each entry that is in too few of its row's frequent itemsets by one past the last item."""
    for number in range(len(rows.offsets) - 1):
        row = rows.items[rows.offsets[number] : rows.offsets[number + 1]]
        walk_row(row, frequent, table, scratch, rows.offsets[:0])
        for position in range(len(row)):
            n_hits, scratch.marks[row[position]] = scratch.marks[row[position]] - 1, 0
            if n_hits < fewest:
                row[position] = len(scratch.marks)
