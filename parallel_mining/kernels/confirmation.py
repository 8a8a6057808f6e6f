"""Tertius's measures, and its redundancy filters as tests that a rule can pass on its own.

A row is a counter-instance when every body literal is true and every head literal is false, so each literal
stands for one condition on rows. Conditions `2t` and `2t + 1` say that value `t` is there and that it is not.
A literal is `2 * condition + side`. Moving it to the other side negates it, and leaves the clause the same.
"""

import math
from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Rows
from parallel_mining.kernels.intrinsics import LANES, WORD_BITS, broadcast, lane_sum, load, popcount, store
from parallel_mining.kernels.toolchain.calling import inline, kernel

BODY, HEAD = range(2)
LITERALS_PER_VALUE = 4
# How a literal reads, if it may be used at all.
BARRED, PLAIN, NEGATED = range(3)


class Literals(NamedTuple):
    """Condition c's bit vector starts at `words[c * n_words]`. A rule holds one value of a group at most."""

    words: Int64s
    n_words: int
    n_rows: int
    condition_counts: Int64s
    forms: Int32s
    groups: Int32s


class Bias(NamedTuple):
    """Which rules are wanted. `min_count` bounds both the body's rows and those where the head is false."""

    most_literals: int
    most_in_head: int
    min_count: int
    most_counter_instances: int
    keep_equivalent: int
    keep_same_clause: int
    keep_subsumed: int


@kernel
def mark_rows(rows: Rows, first_row: int, starts: Int64s, words: Int64s) -> None:
    """Set each row's bit in the vectors of its items."""
    for row in range(len(rows.offsets) - 1):
        word, bit = (first_row + row) // WORD_BITS, 1 << ((first_row + row) % WORD_BITS)
        for position in range(rows.offsets[row], rows.offsets[row + 1]):
            words[starts[rows.items[position]] + word] |= bit


@inline
def confirmation(n_body: int, n_false_head: int, n_counter: int, n_rows: int) -> float:
    """Scaled to whole numbers, so that equal fractions come out as equal floats."""
    expected = n_body * n_false_head
    return (expected - n_counter * n_rows) / (math.sqrt(expected) * n_rows - expected) if expected else 0.0


@inline
def optimistic_estimate(n_body: int, n_false_head: int, n_counter: int, n_rows: int) -> float:
    """No refinement is better confirmed than the one that loses the counter-instances and nothing else."""
    fewer, more = min(n_body, n_false_head), max(n_body, n_false_head)
    root = (
        math.sqrt(fewer * (more - n_counter)) if n_counter <= more - fewer else (fewer + more - n_counter) / 2
    )
    return root / (n_rows - root)


@inline
def intersect(literals: Literals, rule: Int32s, members: int, shared: Int64s) -> int:
    """The rows that meet the conditions at these places of the rule, a bit for each place, and their number."""
    sums = broadcast(0)
    for word in range(0, literals.n_words, LANES):
        bits = broadcast(-1)
        for place in range(len(rule)):
            if members >> place & 1:
                bits &= load(literals.words, (rule[place] >> 1) * literals.n_words + word)
        store(shared, word, bits)
        sums += popcount(bits)
    return lane_sum(sums) if members else literals.n_rows


@inline
def head_places(rule: Int32s) -> int:
    heads = 0
    for place in range(len(rule)):
        heads |= (rule[place] & HEAD) << place
    return heads


@inline
def has_idle_literal(literals: Literals, rule: Int32s, n_counter: int, scratch: Int64s) -> bool:
    """Whether a literal removes no counter-instance. Without it the rule is at least as well confirmed."""
    every = (1 << len(rule)) - 1
    for place in range(len(rule)):  # noqa: SIM110
        if intersect(literals, rule, every ^ 1 << place, scratch) == n_counter:
            return True
    return False


@inline
def is_vacuous_and_subsumed(literals: Literals, bias: Bias, clause: Int32s, scratch: Int64s) -> bool:
    """A side that no row meets makes all of the other side idle, so the shorter rule may be split any way."""
    for members in range(1, (1 << len(clause)) - 1):
        if intersect(literals, clause, members, scratch) == 0:
            for heads in range(members + 1):
                if heads & members == heads and _is_reached(literals, bias, clause, members, heads, scratch):
                    return True
    return False


@inline
def is_outdone(
    literals: Literals, bias: Bias, clause: Int32s, value: float, n_counter: int, scratch: Int64s
) -> bool:
    """Whether another split of the same literals, which are in rising order, is reported instead."""
    every, own_heads = (1 << len(clause)) - 1, head_places(clause)
    for heads in range(every + 1):
        is_contrapositive = heads == every ^ own_heads
        if heads == own_heads or (bias.keep_equivalent if is_contrapositive else bias.keep_same_clause):
            continue
        if not _is_reached(literals, bias, clause, every, heads, scratch):
            continue
        if is_contrapositive:
            if _awkwardness(literals, clause, heads) < _awkwardness(literals, clause, own_heads):
                return True
            continue
        n_body = intersect(literals, clause, every ^ heads, scratch)
        n_false_head = intersect(literals, clause, heads, scratch)
        rival = confirmation(n_body, n_false_head, n_counter, literals.n_rows)
        if min(n_body, n_false_head) >= bias.min_count and rival > value:
            return True
    return False


@inline
def _moved(clause: Int32s, place: int, heads: int) -> int:
    return clause[place] & ~HEAD | heads >> place & 1


@inline
def _is_reached(
    literals: Literals, bias: Bias, clause: Int32s, members: int, heads: int, scratch: Int64s
) -> bool:
    """Whether the search's tree holds these places of a clause, split this way."""
    if popcount(heads) > bias.most_in_head or (popcount(members) > 1 and (heads == 0 or heads == members)):
        return False
    sides_opened = last_added = last = 0
    for place in range(len(clause)):
        if members >> place & 1:
            literal, last = _moved(clause, place, heads), 1 << place
            side_bit = 1 << (literal & HEAD)
            if literals.forms[literal] == BARRED:
                return False
            if sides_opened & side_bit:
                last_added = last
            elif literals.condition_counts[literal >> 1] == literals.n_rows:
                return False
            sides_opened |= side_bit
    return intersect(literals, clause, members ^ (last_added or last), scratch) > 0


@inline
def _awkwardness(literals: Literals, clause: Int32s, heads: int) -> int:
    """Orders a rule and its contrapositive: by negations, then the head's length, then who opens the body."""
    n_negated = 0
    for place in range(len(clause)):
        n_negated += literals.forms[_moved(clause, place, heads)] == NEGATED
    return 2 * (n_negated * len(clause) + popcount(heads)) + (heads & 1)
