"""Matching rules against baskets."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Bytes, Int32s, Int64s, Int64Table, Rows
from parallel_mining.kernels.lookup import signature_bit
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.kernels.toolchain.calling import inline, kernel

# A pick is a rule's rank above an item, so the lower one is the better.
ITEM_BITS = 27
ITEM_MASK = (1 << ITEM_BITS) - 1
NO_PICK = 2**63 - 1


class Shelf(NamedTuple):
    """Rules of consecutive ranks. Row `i` of `filed` lists those filed under item `i`, best first.

    Each is filed under one item of its antecedent, with a signature that has a bit for every such item.
    """

    rules: RuleBatch
    first_rank: int
    filed: Rows
    signatures: Int64s


@kernel
def sign_antecedents(antecedents: Rows, rules: Int32s, signatures: Int64s) -> None:
    for place in range(len(rules)):
        signatures[place] = 0
        for item in antecedents.items[
            antecedents.offsets[rules[place]] : antecedents.offsets[rules[place] + 1]
        ]:
            signatures[place] |= signature_bit(item)


@inline
def offer(picks: Int64s, pick: int) -> None:
    """Keep the picks in order, with the best one for each item."""
    place = 0
    while place < len(picks) - 1 and picks[place] != NO_PICK and (picks[place] ^ pick) & ITEM_MASK:
        place += 1
    if pick < picks[place]:
        while place and picks[place - 1] > pick:
            picks[place] = picks[place - 1]
            place -= 1
        picks[place] = pick


@inline
def apply_rule(shelf: Shelf, rule: int, is_in_basket: Bytes, picks: Int64s) -> None:
    antecedents, consequents = shelf.rules.antecedents, shelf.rules.consequents
    for position in range(antecedents.offsets[rule], antecedents.offsets[rule + 1]):
        if not is_in_basket[antecedents.items[position]]:
            return
    for position in range(consequents.offsets[rule], consequents.offsets[rule + 1]):
        if not is_in_basket[consequents.items[position]]:
            offer(picks, (shelf.first_rank + rule) << ITEM_BITS | consequents.items[position])


@kernel
def improve_picks(shelf: Shelf, baskets: Rows, is_in_basket: Bytes, all_picks: Int64Table) -> None:
    for row in range(len(all_picks)):
        basket, picks = baskets.items[baskets.offsets[row] : baskets.offsets[row + 1]], all_picks[row]
        lacking = -1
        for item in basket:
            is_in_basket[item] = 1
            lacking &= ~signature_bit(item)
        for item in basket:
            for place in range(shelf.filed.offsets[item], shelf.filed.offsets[item + 1]):
                if shelf.signatures[place] & lacking == 0:
                    if shelf.first_rank + shelf.filed.items[place] > picks[len(picks) - 1] >> ITEM_BITS:
                        break
                    apply_rule(shelf, shelf.filed.items[place], is_in_basket, picks)
        for item in basket:
            is_in_basket[item] = 0
