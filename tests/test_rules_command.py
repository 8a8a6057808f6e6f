"""pmine rules and pmine recommend, and the files that they write."""

import csv
import json
import math
from pathlib import Path

import duckdb
import h5py
import polars
import pyarrow.parquet
import pytest

import parallel_mining as pm
from tests.commands import error_of, pmine
from tests.naive_rules import recommended, rules_case

FIXTURE = Path(__file__).parent / "fixtures" / "rules-v1.h5"
AWKWARD = ["=1+1", 'a "b", c', "牛奶", "x;=y", "{z}"]
ORDERS = {
    "order": ["=o1", "=o1", "o2", "o2", "o3", 'o"4'],
    "item": [*AWKWARD[:2], *AWKWARD[2:4], "other", AWKWARD[4]],
}


def rows_in(path):
    """The same rows by three readers."""
    rows = pyarrow.parquet.read_table(path).to_pylist()
    assert polars.read_parquet(path).to_dicts() == rows
    assert duckdb.read_parquet(str(path)).fetchall() == [tuple(row.values()) for row in rows]
    return rows


def json_rows(path):
    return [json.loads(line, parse_constant=pytest.fail) for line in path.read_text("utf-8").splitlines()]


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def awkward():
    return pm.mine([AWKWARD] * 2 + [AWKWARD[:1], ["other"]], min_count=2).rules(0.5, measures="conviction")


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "baskets.txt"
    path.write_text("".join(" ".join(basket) + "\n" for basket in rules_case(9)[0]))
    return path


def test_every_format(awkward, tmp_path):
    rows = awkward.to_arrow().to_pylist()
    for suffix in ("parquet", "jsonl", "csv", "txt", "h5"):
        awkward.save(tmp_path / f"rules.{suffix}")
        awkward[:0].save(tmp_path / f"none.{suffix}")
    assert len(rows) == 180 and rows_in(tmp_path / "rules.parquet") == rows == awkward.to_polars().to_dicts()
    assert json_rows(tmp_path / "rules.jsonl") == [
        row | ({"conviction": None} if math.isinf(row["conviction"]) else {}) for row in rows
    ]
    cells = csv_rows(tmp_path / "rules.csv")
    assert [float(row["conviction"]) for row in cells] == [row["conviction"] for row in rows]
    assert (tmp_path / "rules.txt").read_text("utf-8").splitlines()[0] == (
        '{"a \\"b\\", c"} => {=1+1} (count 2, support 0.5, confidence 1, lift 1.3333333333333333, conviction inf)'
    )
    assert list(pm.open_result(tmp_path / "rules.h5")) == list(awkward)
    assert rows_in(tmp_path / "none.parquet") == [] == list(pm.open_result(tmp_path / "none.h5"))
    assert (tmp_path / "none.csv").read_text().strip().split(",") == list(awkward.to_pandas().columns)


def test_the_first_format_still_opens():
    rules = pm.open_result(FIXTURE)
    assert [rule[:3] for rule in rules] == [(("café",), ("a",), 2), (("a",), ("café",), 2)]
    assert [rule.improvement for rule in rules] == pytest.approx([1 / 4, 1 / 6])


@pytest.mark.parametrize("column", ["antecedent_items", "consequent_lengths", "counts"])
def test_damage_is_noticed(awkward, tmp_path, column):
    awkward.save(path := tmp_path / "rules.h5")
    with h5py.File(path, "r+") as file:
        file[column][3] = 200
    with pytest.raises(pm.InputError, match="is damaged"):
        pm.open_result(path)


def test_data_saved_itemsets_and_saved_rules_agree(text, tmp_path):
    chosen = ["--min-confidence", "40%", "--min-leverage", "0.001", "--significance", "0.5", "--adjust", "bh"]
    chosen += ["--non-redundant", "--sort", "odds-ratio", "--top", "25", "-o", "-"]
    pmine(text, "--min-count", 1, "-o", sets := tmp_path / "sets.h5")
    pmine(
        "rules", sets, "--min-confidence", 0.1, "--measures", "improvement", "-o", saved := tmp_path / "r.h5"
    )
    chosen += ["--min-count", 2, "--measures", "improvement"]
    expected = pmine("rules", text, *chosen, "--stats", stats := tmp_path / "run.json").stdout
    assert len(expected.splitlines()) == json.loads(stats.read_text())["rules"] == 25
    for source in (text, sets, saved):
        assert pmine("rules", source, *chosen, ranks=3).stdout == expected
    assert "min confidence" in pmine("info", saved).stdout
    assert "more: get them all" in pmine("rules", saved).stdout


