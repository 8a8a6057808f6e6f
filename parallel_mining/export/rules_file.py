"""Saved rules: their sides and counts, in HDF5. docs/result-format.md describes the layout."""

import os
from collections.abc import Iterator

import h5py
import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.export.saved import append_columns, opened, require, saving
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.patterns.measures import MEASURES
from parallel_mining.patterns.rule_set import BATCH_RULES, RuleSet, rule_spool

FORMAT = "pmine rule set"
VERSION = 1
LENGTH_COLUMNS = ("antecedent_lengths", "consequent_lengths")
ITEM_COLUMNS = ("antecedent_items", "consequent_items")
COUNT_COLUMNS = ("counts", "antecedent_counts", "consequent_counts")
INTEGER_COLUMNS = LENGTH_COLUMNS + ITEM_COLUMNS + COUNT_COLUMNS


def save_rules(rules: RuleSet, path: str | os.PathLike[str]) -> None:
    if not rules.job.team.is_root:
        return
    rules.job.journal.show(f"writing {path}")
    dtypes = dict.fromkeys(LENGTH_COLUMNS + ITEM_COLUMNS, np.min_scalar_type(len(rules.labels)))
    dtypes |= dict.fromkeys(COUNT_COLUMNS, np.min_scalar_type(rules.n_rows))
    dtypes |= {"improvements": np.dtype(np.float64)} if rules.parameters["has_improvements"] else {}
    about = {"rules": rules.n_rules, "parameters": rules.parameters, "stats": rules.stats}
    with saving(path, FORMAT, VERSION, rules.labels, rules.n_rows, about) as file:
        append_columns(
            file,
            [(name, dtype, rules.n_rules) for name, dtype in dtypes.items()],
            (_columns_of(batch)[: len(dtypes)] for batch in rules.batches),
        )


def read_rules(path: str | os.PathLike[str], job: Job) -> RuleSet:
    """Collective. The root reads and checks the rules."""
    with opened(path, FORMAT, VERSION) as (file, labels, n_rows, about):
        parameters, n_rules = about["parameters"], about["rules"]
        require(set(parameters["measures"]) <= MEASURES.keys())
        require(
            all(file[name].ndim == 1 and np.can_cast(file[name].dtype, np.int64) for name in INTEGER_COLUMNS)
        )
        require(all(len(file[name]) == n_rules for name in LENGTH_COLUMNS + COUNT_COLUMNS))
        rules = RuleSet(job, labels, n_rows, parameters, rule_spool(job), 0, about["stats"])
        return rules.holding(_batches(file, rules) if job.team.is_root else [])


def _columns_of(batch: RuleBatch) -> list[Array]:
    return [*(side.lengths for side in batch[:2]), *(side.items for side in batch[:2]), *batch[2:]]


def _batches(file: h5py.File, rules: RuleSet) -> Iterator[RuleBatch]:
    n_read = dict.fromkeys(file, 0)

    def read(name: str, length: int) -> Array:
        values = file[name][n_read[name] : n_read[name] + length]
        require(len(values) == length)
        n_read[name] += length
        return values

    def read_side(length_column: str, item_column: str, n_rules: int) -> Rows:
        lengths = read(length_column, n_rules)
        require(1 <= lengths.min() <= lengths.max() <= len(rules.labels))
        items = read(item_column, int(lengths.sum()))
        require(0 <= items.min() <= items.max() < len(rules.labels))
        return Rows.from_lengths(lengths, items)

    while n_rules := min(len(file["counts"]) - n_read["counts"], BATCH_RULES):
        antecedents, consequents = map(
            read_side, LENGTH_COLUMNS, ITEM_COLUMNS, (n_rules, n_rules), strict=True
        )
        both, left, right = (read(name, n_rules).astype(np.int64) for name in COUNT_COLUMNS)
        require(
            ((both >= 0) & (both <= np.minimum(left, right)) & (left + right - both <= rules.n_rows)).all()
        )
        improvements = np.full(n_rules, np.nan)
        if rules.parameters["has_improvements"]:
            improvements[:] = read("improvements", n_rules)
        yield RuleBatch(antecedents, consequents, both, left, right, improvements)
