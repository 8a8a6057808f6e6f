"""Narrowing itemsets that are already mined."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from parallel_mining.api.mining_options import MiningOptions
from parallel_mining.errors import InputError
from parallel_mining.kernels.arrays import Array, Tree
from parallel_mining.kernels.segments import Segment
from parallel_mining.patterns.listing import batches_of
from parallel_mining.patterns.result import Collector, Result
from parallel_mining.patterns.rule_set import n_marked
from parallel_mining.patterns.units import row_weight

KEYWORDS = ("min_support", "min_count", "min_length", "max_length", "include", "exclude")


def filtered(result: Result, keywords: dict[str, Any]) -> Result:
    """Collective. Itemsets are only expanded if items are named."""
    if unknown := [name for name in keywords if name not in KEYWORDS]:
        raise InputError(f"itemsets are filtered by {', '.join(KEYWORDS)}, not by {unknown[0]!r}")
    has_threshold = any(keywords.get(name) is not None for name in KEYWORDS[:2])
    options = MiningOptions.among(keywords if has_threshold else keywords | {"min_count": 1})
    weight = row_weight(result.parameters)
    question = options.question(result.n_rows // weight, weight)
    question = question if has_threshold else question._replace(min_count=1)
    for option, labels in (("--include", options.include), ("--exclude", options.exclude)):
        result.known_labels.ids_of(labels, option)
    is_included, is_excluded = map(result.labels.marks, (options.include, options.exclude))
    collector = Collector(result.job, result.labels)
    for tree, counts, shortest, longest in result.segments:
        counts = np.where(counts >= question.min_count, counts, 0)
        segment = Segment(tree, counts, max(shortest, question.shortest), min(longest, question.longest))
        if segment.shortest <= segment.longest:
            names_items = options.include or options.exclude
            parts = (
                _holding(segment, is_included, len(options.include), is_excluded)
                if names_items
                else [segment]
            )
            for part in parts:
                collector.add(part)
    earlier = result.parameters
    parameters = earlier | {
        "min_count": max(earlier["min_count"], question.min_count),
        "min_length": max(filter(None, (earlier.get("min_length"), options.min_length)), default=None),
        "max_length": min(filter(None, (earlier.get("max_length"), options.max_length)), default=None),
        "include": sorted({*(earlier.get("include") or []), *options.include}) or None,
        "exclude": sorted({*(earlier.get("exclude") or []), *options.exclude}) or None,
    }
    return replace(
        collector.finish(result.n_rows, parameters),
        stats=result.stats,
        transactions=result.transactions,
        data_labels=result.data_labels,
    )


def _holding(segment: Segment, is_included: Array, n_included: int, is_excluded: Array) -> Iterator[Segment]:
    """Each itemset that qualifies, as a path of its own."""
    for rows, counts in batches_of(segment, np.arange(len(is_included), dtype=np.int32)):
        qualifies = (n_marked(rows, is_included) == n_included) & (n_marked(rows, is_excluded) == 0)
        offsets, items = kept = rows.where(qualifies)
        depths = np.arange(len(items)) - np.repeat(offsets[:-1], kept.lengths)
        node_counts = np.zeros(len(items), np.int64)
        node_counts[offsets[1:] - 1] = counts[qualifies]
        yield Segment(Tree(depths.astype(np.int32), items), node_counts, segment.shortest, segment.longest)
