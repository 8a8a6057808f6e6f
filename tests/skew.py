"""Baskets in the orders that mislead a first sample, and the check of ARMOR on them."""

import itertools
import json
import random

import parallel_mining as pm
from parallel_mining.counting import tallies
from parallel_mining.data.transactions import Transactions
from parallel_mining.miners import armor
from tests.naive import as_dict, frequent_itemsets

ORDERS = ("sorted", "by length", "drifting", "burst first", "burst last", "empty ends")
FORMS = ("lists", "store", "shards", "uneven")


def skewed_case(seed):
    rng = random.Random(seed)
    n_rows, n_items, order = rng.choice([30, 700, 3000]), rng.choice([6, 14]), ORDERS[seed % len(ORDERS)]
    min_count = rng.choice([2, 2 + n_rows // 50, 2 + n_rows // 12])
    baskets = [set(rng.choices(range(n_items), k=rng.randint(0, 6))) for _ in range(n_rows)]
    burst = [set(range(n_items - 3, n_items + 3))] * (min_count + rng.randint(-1, 1))
    baskets = {
        "sorted": sorted(baskets, key=sorted),
        "by length": sorted(baskets, key=len),
        "drifting": [{item + 9 * row // n_rows for item in basket} for row, basket in enumerate(baskets)],
        "burst first": burst + baskets,
        "burst last": baskets + burst,
        "empty ends": [set()] * 600 + baskets + [set()] * 600,
    }[order]
    return baskets, min_count


def negative_border(baskets, frequent):
    rows = [frozenset(map(str, basket)) for basket in baskets]
    items, held = frozenset().union(*rows), frequent_itemsets(baskets, 1)
    unions = {itemset | {item} for itemset, item in itertools.product([frozenset(), *frequent], items)}
    return {
        itemset: held.get(itemset, 0)
        for itemset in unions - frequent.keys()
        if len(itemset) == 1 or all(itemset - {item} in frequent for item in itemset)
    }


def saved_counts(path):
    """The rows of a JSON Lines output, in order."""
    return [
        (frozenset(row["items"]), row["count"]) for row in map(json.loads, path.read_bytes().splitlines())
    ]


class Uneven(Transactions):
    """Offers nothing but a partition, of which the last rank gets all but the root's first few rows."""

    def __init__(self, baskets):
        self._whole = pm.load(baskets)
        self.name, self.catalogue = "uneven", self._whole.catalogue

    def partition(self, job):
        for block in self._whole.blocks:
            if job.team.is_root:
                yield block.between(0, 3)
            if job.team.rank == job.team.size - 1:
                yield block.between(3, block.n_rows)


def force_way(patch, way):
    """Tally every tree of candidates in one way, whatever it costs."""

    def cheapest(ways):
        return ways._on_tiles if way == "_on_classes" and not ways.class_cost else getattr(ways, way)

    patch.setattr(tallies._Ways, "cheapest", cheapest)


WAYS = ("_directly", "_on_tiles", "_on_classes")


def check_armor(seed, folder, monkeypatch, comm=None):
    """Returns the run's stats."""
    rng, (baskets, min_count) = random.Random(-seed), skewed_case(seed)
    data, form = baskets, rng.choice(FORMS)
    if form == "uneven":
        data = Uneven(baskets)
    elif form != "lists":
        data = folder / f"{seed}.h5"
        pm.convert(baskets, data, comm=comm, **({"shards": 3} if form == "shards" else {}))
    border = rng.choice([None, folder / "border.jsonl"])
    with monkeypatch.context() as patch:
        force_way(patch, rng.choice(WAYS))
        patch.setattr("parallel_mining.data.rounds.LEAST_PIECE_ENTRIES", rng.choice([20, 3000]))
        patch.setattr(armor, "LEAST_COUNT_OF_ROUND", 1)
        patch.setattr(armor, "ROUND_SHARE", 0)
        patch.setattr(
            armor, "ROUND_BYTES", len(baskets) * rng.choice([1, 3, 8]) // (comm.size if comm else 1)
        )
        patch.setattr(armor, "CANDIDATES_SHARE", 0)
        patch.setattr(armor, "CANDIDATES_BYTES", rng.choice([2000, 9000, 60_000, 10**8, 10**8]))
        options = {"negative_border": border, "threads": rng.choice([1, 3]), "comm": comm}
        found = pm.mine(data, min_count=min_count, algorithm="armor", **options)
    table, expected = found.to_arrow(), frequent_itemsets(baskets, min_count)
    assert found.stats["passes"] <= 2 or "further_passes" in found.stats, seed
    if table is not None:
        assert as_dict(table) == expected, seed
        if border:
            written = saved_counts(border)
            assert len(written) == len(dict(written)), seed
            assert dict(written) == negative_border(baskets, expected), seed
    return found.stats
