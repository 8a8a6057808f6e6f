"""Rules as batches of columns, encoded by all ranks and written in order by the root."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from parallel_mining.export.columns import Columns, Encoder, Field
from parallel_mining.export.itemsets import batch_limits
from parallel_mining.export.outputs import suffix_of, write_on_root, writer_for
from parallel_mining.kernels.formatting import FLOAT, LABELS, spelled_length
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.patterns.measures import COUNTS, Contingency, measured
from parallel_mining.patterns.rule_set import RuleSet, some_rules
from parallel_mining.patterns.units import in_rows, kind_of_counts

SIDES = (Field("antecedent", LABELS), Field("consequent", LABELS))
BYTES_PER_NUMBER = 8


def fields_of(rules: RuleSet, measures: Sequence[str] = ()) -> list[Field]:
    """The sides, and these measures or else the rules' own."""
    of_counts, measures = kind_of_counts(rules.parameters), measures or rules.parameters["measures"]
    return [*SIDES, *(Field(name, of_counts if name in COUNTS else FLOAT) for name in measures)]


def columns_of(rules: RuleSet, batch: RuleBatch, measures: Sequence[str] = ()) -> Columns:
    table, columns = Contingency(batch, rules.n_rows), list[Any](batch[:2])
    for name in measures or rules.parameters["measures"]:
        values = measured(name, table)
        columns.append(in_rows(values, rules.parameters) if name in COUNTS else values)
    return columns


def write_rules(rules: RuleSet, path: str | os.PathLike[str]) -> None:
    """Collective."""
    writer = writer_for(suffix_of(path), fields_of(rules), rules.labels)
    write_on_root(path, writer, _pieces(rules, writer, f"writing {path}"), rules.job.team)


def rules_table(rules: RuleSet) -> Any:
    """An Arrow table on the root, and None elsewhere. Collective."""
    from parallel_mining.export.arrow import Tables

    tables = Tables(fields_of(rules), rules.labels)
    table = tables.join(_pieces(rules, tables, "listing"))
    return table if rules.job.team.is_root else None


def _pieces(rules: RuleSet, encoder: Encoder, activity: str) -> Iterator[Any]:
    def encode(batch: RuleBatch) -> tuple[int, Any]:
        return len(batch.counts), encoder.encode(columns_of(rules, batch))

    batches = (
        some_rules(batch, *stretch) for batch in rules.batches for stretch in small_stretches(rules, batch)
    )
    n_done = 0
    for n_rules, piece in rules.job.spread(encode, batches):
        n_done += n_rules
        rules.job.journal.show(activity, n_done / rules.n_rules)
        yield piece


def small_stretches(rules: RuleSet, batch: RuleBatch) -> Iterator[tuple[int, int]]:
    """Starts and stops, halved until their labels and their numbers keep to the room that a batch has."""
    _, room = batch_limits(rules.job.threads)
    waiting = [(0, len(batch.counts))]
    while waiting:
        start, stop = waiting.pop()
        sides = [items[offsets[start] : offsets[stop]] for offsets, items in batch[:2]]
        if (n_label_bytes := sum(map(len, sides)) * rules.labels.widest) > room:
            n_label_bytes = sum(spelled_length(rules.labels.texts, items) for items in sides)
        n_number_bytes = (stop - start) * BYTES_PER_NUMBER * len(rules.parameters["measures"])
        if stop - start == 1 or max(n_label_bytes, n_number_bytes) <= room:
            yield start, stop
        else:
            waiting += [((start + stop) // 2, stop), (start, (start + stop) // 2)]
