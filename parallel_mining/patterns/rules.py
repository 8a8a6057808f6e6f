"""Making rules: the itemsets are put in their fixed order, dealt to the ranks, and split there."""

import threading
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice
from math import comb
from typing import NamedTuple

import numpy as np

from parallel_mining.cluster.spool import Spool
from parallel_mining.errors import InputError, LimitError
from parallel_mining.kernels.arrays import Array, Rows, nbytes
from parallel_mining.kernels.count_table import CountTable
from parallel_mining.kernels.improvement import MEMO_WORDS, find_improvements
from parallel_mining.kernels.listing import Batch, Style
from parallel_mining.kernels.rules import (
    ITEMSET,
    MISSING_COUNT,
    Demands,
    Peelings,
    RuleBatch,
    Walk,
    count_peelings,
    grow_rules,
    peel_rules,
)
from parallel_mining.patterns.count_table import for_one_thread
from parallel_mining.patterns.listing import BATCH_ITEMSETS, Expander, empty_batch
from parallel_mining.patterns.merging import merged, refitted
from parallel_mining.patterns.ordering import in_order
from parallel_mining.patterns.result import Result
from parallel_mining.patterns.rule_set import BATCH_RULES, joined_rules, rule_spool, some_rules
from parallel_mining.patterns.totals import totals_by_length

DEFAULT_MOST_RULES = 1_000_000_000
PIECE_ITEMSETS = 1 << 14
PIECES_SHARE = MEMO_SHARE = 1 / 8
LARGEST_MEMO_BYTES = 1 << 30
# What an itemset takes while it is sorted, and the most that are sorted at once.
SORTING_BYTES = 128
LONGEST_RUN = 1 << 21
# The room on each side of a batch, in items a rule.
USUAL_ANTECEDENT, USUAL_CONSEQUENT = 10, 6
FULL_ENOUGH = 2 / 3
# Batches share these improvements and offsets.
NOT_WORKED_OUT = np.full(BATCH_RULES, np.nan)
ONE_ITEM_EACH = np.arange(BATCH_RULES + 1)


class Recipe(NamedTuple):
    """`sift` is given each batch as it is made, with the table of counts, and returns the rules to keep."""

    demands: Demands
    sift: Callable[[RuleBatch, CountTable], RuleBatch]
    most_rules: int


def too_many_rules(limit: int) -> LimitError:
    return LimitError(
        f"there are more than {limit:,} rules; raise the threshold or --min-confidence, set --max-consequent 1, "
        "--max-length or --non-redundant, or raise --max-rules"
    )


def demands_of(
    confidence: Fraction, n_rows: int, longest_consequent: int, sides: Array, n_placed: int
) -> Demands:
    """No confidence lies between the threshold and the nearest fraction of counts, which fits a kernel."""
    nearest = confidence.limit_denominator(max(n_rows, 1))
    return Demands(*nearest.as_integer_ratio(), nearest < confidence, longest_consequent, sides, n_placed)


def refuse_sure_excess(result: Result, longest_consequent: int, most_rules: int) -> None:
    """Perfect extensions make rules of full confidence, which can be counted without listing anything."""
    n_sure = 0
    for shape, n_nodes in result.shapes.items():
        for size in range(shape.fewest, shape.most + 1):
            n_sure += n_nodes * comb(shape.n_optional, size) * _n_subsets(size, longest_consequent)
            if n_sure > most_rules:
                raise too_many_rules(most_rules)


def listed(result: Result, new_ids: Array, most_itemsets: int = BATCH_ITEMSETS) -> Iterable[Batch]:
    """This rank's itemsets."""
    return Expander(result.segments, Style.plain(new_ids), most_itemsets)


def make_rules(
    result: Result, new_ids: Array, table: CountTable, recipe: Recipe
) -> tuple[Spool[RuleBatch], int]:
    """On the root, the rules in the order of their itemsets; everywhere, their number. Collective."""
    job, team = result.job, result.job.team
    pieces = _own_pieces(result, new_ids)
    rules, places, lock = rule_spool(job), list[tuple[int, int]](), threading.Lock()

    def hold(place: tuple[int, int], batch: RuleBatch) -> None:
        with lock:
            places.append(place)
            rules.append(batch)

    def split_all(activity: str, take: Callable[[tuple[int, int], RuleBatch], None]) -> int:
        sizes = [0] * len(pieces)

        def split(number: int) -> None:
            n_before = sum(sizes)
            for turn, batch in enumerate(_rules_of(pieces[number], for_one_thread(table), recipe)):
                sizes[number] += len(batch.counts)
                if n_before + sizes[number] > recipe.most_rules:
                    raise too_many_rules(recipe.most_rules)
                take((number * team.size + team.rank, turn), batch)

        for number, _ in enumerate(job.map(split, range(len(pieces)))):
            job.journal.show(activity, (number + 1) / len(pieces))
        if (n_rules := team.total(sum(sizes))) > recipe.most_rules:
            raise too_many_rules(recipe.most_rules)
        return n_rules

    # Counting is quick, and saves filling the disk with rules that turn out to be too many.
    if _n_splits(result, recipe.demands.longest_consequent) > max(recipe.most_rules, DEFAULT_MOST_RULES):
        split_all("counting rules", lambda place, batch: None)
    n_rules = split_all("making rules", hold)
    for place, batch in team.funnel([] if team.is_root else zip(places, rules.drain(), strict=True)):
        hold(place, batch)
    rules.reorder(sorted(range(len(rules)), key=places.__getitem__))
    return rules, n_rules


