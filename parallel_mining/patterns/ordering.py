"""Labels in natural order, and the first itemsets of a result in the fixed order: count, length, labels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from parallel_mining.data.labels import Labels
from parallel_mining.kernels.arrays import Array, Tree
from parallel_mining.kernels.listing import Batch, Style
from parallel_mining.kernels.ordering import KeyLayout, key_by_rank, settle_ties, sort_labels, take_itemsets
from parallel_mining.kernels.segments import Segment
from parallel_mining.patterns.listing import Expander, empty_batch, joined, part_of
from parallel_mining.patterns.result import Result


class Naming(NamedTuple):
    """The labels that a result uses, in natural order. The result's item `i` is `labels[new_ids[i]]`."""

    labels: Labels
    new_ids: Array


def natural_naming(result: Result) -> Naming:
    """Collective."""
    is_used = np.zeros(len(result.labels), np.int32)
    for segment in result.segments:
        is_used[np.maximum(segment.tree.items, ~segment.tree.items)] = 1
    return naming_of(result.labels, np.flatnonzero(result.job.team.sum(is_used)))


def naming_of(labels: Labels, used: Array) -> Naming:
    order = used.copy()
    sort_labels(labels.texts, order, np.empty_like(order))
    new_ids = np.zeros(len(labels), np.int32)
    new_ids[order] = np.arange(len(order))
    return Naming(labels.take(order), new_ids)


def in_order(batch: Batch, most_itemsets: int | None = None) -> Batch:
    """The batch's itemsets in the fixed order, or the first of them."""
    if not len(batch.counts):
        return batch
    top_count, order = int(batch.counts.max()), np.empty_like(batch.counts)
    spans = top_count - int(batch.counts.min()), int(batch.rows.lengths.max()), len(order)
    layout = KeyLayout(top_count, batch.rows.items.max(initial=0), *map(int.bit_length, spans))
    key_by_rank(batch, layout, order)
    order.sort()
    settle_ties(batch, order, layout.row_bits, np.empty_like(order))
    order = order[:most_itemsets]
    ordered = empty_batch(len(order), len(batch.rows.items))
    take_itemsets(batch, order, ordered)
    return part_of(ordered, 0, len(order))


def first_itemsets(result: Result, naming: Naming, n_wanted: int) -> Batch:
    """The first itemsets, on every rank, listed from the few nodes that can hold one. Collective."""
    leaders = _Leaders(naming, n_wanted)
    for segment in result.segments if n_wanted else ():
        result.job.team.check()
        leaders.challenge(segment)
    return in_order(joined(result.job.team.gather(leaders.settle())), n_wanted)


class _Leaders:
    """The first itemsets so far, and the count and length of the last one, which others have to match."""

    def __init__(self, naming: Naming, n_wanted: int) -> None:
        self._n_wanted = n_wanted
        self._style = Style.plain(naming.new_ids, n_wanted)
        self._batches: list[Batch] = []
        self._n_held = 0
        self._last_count, self._last_length = 0, 0

    def challenge(self, segment: Segment) -> None:
        (depths, items), counts, shortest, longest = segment
        if counts.max(initial=0) < self._last_count:
            return
        # Every node with a count stands for an itemset, so only the highest counts can matter.
        floor = np.partition(counts, -self._n_wanted)[-self._n_wanted] if len(counts) > self._n_wanted else 0
        nodes = np.flatnonzero(counts >= max(floor, 1))
        lengths: Iterable[int] = range(max(shortest, 1), longest + 1)
        if items.min(initial=0) >= 0:
            # With no optional items a node is one itemset, and a long one need not be tried at every length.
            lengths = (np.unique(depths[nodes]) + 1).tolist()
        for length in lengths:
            least_count = self._last_count + (length > self._last_length)
            nodes = nodes[(counts[nodes] >= least_count) & (depths[nodes] + 1 >= length)]
            if not len(nodes):
                return
            kept = np.zeros(nodes[-1] + 1, np.int64)
            kept[nodes] = counts[nodes]
            contenders = Segment(Tree(depths[: len(kept)], items[: len(kept)]), kept, length, length)
            for batch in Expander([contenders], self._style):
                self._batches.append(joined([batch]))
                self._n_held += len(batch.counts)
                if self._n_held >= 2 * self._n_wanted:
                    self.settle()

    def settle(self) -> Batch:
        first = in_order(joined(self._batches), self._n_wanted)
        self._batches, self._n_held = [first], len(first.counts)
        if 0 < self._n_held == self._n_wanted:
            self._last_count, self._last_length = int(first.counts[-1]), int(first.rows.lengths[-1])
        return first
