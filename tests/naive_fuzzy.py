"""Fuzzy mining value by value, and random tables to compare it on."""

import math
import random
from fractions import Fraction
from functools import reduce
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

import parallel_mining as pm

T_NORMS = {
    "min": np.minimum,
    "product": lambda left, right: (left * right + 127) // 255,
    "lukasiewicz": lambda left, right: np.maximum(left + right - 255, 0),
}


def shares_of(value, centres, fuzziness):
    distances = [abs(value - centre) for centre in centres]
    if 0 in distances:
        return [(distance == 0) / distances.count(0) for distance in distances]
    return [1 / sum((own / other) ** (2 / (fuzziness - 1)) for other in distances) for own in distances]


def c_means(values, n_sets, fuzziness):
    values, distinct = sorted(values), sorted(set(values))
    if len(distinct) <= n_sets:
        return distinct
    for pool in (values, distinct):
        centres = [pool[math.ceil((number + 0.5) / n_sets * len(pool)) - 1] for number in range(n_sets)]
        if len(set(centres)) == n_sets:
            break
    for _ in range(1000):
        shares = {value: shares_of(value, centres, fuzziness) for value in distinct}
        weights = np.array([shares[value] for value in values]) ** fuzziness
        earlier, centres = centres, (values @ weights / weights.sum(axis=0)).tolist()
        if np.abs(np.subtract(centres, earlier)).max() <= 1e-9 * (values[-1] - values[0]):
            break
    return sorted(centres)


def byte_columns(table, sets, fuzziness=2, least=0.1):
    """For each column, each item's bytes."""
    for column, values in table.to_pydict().items():
        if column not in sets:
            labels = {value for value in values if isinstance(value, str)}
            yield {f"{column}={label}": 255 * (np.array(values, object) == label) for label in labels}
            continue
        names, centres = sets[column]["names"], sets[column]["centres"]
        known = {None: [0] * len(names)}
        for value in set(values) - {None}:
            shares = shares_of(min(max(value, centres[0]), centres[-1]), centres, fuzziness)
            known[value] = [math.floor(255 * share + 0.5) * (share >= least) for share in shares]
        vectors = np.array([known[value] for value in values]).T
        yield {f"{column}={name}": vector for name, vector in zip(names, vectors, strict=True)}


def itemsets(table, sets, support, t_norm="min", fuzziness=2):
    """Each frequent itemset's sum of bytes, from all choices of at most one item a column."""
    found, columns = {}, list(byte_columns(table, sets, fuzziness))
    for choice in product(*([None, *column.items()] for column in columns)):
        if items := dict(filter(None, choice)):
            weight = int(reduce(T_NORMS[t_norm], items.values()).sum())
            if weight >= max(Fraction(support) * 255 * len(table), 1):
                found[frozenset(items)] = weight
    return found


def weights_of(result):
    return {frozenset(itemset.items): round(255 * itemset.count) for itemset in result}


def random_table(seed, n_rows, n_numeric=3):
    """Related columns with gaps and repeats. Every other table is sorted, so that its parts differ."""
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=n_rows)
    hidden = np.sort(hidden) if seed % 2 else hidden

    def with_gaps(values):
        return pa.array(values, mask=rng.random(n_rows) < 0.05)

    columns = {
        f"x{number}": with_gaps((hidden * rng.normal() + rng.normal(size=n_rows) / 2).round(number % 3))
        for number in range(n_numeric)
    }
    kinds = np.array(list("abc"))[np.digitize(hidden + rng.normal(size=n_rows), [-0.5, 1])]
    return pa.table(columns).add_column(1, "kind", with_gaps(kinds))


def check_against_naive(seed, **options):
    rng = random.Random(seed)
    table = random_table(seed, rng.choice([1, 7, 300, 2048, 5000, 9000]), rng.randint(1, 4))
    support, t_norm = rng.choice(["0.001", "0.03", "0.2"]), list(T_NORMS)[seed % 3]
    asked = {"sets": rng.randint(2, 4), "fuzziness": rng.choice([1.5, 2, 3]), "t_norm": t_norm}
    armor = pm.fuzzy(table, support, **asked, **options)
    sets = armor.parameters["fuzzy_sets"]
    if len(table) <= 300:
        for column, own in sets.items():
            centres = c_means(table[column].drop_null().to_pylist(), asked["sets"], asked["fuzziness"])
            assert own["centres"] == pytest.approx(centres, abs=1e-6)
    expected = itemsets(table, sets, support, t_norm, asked["fuzziness"])
    assert weights_of(armor) == expected
    assert weights_of(pm.fuzzy(table, support, **asked, **options, algorithm="apriori")) == expected
    return armor


def shrink_blocks(monkeypatch):
    """Small tables then take many blocks and rounds, are compressed, and in part go to scratch space."""
    monkeypatch.setattr("parallel_mining.data.split_table.BLOCK_CELLS", 1)
    monkeypatch.setattr("parallel_mining.counting.byte_vectors.BLOCK_BYTES", 1)
    monkeypatch.setattr("parallel_mining.counting.byte_vectors.VECTORS_SHARE", 0)
    monkeypatch.setattr("parallel_mining.miners.fuzzy.LEAST_ROUND_BYTES", 12_000)
