"""Tertius's best-first search. `kernels.confirmation` says what a literal is.

A rule lists its literals as they were added: the first of each side, earlier value first, and then the others
by rising value. So every rule has one parent.
"""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Floats, Int32s, Int32Table, Int64s, Int64Table
from parallel_mining.kernels.confirmation import (
    BARRED,
    BODY,
    HEAD,
    LITERALS_PER_VALUE,
    Bias,
    Literals,
    confirmation,
    has_idle_literal,
    head_places,
    intersect,
    is_outdone,
    is_vacuous_and_subsumed,
    optimistic_estimate,
)
from parallel_mining.kernels.intrinsics import LANES, broadcast, lane_sum, load, popcount
from parallel_mining.kernels.toolchain.calling import inline, kernel

# Fills a rule's row after its last literal.
NO_LITERAL = 2**31 - 1
# An estimate and a confirmation that are equal may be rounded apart.
MARGIN = 1e-12
QUEUED, STACKED, FOUND, HYPOTHESES = range(4)


class Agenda(NamedTuple):
    """Rules that wait to be refined: a heap, best estimate first, in the first `capacity` rows.

    What the heap has no room for is stacked after it and refined first, so a full heap searches depth-first.
    """

    rules: Int32Table
    estimates: Floats
    capacity: int


class Found(NamedTuple):
    """Rules with their literals in rising order. `counts` are of the body, the false head, and both."""

    rules: Int32Table
    confirmations: Floats
    counts: Int64Table


class Workspace(NamedTuple):
    """`tallies` are indexed by QUEUED and its kin. `vectors` has room for four, and `rule` is the one in hand."""

    agenda: Agenda
    found: Found
    tallies: Int64s
    vectors: Int64s
    rule: Int32s


@kernel
def search(
    literals: Literals, bias: Bias, space: Workspace, cutoff: float, most_hypotheses: int, most_found: int
) -> None:
    """Refine rules until none can reach the cut-off, or one of the two tallies reaches its limit."""
    tallies = space.tallies
    while tallies[QUEUED] + tallies[STACKED] and tallies[HYPOTHESES] < most_hypotheses:
        from_heap = tallies[STACKED] == 0
        if _take(space.agenda, tallies, space.rule) + MARGIN >= cutoff:
            _refine(literals, bias, space, cutoff)
        elif from_heap:
            tallies[QUEUED] = 0
        if tallies[FOUND] >= most_found:
            return


@inline
def _refine(literals: Literals, bias: Bias, space: Workspace, cutoff: float) -> None:
    """Count every child of the rule in hand, report the good ones and queue the promising ones."""
    rule, n_words, n_rows = space.rule, literals.n_words, literals.n_rows
    length = 0
    while rule[length] != NO_LITERAL:
        length += 1
    parent, child = rule[:length], rule[: length + 1]
    every, heads = (1 << length) - 1, head_places(parent)
    counter_rows, scratch = space.vectors[2 * n_words :], space.vectors[3 * n_words :]
    n_parents_counter = intersect(literals, parent, every, counter_rows)
    # An idle literal stays idle further down, and of such rules only vacuous ones, at 0, are ever reported.
    prunes_idle = cutoff > 0 and not bias.keep_subsumed
    if prunes_idle and has_idle_literal(literals, parent, n_parents_counter, scratch):
        return
    n_body = intersect(literals, parent, every ^ heads, space.vectors)
    n_false_head = intersect(literals, parent, heads, space.vectors[n_words:])
    for side in range(2):
        if (length == 1 and rule[0] & HEAD == side) or (
            side == HEAD and popcount(heads) >= bias.most_in_head
        ):
            continue
        side_rows = space.vectors[side * n_words :]
        for condition in range(2 * _first_value(parent, side), len(literals.condition_counts)):
            literal = 2 * condition + side
            if literals.forms[literal] == BARRED or _repeats_group(literals, parent, literal):
                continue
            space.tallies[HYPOTHESES] += 1
            n_side, n_counter = _count_within(literals, condition, side_rows, counter_rows)
            if n_side < bias.min_count or n_side == n_rows:
                continue
            if prunes_idle and n_counter == n_parents_counter:
                continue
            rule[length] = literal
            body, false_head = (n_side, n_false_head) if side == BODY else (n_body, n_side)
            value = confirmation(body, false_head, n_counter, n_rows)
            if value >= cutoff and n_counter <= bias.most_counter_instances:
                _report(literals, bias, space, child, value, body, false_head, n_counter)
            if n_counter and length + 1 < bias.most_literals:
                estimate = optimistic_estimate(body, false_head, n_counter, n_rows)
                if estimate + MARGIN >= cutoff:
                    _put(space.agenda, space.tallies, rule, estimate)


