"""The saved result: segments as they are, in HDF5. docs/output.md describes the layout."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import h5py
import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.data import hdf5
from parallel_mining.data.labels import Labels
from parallel_mining.data.transactions import MOST_ROWS
from parallel_mining.data.whole_file import whole_file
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
SHORTEST_CHUNK, LONGEST_CHUNK = 1 << 8, 1 << 15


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
    with whole_file(path) as output, hdf5.writing(output, FORMAT, VERSION) as file:
        hdf5.write_attributes(file, transactions=result.n_rows)
        hdf5.write_labels(file, result.labels)
        about = {"itemsets": f"{result.n_itemsets:x}", "parameters": result.parameters, "stats": result.stats}
        hdf5.write_column(file, "about", np.frombuffer(json.dumps(about).encode(), np.uint8))
        # A chunk takes its whole size on disk, however little it holds.
        node_chunk_length = min(max(result.n_itemsets, SHORTEST_CHUNK), LONGEST_CHUNK)
        chunk_lengths = [node_chunk_length] * 3 + [SHORTEST_CHUNK] * 3
        datasets = [
            file.create_dataset(name, (0,), dtype, maxshape=(None,), chunks=(length,), fletcher32=True)
            for name, dtype, length in zip(NODE_COLUMNS + SEGMENT_COLUMNS, dtypes, chunk_lengths, strict=True)
        ]
        for columns in bundles:
            for dataset, values in zip(datasets, columns, strict=True):
                start = len(dataset)
                dataset.resize((start + len(values),))
                dataset[start:] = values
            file.check()


def read_result(path: str | os.PathLike[str], job: Job) -> Result:
    """Each rank checks and takes its share of the segments, which spill as they do in mining. Collective."""
    with hdf5.reading(path) as file:
        hdf5.require_format(file, FORMAT, VERSION)
        try:
            labels, n_rows = _labels_of(file), int(file.attrs["transactions"])
            about = json.loads(file["about"][...].tobytes())
            n_itemsets, parameters, stats = (
                int(about["itemsets"], 16),
                dict(about["parameters"]),
                dict(about["stats"]),
            )
            _require(0 <= n_rows <= MOST_ROWS and isinstance(parameters["min_count"], int))
            collector = Collector(job, labels)
            for segment in _own_segments(file, job):
                _check(segment, len(labels), n_rows)
                collector.add(segment)
        except (ValueError, TypeError, IndexError, KeyError) as error:
            raise hdf5.damaged(path, "its parts do not fit together") from error
    result = collector.finish(n_rows, parameters)
    if result.n_itemsets != n_itemsets:
        raise hdf5.damaged(path, "its itemsets do not add up")
    result.stats = stats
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


def _labels_of(file: h5py.File) -> Labels:
    labels = hdf5.read_labels(file)
    offsets, utf8 = labels.texts
    _require(offsets.dtype == np.int64 and utf8.dtype == np.uint8 and offsets.ndim == utf8.ndim == 1)
    str(utf8.data, "utf-8")
    is_inside_character = utf8[offsets[:-1]] >> 6 == 0b10
    _require(not is_inside_character.any())
    return labels


def _own_segments(file: h5py.File, job: Job) -> Iterator[Segment]:
    for name in NODE_COLUMNS + SEGMENT_COLUMNS:
        _require(file[name].ndim == 1 and np.can_cast(file[name].dtype, np.int64))
    sizes, shortest, longest = (file[name][...].astype(np.int64) for name in SEGMENT_COLUMNS)
    starts = np.concatenate(([0], sizes.cumsum()))
    _require(len(sizes) == len(shortest) == len(longest) and (sizes > 0).all())
    _require(all(len(file[name]) == starts[-1] for name in NODE_COLUMNS))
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
    _require(
        depths[0] == depths.min() == 0 and depths.max() < n_items and np.diff(depths).max(initial=0) <= 1
    )
    _require(-n_items <= items.min() <= items.max() < n_items)
    _require(0 <= counts.min() <= counts.max() <= n_rows)
    _require(0 <= shortest <= longest <= ANY_LENGTH)


def _require(holds: Any) -> None:
    if not holds:
        raise ValueError("not a valid result")
