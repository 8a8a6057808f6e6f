"""Recommending: for each basket, the items that it lacks, by the best rule that applies."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.spool import Spool, in_groups
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.recommending import (
    ITEM_BITS,
    ITEM_MASK,
    NO_PICK,
    Shelf,
    improve_picks,
    sign_antecedents,
)
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.patterns.rule_order import sorted_by
from parallel_mining.patterns.rule_set import RuleSet, joined_rules, taken

# Parts of the memory budget: all shelves, and one of them.
SHELVES_SHARE, SHELF_SHARE = 1 / 8, 1 / 64
LARGEST_SHELF_BYTES = 1 << 26


class Advice(NamedTuple):
    """A row for each recommended item, with its rank from 1 within its basket, and the rule behind it."""

    baskets: Array
    ranks: Array
    items: Array
    rules: RuleBatch


class Recommender:
    """Every rank has all rules, by falling confidence and then lift, on shelves that may be in scratch space."""

    def __init__(self, rules: RuleSet) -> None:
        """Collective."""
        job, self.n_items = rules.job, len(rules.labels)
        ranked = sorted_by(sorted_by(rules, "lift"), "confidence")
        shelves = _shelves(ranked.batches, self.n_items, min(job.memory * SHELF_SHARE, LARGEST_SHELF_BYTES))
        self._shelves = Spool(int(job.memory * SHELVES_SHARE), job.team.pooled(shelves))

    def advise(self, first_row: int, baskets: Rows, n_wanted: int) -> Advice | None:
        """For baskets of the rules' item ids; None if no rule applies."""
        picks = np.full((baskets.n_rows, n_wanted), NO_PICK)
        is_in_basket, reasons = np.zeros(self.n_items, np.uint8), []
        for shelf in self._shelves:
            improve_picks(shelf, baskets, is_in_basket, picks)
            # Later shelves hold worse rules, so these picks stay where they are.
            places = np.flatnonzero((picks >= shelf.first_rank << ITEM_BITS) & (picks != NO_PICK))
            if len(places):
                reasons.append(
                    (places, taken(shelf.rules, (picks.take(places) >> ITEM_BITS) - shelf.first_rank))
                )
        if not reasons:
            return None
        places, rules = np.concatenate([places for places, _ in reasons]), reasons[0][1]
        if len(reasons) > 1:
            rules = taken(joined_rules([rules for _, rules in reasons]), places.argsort())
            places.sort()
        items = (picks.take(places) & ITEM_MASK).astype(np.int32)
        return Advice(first_row + places // n_wanted, places % n_wanted + 1, items, rules)


def _shelves(batches: Iterable[RuleBatch], n_items: int, most_bytes: float) -> Iterator[Shelf]:
    first_rank = 0
    for group in in_groups(batches, most_bytes):
        rules = joined_rules(group)
        offsets, items = rules.antecedents
        # Under its rarest item, a rule is tried on the fewest baskets.
        rarest = np.minimum.reduceat(np.bincount(items)[items] << ITEM_BITS | items, offsets[:-1]) & ITEM_MASK
        filed = Rows.from_lengths(np.bincount(rarest, minlength=n_items), rarest.argsort(kind="stable"))
        signatures = np.empty_like(rules.counts)
        sign_antecedents(rules.antecedents, filed.items, signatures)
        yield Shelf(rules, first_rank, filed, signatures)
        first_rank += len(rules.counts)
