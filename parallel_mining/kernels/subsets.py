"""Apriori's subset function: rows go down the tree of candidates as far as they hold its items."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.candidates import NO_NODE, NOT_COUNTED, Candidates
from parallel_mining.kernels.intrinsics import WORD_BITS, popcount
from parallel_mining.kernels.toolchain.calling import inline, kernel


class Party(NamedTuple):
    """Up to 64 rows that go down together, a bit each: those that hold each item, and that reach each depth."""

    holding: Int64s
    reaching: Int64s
    items: Int32s


@inline
def descend(candidates: Candidates, node: int, party: Party, weights: Int64s) -> None:
    (depths, items), ends, targets = candidates
    end = ends[node]
    while node < end:
        rows = party.reaching[depths[node] + 1] = party.reaching[depths[node]] & party.holding[items[node]]
        if targets[node] != NOT_COUNTED:
            weights[targets[node]] += popcount(rows)
            node += 1
        elif rows:
            node += 1
        else:
            node = ends[node]


@kernel
def count_subsets(
    rows: Rows, candidates: Candidates, first_nodes: Int32s, party: Party, weights: Int64s
) -> None:
    n_rows, party.reaching[0] = len(rows.offsets) - 1, -1
    for first_row in range(0, n_rows, WORD_BITS):
        n_items = 0
        for row in range(first_row, min(first_row + WORD_BITS, n_rows)):
            for position in range(rows.offsets[row], rows.offsets[row + 1]):
                item = party.items[n_items] = rows.items[position]
                n_items += party.holding[item] == 0
                party.holding[item] |= 1 << (row - first_row)
        for item in party.items[:n_items]:
            if first_nodes[item] != NO_NODE:
                descend(candidates, first_nodes[item], party, weights)
        for item in party.items[:n_items]:
            party.holding[item] = 0
