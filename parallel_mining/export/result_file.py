"""The saved result: segments as they are, in HDF5. docs/result-format.md describes the layout."""

import os
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import h5py
import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data import hdf5
from parallel_mining.export.saved import append_columns, opened, require, saving
from parallel_mining.kernels.arrays import Array, Tree
from parallel_mining.kernels.segments import ANY_LENGTH, Segment
from parallel_mining.patterns.result import Collector, Result

FORMAT = "pmine result"
VERSION = 1
NODE_COLUMNS = ("depths", "items", "counts")
SEGMENT_COLUMNS = ("segment_sizes", "segment_shortest", "segment_longest")
# Nodes are sent, written and read about this many at a time. Larger segments are cut, so that a result can
# be opened on a smaller budget, and shared among more ranks, than it was mined with.
BUNDLE_NODES = 1 << 18


def save_result(result: Result, path: str | os.PathLike[str]) -> None:
    """Collective."""
    job, n_items = result.job, len(result.labels)
    job.journal.show(f"writing {path}")
    extremes = (n_items, ~n_items, result.n_rows, ANY_LENGTH, ANY_LENGTH, ANY_LENGTH)
    dtypes = [np.min_scalar_type(extreme) for extreme in extremes]
    bundles = job.team.funnel(_columns_of(bundle, dtypes) for bundle in _bundles(result.segments))
    if not job.team.is_root:
        list(bundles)
        return
    about = {"itemsets": f"{result.n_itemsets:x}", "parameters": result.parameters, "stats": result.stats}
    likely_lengths = [result.n_itemsets] * len(NODE_COLUMNS) + [1] * len(SEGMENT_COLUMNS)
    with saving(path, FORMAT, VERSION, result.labels, result.n_rows, about) as file:
        append_columns(
            file, zip(NODE_COLUMNS + SEGMENT_COLUMNS, dtypes, likely_lengths, strict=True), bundles
        )


def read_result(path: str | os.PathLike[str], job: Job) -> Result:
    """Each rank checks and takes its share of the segments, which spill as they do in mining. Collective."""
    with opened(path, FORMAT, VERSION) as (file, labels, n_rows, about):
        n_itemsets, collector = int(about["itemsets"], 16), Collector(job, labels)
        for segment in _own_segments(file, job):
            _check(segment, len(labels), n_rows)
            collector.add(segment)
    result = collector.finish(n_rows, about["parameters"])
    if result.n_itemsets != n_itemsets:
        raise hdf5.damaged(path, "its itemsets do not add up")
    result.stats = about["stats"]
    return result


def _bundles(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    bundle, n_nodes = [], 0
    for segment in segments:
        for part in _cut(segment):
            bundle.append(part)
            n_nodes += len(part.counts)
            if n_nodes >= BUNDLE_NODES:
                yield bundle
                bundle, n_nodes = [], 0
    if bundle:
        yield bundle


def _cut(segment: Segment) -> Iterator[Segment]:
    """Stretches of the tree, each led by its first node's ancestors as stems."""
    (depths, items), counts, shortest, longest = segment
    stems = np.empty(0, np.int64)
    for start in range(0, len(counts), BUNDLE_NODES):
        stop = min(start + BUNDLE_NODES, len(counts))
        tree = Tree(*(np.concatenate((column[stems], column[start:stop])) for column in (depths, items)))
        yield Segment(tree, np.concatenate((np.zeros_like(stems), counts[start:stop])), shortest, longest)
        if stop < len(counts):
            least_after = np.minimum.accumulate(np.append(tree.depths[1:], depths[stop])[::-1])[::-1]
            stems = np.concatenate((stems, np.arange(start, stop)))[tree.depths < least_after]


def _columns_of(bundle: list[Segment], dtypes: list[Any]) -> list[Array]:
    nodes = zip(*((*segment.tree, segment.counts) for segment in bundle), strict=True)
    limits = np.array([(len(segment.counts), segment.shortest, segment.longest) for segment in bundle])
    parts = [*nodes, *([column] for column in limits.clip(0, ANY_LENGTH).T)]
    return [
        np.concatenate(part, dtype=dtype, casting="unsafe") for part, dtype in zip(parts, dtypes, strict=True)
    ]


def _own_segments(file: h5py.File, job: Job) -> Iterator[Segment]:
    for name in NODE_COLUMNS + SEGMENT_COLUMNS:
        require(file[name].ndim == 1 and np.can_cast(file[name].dtype, np.int64))
    sizes, shortest, longest = (file[name][...].astype(np.int64) for name in SEGMENT_COLUMNS)
    starts = np.concatenate(([0], sizes.cumsum()))
    require(len(sizes) == len(shortest) == len(longest) and (sizes > 0).all())
    require(all(len(file[name]) == starts[-1] for name in NODE_COLUMNS))
    share = job.team.share_of(int(starts[-1]))
    cuts = np.searchsorted(starts, [*share[::BUNDLE_NODES], share.stop]).tolist()
    for first, last in pairwise(cuts):
        job.team.check()
        columns = [file[name][starts[first] : starts[last]] for name in NODE_COLUMNS]
        for number in range(first, last):
            nodes = slice(starts[number] - starts[first], starts[number + 1] - starts[first])
            depths, items, counts = (column[nodes] for column in columns)
            tree = Tree(depths.astype(np.int32), items.astype(np.int32))
            yield Segment(tree, counts.astype(np.int64), int(shortest[number]), int(longest[number]))


def _check(segment: Segment, n_items: int, n_rows: int) -> None:
    """All that the kernels take on trust."""
    (depths, items), counts, shortest, longest = segment
    require(depths[0] == depths.min() == 0 and depths.max() < n_items and np.diff(depths).max(initial=0) <= 1)
    require(-n_items <= items.min() <= items.max() < n_items)
    require(0 <= counts.min() <= counts.max() <= n_rows)
    require(0 <= shortest <= longest <= ANY_LENGTH)