@inline
def _first_value(rule: Int32s, side: int) -> int:
    """The earliest value that may be added to this side."""
    if len(rule) == 0:
        return 0
    opener = rule[0] if len(rule) == 1 or rule[0] & HEAD == side else rule[1]
    return max(opener, rule[len(rule) - 1] if len(rule) > 2 else 0) // LITERALS_PER_VALUE + 1


@inline
def _repeats_group(literals: Literals, rule: Int32s, literal: int) -> bool:
    group, repeats = literals.groups[literal // LITERALS_PER_VALUE], False
    for place in range(len(rule)):
        repeats |= literals.groups[rule[place] // LITERALS_PER_VALUE] == group
    return repeats


@inline
def _count_within(literals: Literals, condition: int, first: Int64s, second: Int64s) -> tuple[int, int]:
    """How many rows of each of two vectors meet the condition. One sum holds both, as counts fit 32 bits."""
    sums = broadcast(0)
    for word in range(0, literals.n_words, LANES):
        own = load(literals.words, condition * literals.n_words + word)
        sums += (popcount(own & load(first, word)) << broadcast(32)) + popcount(own & load(second, word))
    both = lane_sum(sums)
    return both >> 32, both & 0xFFFFFFFF


@inline
def _report(
    literals: Literals,
    bias: Bias,
    space: Workspace,
    rule: Int32s,
    value: float,
    n_body: int,
    n_false_head: int,
    n_counter: int,
) -> None:
    """Add the rule to those found, unless it is redundant."""
    found, row, scratch = space.found, space.tallies[FOUND], space.vectors[3 * literals.n_words :]
    found.rules[row, len(rule) :] = NO_LITERAL
    clause = found.rules[row][: len(rule)]
    for literal in rule:
        n_before = 0
        for other in rule:
            n_before += other < literal
        clause[n_before] = literal
    if not bias.keep_subsumed and (
        has_idle_literal(literals, clause, n_counter, scratch)
        if n_body and n_false_head
        else is_vacuous_and_subsumed(literals, bias, clause, scratch)
    ):
        return
    if not is_outdone(literals, bias, clause, value, n_counter, scratch):
        found.confirmations[row] = value
        found.counts[row, 0], found.counts[row, 1], found.counts[row, 2] = n_body, n_false_head, n_counter
        space.tallies[FOUND] += 1


@inline
def _place(agenda: Agenda, row: int, rule: Int32s, estimate: float) -> None:
    agenda.estimates[row] = estimate
    for place in range(len(rule)):
        agenda.rules[row, place] = rule[place]


@inline
def _put(agenda: Agenda, tallies: Int64s, rule: Int32s, estimate: float) -> None:
    row = tallies[QUEUED]
    if row == agenda.capacity:
        row += tallies[STACKED]
        tallies[STACKED] += 1
    else:
        tallies[QUEUED] += 1
        while row and agenda.estimates[(row - 1) // 2] < estimate:
            above = (row - 1) // 2
            _place(agenda, row, agenda.rules[above], agenda.estimates[above])
            row = above
    _place(agenda, row, rule, estimate)


@inline
def _take(agenda: Agenda, tallies: Int64s, rule: Int32s) -> float:
    """Move the next rule into `rule`, and return its estimate."""
    rules, estimates = agenda.rules, agenda.estimates
    row = agenda.capacity + tallies[STACKED] - 1 if tallies[STACKED] else 0
    estimate = estimates[row]
    for place in range(len(rule)):
        rule[place] = rules[row, place]
    if tallies[STACKED]:
        tallies[STACKED] -= 1
        return estimate
    tallies[QUEUED] -= 1
    last = tallies[QUEUED]
    while 2 * row + 1 < last:
        left = 2 * row + 1
        below = left + 1 if left + 1 < last and estimates[left + 1] > estimates[left] else left
        if estimates[below] <= estimates[last]:
            break
        _place(agenda, row, rules[below], estimates[below])
        row = below
    _place(agenda, row, rules[last], estimates[last])
    return estimate