def empty_memo(result: Result, sign_suffices: bool) -> Array:
    """For `with_improvements`, with room to spare for as many rules as the itemsets have items."""
    if sign_suffices:
        # Most rules are then settled in fewer steps than a memo takes.
        return np.zeros(MEMO_WORDS, np.int64)
    n_entries = sum(length * total for length, total in totals_by_length(result.shapes).items())
    affordable = min(int(result.job.memory * MEMO_SHARE), LARGEST_MEMO_BYTES) // (8 * MEMO_WORDS)
    return np.zeros(max(min(2 * n_entries, affordable), 1) * MEMO_WORDS, np.int64)


def with_improvements(rules: RuleBatch, table: CountTable, memo: Array, sign_suffices: bool) -> RuleBatch:
    rules, walk = rules._replace(improvements=np.empty(len(rules.counts))), _walk(rules.antecedents)
    find_improvements(rules, table, walk, np.empty_like(walk.keys), memo, sign_suffices)
    return rules


def _own_pieces(result: Result, new_ids: Array) -> Spool[Batch]:
    """Of the itemsets in order, piece n goes to rank n modulo the number of ranks."""
    job = result.job
    job.journal.show("sorting itemsets")
    # Merging costs more than sorting, so the runs are as long as the budget allows.
    affordable = int(job.memory * PIECES_SHARE) // (SORTING_BYTES * (job.threads + 1))
    run_length = max(min(affordable, result.n_itemsets, LONGEST_RUN), BATCH_ITEMSETS)
    runs = job.team.funnel(job.map(in_order, listed(result, new_ids, run_length)))
    most_itemsets = min(PIECE_ITEMSETS, result.n_itemsets // (4 * job.team.size) + 1)
    pieces = refitted(merged(runs, job), None, most_itemsets, PIECE_ITEMSETS * USUAL_ANTECEDENT)
    # The first piece takes in all runs, which has to end before the dealing starts.
    first = list(islice(pieces, 1))
    return Spool(int(job.memory * PIECES_SHARE), job.team.deal(chain(first, pieces)))


def _rules_of(itemsets: Batch, table: CountTable, recipe: Recipe) -> Iterator[RuleBatch]:
    demands, walk, peelings = recipe.demands, _walk(itemsets.rows), None
    if demands.longest_consequent == 1 and not demands.n_placed:
        peelings = Peelings(np.empty(len(itemsets.rows.items), np.int64), np.zeros_like(table.item_keys))
        _require_counts(count_peelings(itemsets.rows, table, peelings))
    while walk.place[ITEMSET] < len(itemsets.counts):
        room = _empty_rules(len(walk.chosen), demands.longest_consequent)
        if peelings:
            room = room._replace(consequents=Rows(ONE_ITEM_EACH, room.consequents.items))
            n_rules = peel_rules(itemsets, peelings, demands, walk.place, room)
        else:
            n_rules = grow_rules(itemsets, table, demands, walk, room)
            _require_counts(n_rules)
        rules = some_rules(room, 0, n_rules)
        # A batch holds on to all of its room, unless it is copied.
        rules = recipe.sift(
            rules if nbytes(rules) > FULL_ENOUGH * nbytes(room) else joined_rules([rules]), table
        )
        if len(rules.counts):
            yield rules


def _require_counts(outcome: int) -> None:
    if outcome == MISSING_COUNT:
        raise InputError("this result lacks the counts of some subsets of its itemsets; mine it again")


def _walk(rows: Rows) -> Walk:
    size = rows.lengths.max(initial=0) + 1
    choices, chosen = np.zeros((2, size), np.int32)
    return Walk(np.zeros(2, np.int64), choices, chosen, np.zeros(size, np.int64), np.zeros(size, np.uint8))


def _empty_rules(longest: int, longest_consequent: int) -> RuleBatch:
    left, right = (
        empty_batch(BATCH_RULES, BATCH_RULES * length + longest)
        for length in (USUAL_ANTECEDENT, min(USUAL_CONSEQUENT, longest_consequent))
    )
    return RuleBatch(
        left.rows, right.rows, np.empty_like(left.counts), left.counts, right.counts, NOT_WORKED_OUT
    )


def _n_splits(result: Result, longest_consequent: int) -> int:
    totals = totals_by_length(result.shapes).items()
    return sum(total * _n_subsets(length, min(longest_consequent, length - 1)) for length, total in totals)


def _n_subsets(n_items: int, longest: int) -> int:
    return sum(comb(n_items, size) for size in range(1, min(longest, n_items) + 1))
