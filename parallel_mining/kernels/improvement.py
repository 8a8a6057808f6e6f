"""By how much a rule is more confident than the best one with the same consequent and a smaller antecedent."""

from parallel_mining.kernels.count_table import CountTable, count_of, key_of
from parallel_mining.kernels.listing import choose_next
from parallel_mining.kernels.rules import RuleBatch, Walk, cross
from parallel_mining.kernels.toolchain.calling import inline, kernel


@inline
def best_general_rule(
    rules: RuleBatch, rule: int, table: CountTable, walk: Walk, most_removed: int, sign_suffices: int
) -> tuple[int, int]:
    """The count and the antecedent's count of the most confident rule that lacks up to so many items."""
    antecedent = rules.antecedents.items[
        rules.antecedents.offsets[rule] : rules.antecedents.offsets[rule + 1]
    ]
    chosen, keys = walk.chosen, walk.keys
    keys[0] = key_of(table.item_keys, rules.antecedents, rule)
    consequent_key = key_of(table.item_keys, rules.consequents, rule)
    best, best_left = 0, 1
    n_removed = choose_next(chosen, 0, len(antecedent), 0, most_removed)
    while n_removed:
        key = keys[n_removed] = keys[n_removed - 1] ^ table.item_keys[antecedent[chosen[n_removed - 1]]]
        both, left = count_of(table, key ^ consequent_key), count_of(table, key)
        if cross(both, best_left, best, left) > 0:
            best, best_left = both, left
            if both == left or (sign_suffices and gain(rules, rule, both, left) <= 0):
                break
        n_removed = choose_next(chosen, n_removed, len(antecedent), 0, most_removed)
    return best, best_left


@inline
def gain(rules: RuleBatch, rule: int, both: int, left: int) -> float:
    own_left = rules.antecedent_counts[rule]
    return cross(rules.counts[rule], left, both, own_left) / (float(own_left) * left)


@kernel
def find_improvements(rules: RuleBatch, table: CountTable, walk: Walk, sign_suffices: int) -> None:
    """If the sign suffices, an improvement that is not positive may come out too high, but not above 0."""
    for rule in range(len(rules.counts)):
        # Most rules are settled by those with one item less.
        for most_removed in (1, len(walk.chosen)):
            both, left = best_general_rule(rules, rule, table, walk, most_removed, sign_suffices)
            rules.improvements[rule] = gain(rules, rule, both, left)
            if both == left or (sign_suffices and rules.improvements[rule] <= 0):
                break
