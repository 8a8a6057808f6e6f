"""Each way of counting pairs, against the product of the one-hot matrix with itself."""

import itertools

import numpy as np
import pytest

from parallel_mining.cluster.job import Job
from parallel_mining.counting.pair_tallies import pair_ways
from parallel_mining.counting.pairs import bands_of
from parallel_mining.counting.tallies import Tallies
from parallel_mining.kernels.arrays import Rows

WAYS = ("one by one", "on tiles", "by row sums")


def blocks_of(one_hot, rng):
    cuts = [0, *sorted(rng.integers(len(one_hot) + 1, size=rng.choice([0, 3]))), len(one_hot)]
    parts = (one_hot[start:stop] for start, stop in itertools.pairwise(cuts))
    return [Rows.from_lengths(part.sum(axis=1), part.nonzero()[1]) for part in parts]


@pytest.mark.parametrize("way", range(len(WAYS)), ids=WAYS)
@pytest.mark.parametrize(
    ("n_items", "n_rows"),
    [
        (2, 0),
        (2, 70_000),
        (65, 255),
        (65, 256),
        (511, 257),
        (512, 4096),
        (513, 4097),
        (1100, 9000),
        (1600, 7),
    ],
)
def test_pairs_are_counted_exactly(way, n_items, n_rows, monkeypatch):
    monkeypatch.setattr("parallel_mining.counting.tallies.pair_ways", lambda *given: [pair_ways(*given)[way]])
    rng = np.random.default_rng([n_items, n_rows])
    # Items in every row overflow the planes as often as can be.
    shares = [1, *rng.choice([0, 0.001, 0.02, 0.5, 1], n_items - 2, p=[0.1, 0.4, 0.4, 0.05, 0.05]), 1]
    one_hot = rng.random((n_rows, n_items)) < shares
    expected = (one_hot.T.astype(np.float32) @ one_hot.astype(np.float32))[np.triu_indices(n_items, 1)]
    for threads, n_bands in ((1, 1), (3, 4)):
        tallies, blocks = (
            Tallies(Job.start(threads=threads), n_rows, one_hot.sum(axis=0)),
            blocks_of(one_hot, rng),
        )
        counts = [tallies.count_band(band, blocks) for band in bands_of(n_items, len(expected) // n_bands)]
        assert np.array_equal(np.concatenate(counts), expected)


@pytest.mark.parametrize(
    ("n_items", "length", "way"), [(5000, 3, "one by one"), (50, 25, "on tiles"), (1000, 30, "by row sums")]
)
def test_each_way_is_the_cheapest_for_some_rows(n_items, length, way):
    n_rows = 10**6
    counts = np.full(n_items, n_rows * length / n_items)
    ways = pair_ways(counts, n_rows, n_rows * length * (length - 1) / 2, slice(-1))
    assert WAYS[np.argmin([way.cost for way in ways])] == way
