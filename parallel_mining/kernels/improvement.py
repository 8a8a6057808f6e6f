"""By how much a rule is more confident than the best one with the same consequent and a smaller antecedent.

A memo holds, for rules already seen, the best of each and all its general rules. Rules come after their general
ones, so most are settled by one look for each item. It may forget, and threads share it without a lock: a slot
is known by 128 bits of keys, which also cover its two counts, so one that is half written is not found.
"""

from math import gcd

from parallel_mining.kernels.arrays import Int64s
from parallel_mining.kernels.count_table import CountTable, count_of, home_of_key, key_of
from parallel_mining.kernels.hashing import absorb, scramble
from parallel_mining.kernels.intrinsics import prefetch
from parallel_mining.kernels.listing import choose_next
from parallel_mining.kernels.rules import RuleBatch, Walk, cross
from parallel_mining.kernels.toolchain.calling import inline, kernel

MEMO_WORDS = 4
FITS_A_FLOAT = 2.0**53


@inline
def place_in(memo: Int64s, mark: int) -> int:
    return home_of_key(mark, len(memo) // MEMO_WORDS) * MEMO_WORDS


@inline
def seal(mark: int, both: int, left: int) -> int:
    return mark ^ scramble(absorb(scramble(both), left))


@inline
def recall(memo: Int64s, key: int, mark: int) -> tuple[int, int]:
    """Two counts, or zeros."""
    place = place_in(memo, mark)
    both, left = memo[place + 2], memo[place + 3]
    return (both, left) if memo[place] == key and memo[place + 1] == seal(mark, both, left) else (0, 0)


@inline
def remember(memo: Int64s, key: int, mark: int, both: int, left: int) -> None:
    place = place_in(memo, mark)
    memo[place], memo[place + 1], memo[place + 2], memo[place + 3] = key, seal(mark, both, left), both, left


@inline
def gain(own_both: int, own_left: int, both: int, left: int) -> float:
    """Rounding must not depend on which of two equally confident rules was found, so large terms are reduced."""
    divisor = gcd(both, left) if float(own_left) * left >= FITS_A_FLOAT else 1
    both, left = both // divisor, left // divisor
    return cross(own_both, left, both, own_left) / (float(own_left) * left)


@kernel
def find_improvements(
    rules: RuleBatch, table: CountTable, walk: Walk, marks: Int64s, memo: Int64s, sign_suffices: int
) -> None:
    """If the sign suffices, an improvement that is not positive may come out too high, but not above 0.

    `marks[n]`, like `walk.keys[n]`, is for the antecedent less n items, but tells consequents apart.
    """
    offsets, items = rules.antecedents
    chosen, keys, item_keys = walk.chosen, walk.keys, table.item_keys
    for rule in range(len(rules.counts)):
        antecedent = items[offsets[rule] : offsets[rule + 1]]
        own_both, own_left = rules.counts[rule], rules.antecedent_counts[rule]
        keys[0] = key_of(item_keys, rules.antecedents, rule)
        marks[0] = consequent_key = key_of(item_keys, rules.consequents, rule)
        for item in antecedent:
            marks[0] ^= scramble(item_keys[item])
        for item in antecedent:
            prefetch(memo, place_in(memo, marks[0] ^ scramble(item_keys[item])))
        best, best_left, is_settled = 0, 1, False
        # Where any better rule will do, it is usually one with one item less.
        for most_removed in (1 if sign_suffices else 0, len(antecedent)):
            n_removed = choose_next(chosen, 0, len(antecedent), 0, most_removed)
            while n_removed and not is_settled:
                item_key = item_keys[antecedent[chosen[n_removed - 1]]]
                key = keys[n_removed] = keys[n_removed - 1] ^ item_key
                marks[n_removed] = marks[n_removed - 1] ^ scramble(item_key)
                both, left = recall(memo, key, marks[n_removed])
                deepest = n_removed if left else most_removed
                if not left:
                    both, left = count_of(table, key ^ consequent_key), count_of(table, key)
                if cross(both, best_left, best, left) > 0:
                    best, best_left = both, left
                    is_settled = both == left or (
                        sign_suffices != 0 and cross(own_both, left, both, own_left) <= 0
                    )
                n_removed = choose_next(chosen, n_removed, len(antecedent), 0, deepest)
        rules.improvements[rule] = gain(own_both, own_left, best, best_left)
        if rules.improvements[rule] > 0:
            remember(memo, keys[0], marks[0], own_both, own_left)
        elif not sign_suffices:
            remember(memo, keys[0], marks[0], best, best_left)
