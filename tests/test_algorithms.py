"""What is particular to CBA, Apriori and FP-growth. Their brute-force checks are among tests/paths.py's."""

import itertools
import random
import re

import numpy as np
import pytest

import parallel_mining as pm
from parallel_mining.cluster.job import Job
from parallel_mining.counting.clusters import Clusters, concentrate
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.linked_trees import COUNT, ITEM, NODE_CELLS, UP, insert_rows
from tests.baskets import random_baskets
from tests.naive import as_dict, frequent_itemsets
from tests.paths import shrink_buffers

ALGORITHMS = ["cba", "apriori", "fpgrowth"]


def rows_from(lists):
    return Rows.from_lengths(np.array([len(row) for row in lists]), np.array([*itertools.chain(*lists)]))


@pytest.fixture(scope="module")
def quest(tmp_path_factory):
    path = tmp_path_factory.mktemp("quest") / "quest.h5"
    pm.generate("T10I6D40K", path, items=300, patterns=200)
    return pm.load(path)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 3, "memory": "1M"}])
def test_agrees_with_dci_on_many_rows(quest, algorithm, options):
    found = pm.mine(quest, "0.4%", algorithm=algorithm, **options)
    assert (found.stats["algorithm"], found.digest) == (algorithm, pm.mine(quest, "0.4%").digest)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_item_that_is_rare_beside_others_keeps_its_count(algorithm):
    baskets = ["a", "a", "ab", "bc", "bc"]
    found = pm.mine(map(list, baskets), min_count=2, algorithm=algorithm)
    assert as_dict(found.to_arrow()) == frequent_itemsets(baskets, 2)


def test_apriori_scans_every_row_once_a_level(quest):
    stats = pm.mine(quest, "1%", algorithm="apriori").stats
    assert stats["passes"] == sum(bool(level["candidates"]) for level in stats["levels"][1:]) > 3
    assert {level["rows"] for level in stats["levels"]} == {len(quest)}


def test_cba_skips_the_rows_that_are_too_short():
    baskets = random_baskets(1, 9000, n_items=9, longest=7)
    with_clusters, without = (
        pm.mine(baskets, min_count=9, algorithm="cba", no_clusters=flag).stats["levels"][1:]
        for flag in (False, True)
    )
    n_long_enough = [sum(len(basket) >= length for basket in baskets) for length in range(2, 8)]
    assert [level["rows"] for level in with_clusters] == n_long_enough
    assert [level["rows"] for level in without] == n_long_enough[:1] * 6


def test_false_frequent_items_leave_the_concentrator_one_after_another():
    rows = rows_from([[0], [0, 1], [1, 2], [2, 3], [2, 3]])
    (kept,) = concentrate(Job.start(), [rows], np.arange(4, dtype=np.int32), 2).blocks
    assert kept.items.tolist() == [2, 3, 2, 3]


@pytest.mark.parametrize("seed", range(20))
def test_the_predicted_size_is_its_definition_and_never_too_small(seed):
    rng = random.Random(seed)
    baskets = [sorted(rng.sample(range(10), rng.choice([2, 3, 5, 8]))) for _ in range(rng.randint(1, 30))]
    min_count = rng.randint(1, 8)

    def passes(size):
        counts = [sum(item in row and len(row) >= size for row in baskets) for item in range(10)]
        return sum(count >= min_count for count in counts) >= size

    predicted = Clusters(Job.start(), [rows_from(baskets)]).predict_size(10, min_count)
    assert predicted == max(filter(passes, range(11)))
    assert predicted >= max(map(len, frequent_itemsets(baskets, min_count)), default=0)


def test_the_fp_tree_has_one_node_for_each_prefix_with_its_count():
    rng = random.Random(0)
    baskets = [sorted(rng.sample(range(9), rng.randint(0, 6))) for _ in range(500)]
    tree = np.empty(NODE_CELLS * 3001, np.int32)
    n_cells = insert_rows(rows_from(baskets), tree, 0, np.empty(1024, np.int32))
    paths = {0: ()}
    for node in range(NODE_CELLS, n_cells, NODE_CELLS):
        paths[node] = (tree[node + ITEM], *paths[node - tree[node + UP]])
    prefixes = [tuple(row[start:]) for row in baskets for start in range(len(row))]
    found = sorted((path, tree[node + COUNT]) for node, path in paths.items() if node)
    assert found == sorted((path, prefixes.count(path)) for path in set(prefixes))


@pytest.mark.parametrize("n_items", [20, 65, 66, 67, 150])
def test_conditional_trees_around_the_width_of_a_word(n_items, monkeypatch):
    """Each hub is beside every other item, so trees of many items lie several deep."""
    rng = random.Random(n_items)
    baskets = [
        [f"hub{hub}" for hub in range(3) if rng.random() < 0.8] + rng.sample(range(n_items), 4)
        for _ in range(900)
    ]
    baskets += [[item] for item in range(n_items)] * 900
    loaded = pm.load(baskets)
    shrink_buffers(monkeypatch)
    assert (
        pm.mine(loaded, min_count=2, algorithm="fpgrowth", threads=3).digest
        == pm.mine(loaded, min_count=2).digest
    )


def test_fpgrowth_leaves_a_single_path_unexpanded():
    assert pm.mine([range(70)] * 2, min_count=2, algorithm="fpgrowth").n_itemsets == 2**70 - 1


@pytest.mark.parametrize("least", ["fpgrowth.LEAST_SHARED_BYTES", "search.LEAST_ARENA_BYTES"])
def test_fpgrowth_names_an_algorithm_that_keeps_to_the_budget(quest, monkeypatch, least):
    monkeypatch.setattr(f"parallel_mining.miners.{least}", 0)
    with pytest.raises(pm.LimitError, match="--algorithm dci"):
        pm.mine(quest, "0.1%", algorithm="fpgrowth", memory="1M")


@pytest.mark.parametrize(
    ("run", "data", "min_count"),
    [
        ("apriori_weather", "weather.nominal", 2),
        ("apriori_vote", "vote", 196),
        ("apriori_supermarket", "supermarket", 694),
        ("fpgrowth_supermarket", "supermarket", 695),
    ],
)
def test_wekas_levels_and_rules_at_the_support_where_it_stopped(public_data, run, data, min_count):
    wekas = (public_data.parent / "reference/weka" / f"{run}.txt").read_text()
    found = pm.mine(public_data / "files" / f"{data}.arff", min_count=min_count, algorithm=run.split("_")[0])
    if sizes := re.findall(r"L\(\d+\): (\d+)", wekas):
        assert [level["frequent"] for level in found.stats["levels"] if level["frequent"]] == [
            *map(int, sizes)
        ]
    rules = re.findall(r"\d+\. \[?(.+?)(?:\]:)? (\d+) ==> \[?(.+?)(?:\]:)? (\d+) +<?conf", wekas)
    assert len(rules) == 10
    best = found.rules(min_confidence=0.9).top(10, by="confidence").to_arrow()["confidence"].to_pylist()
    assert best == pytest.approx([int(n_both) / int(n_left) for _, n_left, _, n_both in rules])
    for left, n_left, right, n_both in rules:
        sides = [re.findall(r"(\S.*?=[^\s,]+),?", side) for side in (left, f"{left} {right}")]
        assert found.counts_of(sides).tolist() == [int(n_left), int(n_both)]
