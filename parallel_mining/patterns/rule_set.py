"""Rules in a fixed order, and the ways in which batches of them are cut and joined."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.data.labels import Labels
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.kernels.runs import copy_runs

BATCH_RULES = 1 << 15
RULES_SHARE = 1 / 8


@dataclass(eq=False)
class RuleSet:
    """The root holds the batches, none of them empty, and lends them to all ranks for work.

    `labels` are in natural order. `parameters` holds plain JSON values.
    """

    job: Job
    labels: Labels
    n_rows: int
    parameters: dict[str, Any]
    batches: Spool[RuleBatch]
    n_rules: int
    stats: dict[str, Any] = field(default_factory=dict)

    def holding(self, batches: Iterable[RuleBatch]) -> RuleSet:
        """The like of this with the root's `batches`. Collective."""
        spool, n_rules = rule_spool(self.job), 0
        for batch in batches:
            if len(batch.counts):
                spool.append(batch)
                n_rules += len(batch.counts)
        return replace(self, batches=spool, n_rules=self.job.team.total(n_rules))

    def where(self, keeps: Callable[[RuleBatch], Array]) -> RuleSet:
        """Collective."""
        return self.holding(self.job.spread(lambda batch: kept(batch, keeps(batch)), self.batches))

    def between(self, start: int, stop: int) -> Iterator[RuleBatch]:
        """On the root, the rules at these positions."""
        return rules_between(self.batches, start, stop)


def rule_spool(job: Job) -> Spool[RuleBatch]:
    return Spool(int(job.memory * RULES_SHARE))


def rules_between(batches: Iterable[RuleBatch], start: int, stop: int) -> Iterator[RuleBatch]:
    for batch in batches:
        n_rules = len(batch.counts)
        if max(start, 0) < min(stop, n_rules):
            yield some_rules(batch, max(start, 0), min(stop, n_rules))
        start, stop = start - n_rules, stop - n_rules
        if stop <= 0:
            return


def some_rules(batch: RuleBatch, start: int, stop: int) -> RuleBatch:
    left, right, *numbers = batch
    return RuleBatch(left.between(start, stop), right.between(start, stop), *(n[start:stop] for n in numbers))


def kept(batch: RuleBatch, is_kept: Array) -> RuleBatch:
    return batch if is_kept.all() else taken(batch, np.flatnonzero(is_kept))


def taken(batch: RuleBatch, rules: Array) -> RuleBatch:
    left, right = (runs_of(side.items, side.offsets[rules], side.lengths[rules]) for side in batch[:2])
    return RuleBatch(left, right, *(numbers[rules] for numbers in batch[2:]))


def joined_rules(batches: Sequence[RuleBatch]) -> RuleBatch:
    columns = list(zip(*batches, strict=True))
    return RuleBatch(Rows.joined(columns[0]), Rows.joined(columns[1]), *map(np.concatenate, columns[2:]))


def runs_of(items: Array, starts: Array, lengths: Array) -> Rows:
    rows = Rows.from_lengths(lengths, np.empty(lengths.sum(), np.int32))
    copy_runs(items, starts, lengths, rows.items, rows.offsets)
    return rows


def side_by_side(*parts: Rows) -> Rows:
    """Row r is the parts' rows r, one after another."""
    offsets = np.sum([part.offsets for part in parts], axis=0)
    rows, starts = Rows(offsets, np.empty(offsets[-1], np.int32)), offsets[:-1].copy()
    for part in parts:
        copy_runs(part.items, part.offsets, part.lengths, rows.items, starts)
        starts += part.lengths
    return rows


def n_marked(rows: Rows, is_marked: Array) -> Array:
    """How many marked items each row holds."""
    return np.diff(np.concatenate(([0], is_marked[rows.items].cumsum()))[rows.offsets])
