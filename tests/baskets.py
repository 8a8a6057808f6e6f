"""Making baskets at random, and reading them back from what pmine holds."""

import itertools
import random

from parallel_mining.cluster.job import Job


def baskets_of(transactions, comm=None):
    """This rank's baskets, as sets of labels. Rows must rise strictly."""
    labels = list(transactions.catalogue.labels)
    rows = [
        items[start:stop].tolist()
        for offsets, items in transactions.partition(Job.start(comm))
        for start, stop in itertools.pairwise(offsets)
    ]
    assert all(row == sorted(set(row)) for row in rows)
    return [{labels[item] for item in row} for row in rows]


def random_baskets(seed, n_rows, n_items=30, longest=8, shortest=0):
    chance = random.Random(seed)
    return [
        {f"i{item}" for item in chance.sample(range(n_items), chance.randint(shortest, longest))}
        for _ in range(n_rows)
    ]


def all_but_one(path, n_items):
    """Baskets that each lack one item: every proper subset is frequent, and no two have the same rows."""
    path.write_text(
        "".join(" ".join(str(i) for i in range(n_items) if i != gap) + "\n" for gap in range(n_items))
    )
    return path
