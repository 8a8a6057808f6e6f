"""Listing, totals, digest, look-up and order, against a naive expansion."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest

from parallel_mining import InputError, LimitError
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.listing import Batch
from parallel_mining.kernels.segments import DIGEST_PRIME
from parallel_mining.patterns import listing
from parallel_mining.patterns.ordering import in_order
from tests.results import (
    AWKWARD_LABELS,
    itemsets_of,
    naive_rows,
    natural_key,
    one_basket,
    random_segments,
    rows_of,
    segment_of,
)

NUMBERS = [str(item) for item in range(70)]


@pytest.fixture(params=range(40))
def case(request):
    labels = random.Random(request.param).sample(AWKWARD_LABELS, [1, 4, 12, 30][request.param % 4])
    segments = random_segments(request.param, len(labels))
    return itemsets_of(segments, labels), naive_rows(segments, labels)


def test_listing_and_totals(case):
    itemsets, expected = case
    assert sorted(rows_of(itemsets)) == sorted(expected)
    assert len(itemsets) == len(expected)
    assert itemsets.totals_by_length == Counter(len(items) for items, _ in expected)


def test_digest(case):
    itemsets, expected = case
    labels = itemsets.result.labels
    hashes = dict(zip(labels, labels.hashes.tolist(), strict=True))
    digest = sum(count * math.prod(map(hashes.get, items)) for items, count in expected)
    assert itemsets.digest == f"{digest % DIGEST_PRIME:016x}"


def test_look_up(case):
    itemsets, expected = case
    counts = {frozenset(items): count for items, count in expected}
    labels, rng = [*itemsets.result.labels, "unknown"], random.Random(0)
    asked = [*counts, *(rng.choices(labels, k=rng.randint(0, 4)) for _ in range(300))]
    assert itemsets.counts_of(asked).tolist() == [counts.get(frozenset(items), 0) for items in asked]


def test_top(case):
    itemsets, expected = case
    for n in (0, 1, 3, 10, 200, 10**30):
        assert rows_of(itemsets.top(n)) == expected[:n]


def test_batches_of_any_size_list_the_same(monkeypatch):
    monkeypatch.setattr(listing, "USUAL_LENGTH", 2)
    batches = list(listing.batches_of(one_basket(6), np.arange(6, dtype=np.int32), 2))
    listed = [tuple(row) for (offsets, items), _ in batches for row in np.split(items, offsets[1:-1])]
    assert len(listed) == len(set(listed)) == 63


def test_labels_come_in_natural_order():
    rng = random.Random(1)
    labels = list(dict.fromkeys("".join(rng.choices("0019a-é", k=rng.randint(1, 6))) for _ in range(2000)))
    itemsets = itemsets_of([segment_of([(0, item, 1) for item in range(len(labels))])], labels)
    assert [items[0] for items, _, _ in itemsets.top(len(labels))] == sorted(labels, key=natural_key)


def test_a_result_too_large_to_list_can_be_asked(tmp_path):
    itemsets = itemsets_of([one_basket(70)], NUMBERS)
    assert itemsets and itemsets.n_itemsets == 2**70 - 1
    assert itemsets[range(70)] == itemsets[{"3", 69}] == itemsets["12"] == 1
    assert {"3", "70"} not in itemsets
    assert rows_of(itemsets.top(3)) == [(("0",), 1), (("1",), 1), (("2",), 1)]
    title = repr(itemsets).splitlines()[0]
    assert title == f"<Itemsets: {2**70 - 1:,} of length 1-70, in at least 1 of 30,011 baskets>"
    with pytest.raises(KeyError):
        itemsets[{"x"}]
    with pytest.raises(LimitError, match="n_itemsets"):
        len(itemsets)
    for listed in (itemsets.__iter__, itemsets.to_arrow, lambda: itemsets.save(tmp_path / "all.txt")):
        with pytest.raises(LimitError, match="more than 1,000,000,000"):
            listed()


def test_top_among_countless_ties():
    itemsets = itemsets_of([one_basket(70, shortest=35)], NUMBERS[::-1])
    expected = itertools.islice(itertools.combinations(NUMBERS, 35), 50)
    assert [items for items, _, _ in itemsets.top(50)] == list(expected)


def test_the_cap_is_inclusive():
    assert len(list(itemsets_of([one_basket(3)], "abc", max_itemsets=7))) == 7
    with pytest.raises(LimitError, match="more than 6 "):
        list(itemsets_of([one_basket(3)], "abc", max_itemsets=6))


def test_a_count_holds_no_itemsets(tmp_path):
    itemsets = itemsets_of([one_basket(3)], "abc", count_only=True)
    assert itemsets.totals_by_length == {1: 3, 2: 3, 3: 1}
    for asked in (
        list,
        lambda _: itemsets.top(),
        lambda _: itemsets["a"],
        lambda _: itemsets.save(tmp_path / "a.h5"),
    ):
        with pytest.raises(InputError, match="only counted"):
            asked(itemsets)


@pytest.mark.parametrize("n_items", [5, 70, 3000, 2**31 - 1])
@pytest.mark.parametrize("counts", [[7], [1, 2, 900], [1, 2**40], [-(2**63) + 1, 0, 1, 2**63 - 1]])
def test_the_fixed_order_holds_however_little_of_it_fits_a_key(n_items, counts):
    draw = random.Random(0)
    items = draw.sample(range(n_items), min(n_items, 40))
    itemsets = [
        (draw.choice(counts), sorted(set(draw.choices(items, k=draw.randint(1, 60))))) for _ in range(500)
    ]
    rows = Rows.from_lengths(
        np.array([len(ids) for _, ids in itemsets]), np.concatenate([ids for _, ids in itemsets])
    )
    (offsets, ids), ordered = in_order(Batch(rows, np.array([count for count, _ in itemsets])))
    found = list(zip(ordered.tolist(), (part.tolist() for part in np.split(ids, offsets[1:-1])), strict=True))
    assert found == sorted(itemsets, key=lambda itemset: (-itemset[0], len(itemset[1]), itemset[1]))