def test_refusals(text, tmp_path):
    pm.mine(text, min_count=2, min_length=2).save(long := tmp_path / "long.h5")
    pm.mine(text, min_count=2).rules(0.5).save(saved := tmp_path / "rules.h5")
    assert "lacks the counts" in error_of("rules", long, "--min-confidence", 0.5, ranks=2)
    assert "--top-rules" in error_of("rules", text, "--min-confidence", 0.5)
    assert "is for mining" in error_of("rules", saved, "--max-length", 2)
    assert "made with --min-confidence 0.5" in error_of("rules", saved, "--min-confidence", 0.4)
    assert "make the rules again" in error_of("rules", saved, "--non-redundant")
    assert "holds no saved rules" in error_of("recommend", long, text)
    limited = ["--min-count", 1, "--min-confidence", 0, "--max-rules", 700, "-o", tmp_path / "x.csv"]
    assert "more than 700 rules" in error_of("rules", text, *limited, ranks=2)
    assert not (tmp_path / "x.csv").exists()


@pytest.mark.parametrize("seed", range(12))
def test_recommendations_match_the_definition(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr("parallel_mining.patterns.recommending.LARGEST_SHELF_BYTES", 1)
        monkeypatch.setattr("parallel_mining.patterns.rule_order.BATCH_RULES", 20)
        monkeypatch.setattr("parallel_mining.api.recommendations.BATCH_RULES", 50)
    baskets, min_count, confidence = rules_case(seed)
    rules, top = pm.mine(baskets, min_count=min_count).rules(confidence), [1, 3, 10**30][seed % 3]
    asked, listed = [*rules_case(seed + 1)[0][:40], [], ["unknown"]], list(rules)
    found = list(rules.recommend(asked, top))
    assert [(*row[:5], *row[6:]) for row in found] == [
        (number, rank, *best)
        for number, basket in enumerate(asked)
        for rank, best in enumerate(recommended(listed, basket, top), 1)
    ]
    assert rules.recommend(asked[0], top) == [row for row in found if row.basket == 0]


def test_an_item_is_recommended_once():
    rules = pm.mine([["a", "c"], ["b", "c"]], min_count=1).rules(0)
    assert [row.item for row in rules.recommend(["a", "b"])] == ["c"]
    assert rules.recommend([]) == [] == rules[:0].recommend(["a"])


def test_recommendations_in_every_format(awkward, tmp_path):
    advice = awkward.recommend(polars.DataFrame(ORDERS), id="order", item="item")
    rows = advice.to_arrow().to_pylist()
    for suffix in ("parquet", "jsonl", "csv", "txt"):
        advice.save(tmp_path / f"advice.{suffix}")
    assert rows_in(tmp_path / "advice.parquet") == rows == json_rows(tmp_path / "advice.jsonl")
    assert (len(rows), advice.n_served) == (10, 3)
    cells = csv_rows(tmp_path / "advice.csv")
    assert {row["basket"] for row in cells} == {"{=o1}", "o2", 'o"4'}
    assert {row["item"] for row in cells} == {"{=1+1}", 'a "b", c', "牛奶", '{"x\\u003b=y"}', '{"{z}"}'}
    assert (tmp_path / "advice.txt").read_text("utf-8").startswith("basket =o1, rank 1: ")


def test_recommend_command(text, tmp_path):
    rules = pm.mine(text, min_count=2).rules(0.3)
    rules.save(saved := tmp_path / "rules.h5")
    pmine("recommend", saved, text, "--top", 2, "-o", tmp_path / "advice.parquet", ranks=3)
    assert rows_in(tmp_path / "advice.parquet") == rules.recommend(text, 2).to_arrow().to_pylist() != []
    assert "for 1 of 1 basket" in pmine("recommend", saved, "-", input="i1 i2\n").stdout


def test_the_baskets_behind_a_rule(awkward):
    assert awkward.baskets(awkward[0], [["other"], AWKWARD, AWKWARD[:1], AWKWARD[:2]]) == [1, 3]
    assert awkward.baskets(("牛奶", "x;=y"), polars.DataFrame(ORDERS), id="order", item="item") == ["o2"]
