"""Splitting itemsets into rules."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Bytes, Floats, Int32s, Int64s, Rows
from parallel_mining.kernels.count_table import CountTable, count_of, expect, key_of
from parallel_mining.kernels.listing import Batch, choose_next
from parallel_mining.kernels.runs import copy_items
from parallel_mining.kernels.toolchain.calling import inline, kernel

EITHER_SIDE, ANTECEDENT, CONSEQUENT = range(3)
ITEMSET, N_CHOSEN = range(2)
MISSING_COUNT = -1
FITS_A_WORD = 2.0**62
ABOVE_ANY_COUNT = 2.0**48
KEYS_AHEAD = 64


class RuleBatch(NamedTuple):
    """The ids of each side rise. `improvements` are NaN unless they have been worked out."""

    antecedents: Rows
    consequents: Rows
    counts: Int64s
    antecedent_counts: Int64s
    consequent_counts: Int64s
    improvements: Floats


class Demands(NamedTuple):
    """A rule's confidence must reach `numerator / denominator`, or pass it if `is_strict`.

    `sides[item]` is where an item must stand, and `n_placed` items have such a place.
    """

    numerator: int
    denominator: int
    is_strict: int
    longest_consequent: int
    sides: Bytes
    n_placed: int


class Peelings(NamedTuple):
    """Counts: for each entry of some itemsets, of its itemset without it; and of single items, which start at 0."""

    of_rests: Int64s
    of_items: Int64s


class Walk(NamedTuple):
    """A walk over subsets: `chosen` holds rising positions in `choices`, and `keys[n]` is for the first n."""

    place: Int64s
    choices: Int32s
    chosen: Int32s
    keys: Int64s
    is_consequent: Bytes


@inline
def cross(first: int, second: int, third: int, fourth: int) -> float:
    """first * second - third * fourth, with the exact sign even where the products overflow."""
    estimate = float(first) * second - float(third) * fourth
    return estimate if abs(estimate) > FITS_A_WORD else float(first * second - third * fourth)


@inline
def is_confident(count: int, antecedent_count: int, demands: Demands) -> bool:
    return cross(count, demands.denominator, antecedent_count, demands.numerator) >= demands.is_strict


@inline
def most_antecedents(count: int, demands: Demands) -> int:
    """The greatest count of an antecedent with which a rule is confident. Floats miss it by at most one."""
    estimate = int(min(float(count) * demands.denominator / demands.numerator, ABOVE_ANY_COUNT))
    return estimate - 1 + is_confident(count, estimate, demands) + is_confident(count, estimate + 1, demands)


@inline
def write_sides(itemset: Int32s, walk: Walk, n_chosen: int, rules: RuleBatch, rule: int) -> None:
    antecedents, consequents, is_consequent = rules.antecedents, rules.consequents, walk.is_consequent
    for choice in range(n_chosen):
        is_consequent[walk.choices[walk.chosen[choice]]] = 1
    left, right = antecedents.offsets[rule], consequents.offsets[rule]
    for position in range(len(itemset)):
        antecedents.items[left] = consequents.items[right] = itemset[position]
        goes_right = is_consequent[position]
        left, right = left + 1 - goes_right, right + goes_right
    antecedents.offsets[rule + 1], consequents.offsets[rule + 1] = left, right
    for choice in range(n_chosen):
        is_consequent[walk.choices[walk.chosen[choice]]] = 0


@inline
def is_full(rules: RuleBatch, n_rules: int, length: int) -> bool:
    return (
        n_rules == len(rules.counts)
        or rules.antecedents.offsets[n_rules] + length > len(rules.antecedents.items)
        or rules.consequents.offsets[n_rules] + length > len(rules.consequents.items)
    )


@kernel
def count_peelings(itemsets: Rows, table: CountTable, peelings: Peelings) -> int:
    """All keys come first, and no rule is written meanwhile, so that many look-ups can be under way at once.

    Returns `MISSING_COUNT`, or 0.
    """
    offsets, items = itemsets
    item_keys, (of_rests, of_items) = table.item_keys, peelings
    n_missing = 0
    for row in range(len(offsets) - 1):
        key = key_of(item_keys, itemsets, row)
        for gap in range(offsets[row], offsets[row + 1]):
            item = items[gap]
            of_rests[gap] = key ^ item_keys[item]
            if of_items[item] == 0:
                of_items[item] = count_of(table, item_keys[item])
                n_missing += of_items[item] == 0
    for gap in range(len(of_rests)):
        expect(table, of_rests[min(gap + KEYS_AHEAD, len(of_rests) - 1)])
        of_rests[gap] = count_of(table, of_rests[gap])
        n_missing += of_rests[gap] == 0
    return MISSING_COUNT if n_missing else 0


@kernel
def peel_rules(itemsets: Batch, peelings: Peelings, demands: Demands, place: Int64s, rules: RuleBatch) -> int:
    """As `grow_rules`, where any one item is the consequent. That needs no walk, and no branch on the confidence.

    The consequents' offsets are left alone: they must already count up.
    """
    offsets, items = itemsets.rows
    antecedents, consequents = rules.antecedents, rules.consequents
    n_rules = end = 0
    first_gap = place[N_CHOSEN]
    for row in range(place[ITEMSET], len(itemsets.counts)):
        start, stop, count = offsets[row], offsets[row + 1], itemsets.counts[row]
        length, most_left = stop - start - 1, most_antecedents(count, demands)
        n_gaps = (stop - start - first_gap) * (length > 0)
        n_fitting = min(n_gaps, len(rules.counts) - n_rules)
        if end + n_fitting * length > len(antecedents.items):
            n_fitting = (len(antecedents.items) - end) // length
        for gap in range(start + first_gap, start + first_gap + n_fitting):
            item, left = items[gap], peelings.of_rests[gap]
            copy_items(items, start, gap, antecedents.items, end)
            copy_items(items, gap + 1, stop, antecedents.items, end + gap - start)
            consequents.items[n_rules], rules.counts[n_rules] = item, count
            rules.antecedent_counts[n_rules], rules.consequent_counts[n_rules] = left, peelings.of_items[item]
            antecedents.offsets[n_rules + 1] = end + length
            n_rules, end = n_rules + (left <= most_left), end + length * (left <= most_left)
        if n_fitting < n_gaps:
            place[ITEMSET], place[N_CHOSEN] = row, first_gap + n_fitting
            return n_rules
        first_gap = 0
    place[ITEMSET] = len(itemsets.counts)
    return n_rules


@kernel
def grow_rules(itemsets: Batch, table: CountTable, demands: Demands, walk: Walk, rules: RuleBatch) -> int:
    """Fill `rules` from the walk's place on. Returns how many there are, or `MISSING_COUNT`.

    Confidence only falls as items move to the consequent, so one that fails is not extended.
    """
    offsets, items = itemsets.rows
    place, choices, chosen, keys, is_consequent = walk
    n_rules, n_chosen = 0, place[N_CHOSEN]
    for row in range(place[ITEMSET], len(itemsets.counts)):
        itemset, count = items[offsets[row] : offsets[row + 1]], itemsets.counts[row]
        key = key_of(table.item_keys, itemsets.rows, row)
        n_choices = n_fixed = keys[0] = 0
        for position in range(len(itemset)):
            side, item_key = demands.sides[itemset[position]], table.item_keys[itemset[position]]
            expect(table, key ^ item_key)
            choices[n_choices], is_consequent[position] = position, side == CONSEQUENT
            n_choices += side == EITHER_SIDE
            if side == CONSEQUENT:
                n_fixed += 1
                keys[0] ^= item_key
        most_chosen = min(demands.longest_consequent, len(itemset) - 1) - n_fixed
        while most_chosen >= 0 and len(itemset) - n_choices == demands.n_placed:
            passes = True
            if n_fixed + n_chosen:
                if is_full(rules, n_rules, len(itemset)):
                    place[ITEMSET], place[N_CHOSEN] = row, n_chosen
                    return n_rules
                left = count_of(table, key ^ keys[n_chosen])
                passes = is_confident(count, left, demands)
                if passes:
                    right = count_of(table, keys[n_chosen])
                    if left == 0 or right == 0:
                        return MISSING_COUNT
                    write_sides(itemset, walk, n_chosen, rules, n_rules)
                    rules.counts[n_rules] = count
                    rules.antecedent_counts[n_rules], rules.consequent_counts[n_rules] = left, right
                    n_rules += 1
            n_chosen = choose_next(chosen, n_chosen, n_choices, 0, most_chosen if passes else n_chosen)
            if n_chosen == 0:
                break
            keys[n_chosen] = keys[n_chosen - 1] ^ table.item_keys[itemset[choices[chosen[n_chosen - 1]]]]
    place[ITEMSET] = len(itemsets.counts)
    return n_rules
