"""Results built by hand, their naive expansion, and readers of every output format."""

import csv
import itertools
import json
import random
import re

import numpy as np
import pyarrow.parquet as pq

from parallel_mining import Itemsets
from parallel_mining.cluster.job import Job
from parallel_mining.data.labels import Labels
from parallel_mining.kernels.arrays import Tree
from parallel_mining.kernels.segments import ANY_LENGTH, Segment
from parallel_mining.patterns.result import Collector

N_ROWS = 30_011
AWKWARD_LABELS = [
    *("2", "10", "007", "7", "0", "00", "a2", "a10", "a02b", "A", "a", "(42)", "whole milk", "nuts, salted"),
    *('7" pan', '"', "it's", "two\nlines", "cr\r", "tab\there", "café", "牛奶", "back\\slash", "{x}", "}"),
    *("=1+1", "+1", "-1", "@SUM(A1)", "x;=1+1", "\x1b[2J", "\x00", "\x85", "a\u2028b", "long" * 60),
]
LISTING_SUFFIXES = [".txt", ".csv", ".jsonl", ".parquet"]
JSON_STRING = r'"(?:[^"\\]|\\.)*"'


def segment_of(nodes, shortest=1, longest=ANY_LENGTH):
    """From (depth, stored item, count) in preorder."""
    depths, items, counts = zip(*nodes, strict=True)
    tree = Tree(np.array(depths, np.int32), np.array(items, np.int32))
    return Segment(tree, np.array(counts, np.int64), shortest, longest)


def one_basket(n_items, **lengths):
    return segment_of([(item, ~item, 1) for item in range(n_items)], **lengths)


def random_segments(seed, n_items):
    """Trees with stems, optional items and length limits, in which no itemset occurs twice."""
    rng = random.Random(seed)
    counts = rng.choice([[5], [0, 1, 2, 3], [1, 3, N_ROWS], range(N_ROWS)])
    lengths = rng.choice([1, 1, 2, 4]), rng.choice([ANY_LENGTH, ANY_LENGTH, 4, 5])

    def grow(depth, item, later):
        is_optional = rng.random() < 0.4
        yield depth, ~item if is_optional else item, rng.choice(counts)
        for place in sorted(rng.sample(range(len(later)), min(len(later), rng.randint(0, 3) * (depth < 7)))):
            yield from grow(depth + 1, later[place], later[place + 1 :])

    order = rng.sample(range(n_items), n_items)
    segments, seen = [], set()
    for first in range(n_items):
        nodes = list(grow(0, order[first], order[first + 1 : first + 12]))
        for node, itemsets in enumerate(itemsets_by_node(nodes)):
            if seen.isdisjoint(itemsets):
                seen.update(itemsets)
            else:
                nodes[node] = (*nodes[node][:2], 0)
        segments.append(segment_of(nodes, *lengths))
    return segments


def itemsets_by_node(nodes):
    path = []
    for depth, stored, _ in nodes:
        path[depth:] = [stored]
        required = [item for item in path[:-1] if item >= 0] + [max(stored, ~stored)]
        optional = [~item for item in path[:-1] if item < 0]
        choices = (itertools.combinations(optional, size) for size in range(len(optional) + 1))
        yield [frozenset([*required, *chosen]) for chosen in itertools.chain(*choices)]


def natural_key(label):
    runs = re.findall(r"[0-9]+|[^0-9]", label)
    return [("0", int(run)) if "0" <= run[0] <= "9" else (run, 0) for run in runs], [
        -len(run) for run in runs
    ]


def naive_rows(segments, labels):
    """(labels, count) of every itemset, in the fixed order."""
    names = sorted(labels, key=natural_key)
    places = [names.index(label) for label in labels]
    rows = []
    for (depths, items), counts, shortest, longest in segments:
        nodes = list(zip(depths.tolist(), items.tolist(), counts.tolist(), strict=True))
        for (_, _, count), itemsets in zip(nodes, itemsets_by_node(nodes), strict=True):
            rows += [
                (-count, len(itemset), sorted(places[item] for item in itemset))
                for itemset in itemsets
                if count and shortest <= len(itemset) <= longest
            ]
    return [(tuple(names[place] for place in row), -negated) for negated, _, row in sorted(rows)]


def itemsets_of(segments, labels, comm=None, threads=1, memory="64M", **parameters):
    """Each rank takes every so-manieth segment."""
    job = Job.start(comm, threads, memory)
    collector = Collector(job, Labels.of(labels), keep=not parameters.get("count_only"))
    for segment in segments[job.team.rank :: job.team.size]:
        collector.add(segment)
    return Itemsets(collector.finish(N_ROWS, {"min_count": 1, "max_itemsets": None, **parameters}))


def read_rows(path):
    """(labels, count) in the file's order, read as docs/output.md tells users to."""

    def split(text, bare):
        return [
            json.loads(word) if word[0] == '"' else word for word in re.findall(f"{JSON_STRING}|{bare}", text)
        ]

    if path.suffix == ".parquet":
        records = pq.read_table(path).to_pylist()
    else:
        lines = path.read_text("utf-8").splitlines()
        if path.suffix == ".txt":
            parts = (line.rpartition(" ") for line in lines)
            return [(tuple(split(items, "[^ ]+")), int(count[1:-1])) for items, _, count in parts]
        if path.suffix == ".jsonl":
            records = list(map(json.loads, lines))
        else:
            records = [
                row | {"items": split(row["items"][1:-1], "[^, ][^,]*")} for row in csv.DictReader(lines)
            ]
    assert all(float(record["support"]) == int(record["count"]) / N_ROWS for record in records)
    return [(tuple(record["items"]), int(record["count"])) for record in records]


def rows_of(listed):
    return [(items, count) for items, count, _ in listed]
