import random

import pytest

import parallel_mining as pm
from tests.commands import error_of, pmine
from tests.naive import random_case
from tests.skew import WAYS, force_way, saved_counts

LABELS = ["whole milk", "nuts, salted", 'a "b"', "(7)", "{x}", "=1;=2", "café", "back\\slash", "007", "7"]


def counted_naively(baskets, itemsets):
    rows = [set(map(str, basket)) for basket in baskets]
    return [sum(set(map(str, itemset)) <= row for row in rows) for itemset in itemsets]


@pytest.mark.parametrize("way", [None, *WAYS])
def test_counts_agree_with_brute_force(way, monkeypatch):
    if way:
        force_way(monkeypatch, way)
    for seed in range(20):
        rng, (baskets, _) = random.Random(seed), random_case(seed)
        sources = [[*basket, rng.choice([0, 1, "unknown"])] for basket in rng.choices(baskets or [[]], k=60)]
        itemsets = [rng.choices(source, k=rng.choice([1, 2, 2, 2, 3, 5])) for source in sources]
        found = pm.count(baskets, itemsets, threads=rng.choice([1, 3]))
        assert found.counts.tolist() == counted_naively(baskets, itemsets), seed
        assert [set(itemset.items) for itemset in found] == [set(map(str, itemset)) for itemset in itemsets]


def test_a_mined_result_gets_its_own_counts_in_one_pass_or_in_several(tmp_path, monkeypatch):
    pm.generate("T20I6D10K", store := tmp_path / "dense.h5", items=100)
    mined = pm.mine(store, "1.5%", threads=1)
    expected = mined.to_arrow()["count"].to_pylist()
    assert len(expected) > 70_000
    assert pm.count(store, mined).counts.tolist() == expected
    monkeypatch.setattr("parallel_mining.counting.given.PASS_BYTES", 0)
    assert pm.count(store, mined, memory="1M").counts.tolist() == expected


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".jsonl", ".parquet", ".h5"])
@pytest.mark.parametrize("min_count", [2, 1000])
def test_last_months_result_in_any_format_is_counted_in_its_order(tmp_path, suffix, min_count):
    rng = random.Random(3)
    last_month, this_month = ([rng.sample(LABELS[start:], 4) for _ in range(40)] for start in (0, 1))
    mined = pm.mine(last_month, min_count=min_count)
    mined.save(saved := tmp_path / f"saved{suffix}", sort="count")
    asked = [itemset.items for itemset in (mined if suffix == ".h5" else mined.top(len(mined)))]
    table = pm.count(this_month, saved).to_arrow()
    assert list(map(tuple, table["items"].to_pylist())) == asked
    assert table["count"].to_pylist() == counted_naively(this_month, asked)


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("tea,whole milk\n\ntea\ntea, tea\ncoffee,tea", [1, 2, 2, 0]),
        ("whole milk\ntea\n", [1, 2]),
        ("bread tea\nbread\n", [1, 1]),
        ("\ufeffitems;count;support\r\n{tea, whole milk};9;0,5\r\n{tea};9;0,5\r\n;;\r\n", [1, 2]),
        ('tea "whole milk" (9)\r\n\r\ntea (9)', [1, 2]),
        ('February\n\nCOUNT, ITEMS\n9,"{tea, whole milk}"\n9, {tea} \n', [1, 2]),
        ("", []),
    ],
)
def test_itemsets_as_people_write_them(tmp_path, text, counts):
    (path := tmp_path / "asked.csv").write_bytes(text.encode())
    assert pm.count([["tea", "whole milk"], ["tea", "bread"]], path).counts.tolist() == counts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a b (4)\na (4)\nb c (", "line 3"),
        (b'a (4)\n"b\\x" (4)\n', "line 2: the label"),
        (b'items,count\n"{a}",1\nb,2\n', "line 3"),
        (b"antecedent,consequent\n", "holds rules"),
        (b"caf\xe9\n", "save it as UTF-8"),
    ],
)
def test_a_bad_file_of_itemsets_is_refused(tmp_path, content, message):
    (path := tmp_path / "asked.txt").write_bytes(content)
    with pytest.raises(pm.InputError, match=message):
        pm.count([["a"]], path)


def test_an_empty_itemset_is_refused():
    with pytest.raises(pm.InputError, match="empty"):
        pm.count([["a"]], [["a"], []])


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_command(tmp_path, ranks):
    (baskets := tmp_path / "baskets.txt").write_text("a b c\na b\nb c\n")
    (asked := tmp_path / "asked.txt").write_text("c b\na z\nb\nc a b\n")
    done = pmine("count", baskets, "--itemsets", asked, "-o", "-", ranks=ranks)
    assert done.stdout == "b c (2)\na z (0)\nb (3)\na b c (1)\n"
    assert "'z'" in done.stderr
    pm.mine(baskets, min_count=3).save(saved := tmp_path / "saved.h5")
    pmine("count", baskets, "--itemsets", saved, "-o", tmp_path / "counts.jsonl", ranks=ranks)
    assert saved_counts(tmp_path / "counts.jsonl") == [({"b"}, 3)]
    assert "missing.txt" in error_of("count", baskets, "--itemsets", tmp_path / "missing.txt", ranks=ranks)


def test_the_command_shows_the_first_counts_and_keeps_its_inputs(tmp_path):
    (path := tmp_path / "baskets.txt").write_text("a b\n")
    assert "{a, b}" in pmine("count", path, "--itemsets", path).stdout
    assert "is an input" in error_of("count", path, "--itemsets", path, "-o", path)
