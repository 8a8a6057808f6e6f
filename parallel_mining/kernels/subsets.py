"""Apriori's subset function: rows go down the tree of candidates as far as they hold its items."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.candidates import NO_NODE, NOT_COUNTED, Candidates
from parallel_mining.kernels.intrinsics import (
    LANES,
    VECTOR_BITS,
    WORD_BITS,
    broadcast,
    lane_sum,
    load,
    popcount,
    store,
)
from parallel_mining.kernels.toolchain.calling import inline, kernel


class Party(NamedTuple):
    """Rows that go down together, a bit of one vector each: those that hold each item, and that reach each depth.

    `items` lists the items that they hold, and `is_listed` marks them.
    """

    holding: Int64s
    reaching: Int64s
    items: Int32s
    is_listed: Int32s


@inline
def descend(candidates: Candidates, node: int, party: Party, weights: Int64s) -> None:
    (depths, items), ends, targets = candidates
    end = ends[node]
    while node < end:
        rows = load(party.reaching, LANES * depths[node]) & load(party.holding, LANES * items[node])
        if targets[node] != NOT_COUNTED:
            weights[targets[node]] += lane_sum(popcount(rows))
            node += 1
        else:
            store(party.reaching, LANES * (depths[node] + 1), rows)
            node = node + 1 if lane_sum(popcount(rows)) else ends[node]


@kernel
def count_subsets(
    rows: Rows, candidates: Candidates, first_nodes: Int32s, party: Party, weights: Int64s
) -> None:
    """Add to the weights of candidates of one length."""
    n_rows, party.reaching[:LANES] = len(rows.offsets) - 1, -1
    for first_row in range(0, n_rows, VECTOR_BITS):
        n_items = 0
        for member in range(min(VECTOR_BITS, n_rows - first_row)):
            for position in range(rows.offsets[first_row + member], rows.offsets[first_row + member + 1]):
                item = party.items[n_items] = rows.items[position]
                n_items, party.is_listed[item] = n_items + 1 - party.is_listed[item], 1
                party.holding[LANES * item + member // WORD_BITS] |= 1 << (member % WORD_BITS)
        for item in party.items[:n_items]:
            if first_nodes[item] != NO_NODE:
                descend(candidates, first_nodes[item], party, weights)
        for item in party.items[:n_items]:
            party.is_listed[item] = 0
            store(party.holding, LANES * item, broadcast(0))
