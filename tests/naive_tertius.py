"""Tertius by its definition: every rule of the tree, no estimate, and the filters applied to the sorted list."""

import itertools
import random
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import pyarrow as pa

import parallel_mining as pm


class Literal(NamedTuple):
    name: str
    opposite: str
    place: tuple[int, int]
    true: frozenset
    false: frozenset


def literals_of(table, missing, class_column):
    every_row = frozenset(range(table.num_rows))
    for number, column in enumerate(sorted(table.column_names, key=lambda name: name == class_column)):
        cells = table[column].to_pylist()
        rows_of = {
            value: frozenset(row for row in every_row if (cells[row] or "?") == value)
            for value in sorted(set(cells) - {None}) + ["?"] * (missing == "value" and None in cells)
        }
        decided = frozenset().union(*rows_of.values()) if missing == "unknown" else every_row
        names = [f"{column}={value}" for value in rows_of]
        is_pair = len(names) == 2 and (None not in cells or missing == "unknown")
        for place, (name, rows) in enumerate(zip(names, rows_of.values(), strict=True)):
            if is_pair:
                yield Literal(name, names[1 - place], (number, 0), rows, decided - rows)
            else:
                yield Literal(name, f"not {name}", (number, place), rows, decided - rows)
                yield Literal(f"not {name}", name, (number, place), decided - rows, rows)


def naive_tertius(table, **options):
    """Each rule's confirmation, counter-instances, clause, sides and contrapositive, best first."""
    option, n = options.get, table.num_rows
    literals = list(literals_of(table, option("missing", "unknown"), option("class_column")))
    every_row, class_number = frozenset(range(n)), table.num_columns - 1

    def may_stand(literal, side):
        if literal.name.startswith("not ") and option("negation") not in (side, "both"):
            return False
        return not option("classification") or (literal.place[0] == class_number) == (side == "head")

    def counts(body, head):
        true = every_row.intersection(*(literal.true for literal in body))
        false = every_row.intersection(*(literal.false for literal in head))
        return len(true), len(false), len(true & false)

    def parent_of(body, head):
        if len(body) + len(head) == 1:
            return (), ()
        dropped = max(body[1:] + head[1:] or body + head, key=lambda literal: literal.place)
        return tuple(tuple(literal for literal in side if literal != dropped) for side in (body, head))

    def children_of(body, head):
        used = [literal.place[: 2 if option("repeat_columns") else 1] for literal in body + head]
        for literal in literals:
            if literal.place[:1] in used or literal.place in used:
                continue
            if may_stand(literal, "body") and (not body or (head and body[-1].place < literal.place)):
                yield (*body, literal), head
            has_room = not head or not (option("horn") or option("classification"))
            if (
                may_stand(literal, "head")
                and has_room
                and (not head or (body and head[-1].place < literal.place))
            ):
                yield body, (*head, literal)

    def descendants_of(*rule):
        for body, head in children_of(*rule):
            if parent_of(body, head) != rule:
                continue
            b, h, o = counts(body, head)
            if (body and b == n) or (head and h == n) or min(b, h) < Fraction(option("min_frequency", 0)) * n:
                continue
            if b * h >= o * n and o <= Fraction(option("max_counter_rate", 1)) * n:
                e = Decimal(b * h) / n / n
                yield round(e and (e - Decimal(o) / n) / (e.sqrt() - e), 20), o, body, head
            if o and len(body + head) < option("literals", 4):
                yield from descendants_of(body, head)

    kept, values = [], set()
    for value, o, body, head in sorted(descendants_of((), ()), key=lambda r: (-r[0], r[1], len(r[2] + r[3]))):
        if "min_confirmation" in options:
            if value < Decimal(options["min_confirmation"]):
                break
        elif len(values | {value}) > option("top", 10):
            break
        sides = frozenset(x.name for x in body), frozenset(x.name for x in head)
        contrapositive = frozenset(x.opposite for x in head), frozenset(x.opposite for x in body)
        clause = contrapositive[1] | sides[1]
        if not any(
            (other_sides == contrapositive and not option("keep_equivalent"))
            or (other_clause == clause and other_value > value and not option("keep_same_clause"))
            or (other_clause < clause and other_o <= o and not option("keep_subsumed"))
            for other_value, other_o, other_clause, other_sides, _ in kept
        ):
            kept.append((value, o, clause, sides, contrapositive))
            values.add(value)
    return kept


def random_case(seed):
    """A small table whose columns lean on each other, and a mix of options."""
    rng = random.Random(seed)
    n_rows, columns = rng.choice([1, 5, 12, 30, 64, 70, 513]), {}
    hidden = [rng.randrange(6) for _ in range(n_rows)]
    for name in rng.sample("abcdef", rng.randint(2, 5)):
        values = "xyz"[: rng.choice([1, 2, 2, 2, 3, 3])]
        usual, noise, gaps = rng.choices(values, k=6), rng.choice([0, 0.2, 1]), rng.choice([0, 0, 0.2])
        cells = [rng.choice(values) if rng.random() < noise else usual[cause] for cause in hidden]
        columns[name] = cells[:1] + [None if rng.random() < gaps else cell for cell in cells[1:]]
    choices = {
        "literals": [2, 3, 5],
        "min_frequency": ["0.1", "0.25"],
        "max_counter_rate": ["0", "0.1"],
        "missing": ["false", "value"],
        "class_column": list(columns),
        **dict.fromkeys(["repeat_columns", "keep_equivalent", "keep_same_clause", "keep_subsumed"], (True,)),
        **rng.choice([{"top": [1, 3, 1000]}, {"min_confirmation": ["0", "0.25", "0.5"]}]),
        **rng.choice([{"horn": [True]}, {"classification": [True]}]),
    }
    options = {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.35}
    if "horn" not in options:
        options["negation"] = rng.choice(["none", "none", "body", "head", "both"])
    if (
        options.get("repeat_columns")
        or options.get("missing") == "value"
        or options.get("negation") == "both"
    ):
        options["literals"] = min(options.get("literals", 4), 3)
    return pa.table(columns), options


def check_against_naive(seed, **resources):
    table, options = random_case(seed)
    expected = naive_tertius(table, **options)
    found = list(pm.tertius(table, **options, **resources))
    context = f"seed {seed}: {options}"
    assert len(found) == len(expected), context
    forms = {}
    for value, o, _, sides, contrapositive in expected:
        forms[sides] = forms[contrapositive] = (value, o, frozenset([sides, contrapositive]))
    seen = set()
    for rule in found:
        sides = frozenset(rule.antecedent), frozenset(rule.consequent)
        value, o, both_forms = forms[sides]
        assert abs(rule.confirmation - float(value)) < 1e-12, context
        assert rule.counter_rate == o / table.num_rows, context
        seen.add(sides if options.get("keep_equivalent") else both_forms)
    assert len(seen) == len(found), context
    assert all(a.confirmation >= b.confirmation for a, b in itertools.pairwise(found)), context
    return found


def leaning_table(n_rows=1500, n_columns=10):
    """Too large to enumerate here. Each column often copies the one before."""
    rng = random.Random(0)
    columns = [rng.choices("xyz", k=n_rows)]
    while len(columns) < n_columns:
        columns.append([cell if rng.random() < 0.7 else rng.choice("xyz") for cell in columns[-1]])
    return pa.table(columns, names=[f"c{number}" for number in range(n_columns)])
