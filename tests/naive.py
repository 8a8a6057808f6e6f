"""Slow and obvious twins of the miners, and seeded data to compare them on."""

import itertools
import random
from collections import Counter


def frequent_itemsets(baskets, min_count, min_length=1, max_length=None):
    """{frozenset of labels: count}, by counting every subset of every basket."""
    counts = Counter()
    for basket, repeats in Counter(frozenset(map(str, basket)) for basket in baskets).items():
        for length in range(min_length, min(len(basket), max_length or len(basket)) + 1):
            for itemset in itertools.combinations(basket, length):
                counts[frozenset(itemset)] += repeats
    return {itemset: count for itemset, count in counts.items() if count >= min_count}


def as_dict(table):
    """An Arrow table of itemsets in the same form, checking that none is listed twice."""
    found = dict(zip(map(frozenset, table["items"].to_pylist()), table["count"].to_pylist(), strict=True))
    assert len(found) == table.num_rows
    return found


def random_case(seed):
    """Baskets and a minimum count. Sizes straddle a word, a vector and a tile; shapes vary with the seed."""
    rng = random.Random(seed)
    n_rows = rng.choice([0, 1, 2, 7, 63, 65, 200, 511, 513, 1500, 4097, 9000])
    n_items = rng.choice([1, 3, 8, 12, 40, 300])
    weights = [(rank + 1) ** -rng.choice([0, 0.5, 1.2]) for rank in range(n_items)]
    patterns = [rng.choices(range(n_items), k=rng.randint(0, 4)) for _ in range(rng.choice([1, 3, 20]))]
    most_noise = rng.choice([1, 3, 5])
    kinds = [
        rng.choice(patterns) + rng.choices(range(n_items), weights, k=rng.randint(0, most_noise))
        for _ in range(max(1, n_rows // rng.choice([1, 1, 4, 30])))
    ]
    baskets = kinds[:n_rows] + rng.choices(kinds, k=max(0, n_rows - len(kinds)))
    if rng.random() < 0.3:
        baskets.sort()
    if rng.random() < 0.2:
        baskets = [[*basket, "always"] for basket in baskets]
    return baskets, rng.choice([1, 2, 3, 1 + n_rows // 100, 1 + n_rows // 10, 1 + n_rows // 3])
