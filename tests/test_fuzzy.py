import json

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

import parallel_mining as pm
from tests import naive_fuzzy as naive
from tests.commands import error_of, pmine

TABLE = naive.random_table(0, 5000)


@pytest.fixture
def table_file(tmp_path):
    pyarrow.csv.write_csv(TABLE, tmp_path / "table.csv")
    return tmp_path / "table.csv"


def centres_of(values, **options):
    return pm.fuzzy(pa.table({"x": values}), 0.5, **options).parameters["fuzzy_sets"]["x"]["centres"]


@pytest.mark.parametrize("seed", range(18))
def test_agrees_with_naive_enumeration(seed):
    naive.check_against_naive(seed, threads=1 + seed % 2)


def test_two_passes_over_compressed_rounds_agree_too(monkeypatch):
    naive.shrink_blocks(monkeypatch)
    stats = [naive.check_against_naive(seed).stats for seed in range(20, 32)]
    assert max(run["passes"] for run in stats) == 2
    assert any(0 < run["membership_bytes_spilled"] < run["membership_bytes"] * 0.55 for run in stats)


def test_candidates_past_the_budget_take_further_passes(monkeypatch):
    expected = pm.fuzzy(TABLE, 0.001).digest
    monkeypatch.setattr("parallel_mining.miners.armor.CANDIDATES_SHARE", 0)
    for room in (0, 15_000):
        monkeypatch.setattr("parallel_mining.miners.armor.CANDIDATES_BYTES", room)
        found = pm.fuzzy(TABLE, 0.001)
        assert found.digest == expected and "further_passes" in found.stats


def test_the_centres_of_diabetes(public_data):
    sets = pm.fuzzy(public_data / "files/diabetes.arff", 0.5).parameters["fuzzy_sets"]
    assert sets["plas"]["centres"] == pytest.approx([91.5005, 124.6873, 170.6863], abs=1e-4)
    assert sets["age"]["centres"] == pytest.approx([24.7364, 39.601, 57.724], abs=1e-4)


def test_a_value_beyond_the_outermost_centre_belongs_to_that_set_alone():
    shares = pm.memberships([-np.inf, -9, 0.5, 1, 100, np.nan], [0, 1, 2])
    expected = [[1, 0, 0], [1, 0, 0], [9 / 19, 9 / 19, 1 / 19], [0, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert np.allclose(shares.T, expected)


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_a_histogram_of_too_many_values_hardly_moves_the_centres(offset, monkeypatch):
    values = np.append(np.random.default_rng(0).normal(size=60_000), 30) + offset
    coarse = centres_of(values)
    monkeypatch.setattr("parallel_mining.data.c_means.MOST_CELLS", 1 << 20)
    assert coarse == pytest.approx(centres_of(values), abs=1e-4, rel=0)


@pytest.mark.filterwarnings("error")
def test_odd_columns():
    assert centres_of([5, 5, 5]) == [5]
    assert centres_of([0.0, -0.0, 1, np.inf]) == [0, 1]
    assert np.isfinite(centres_of([-1.7e308, -1e308, 0, 1e308, 1.7e308])).all()
    assert len(set(centres_of([0] * 99 + [1, 2, 3, 4], fuzziness=1.01))) == 3
    assert not pm.fuzzy(pa.table({"x": [np.nan, np.nan]}), 0.1)
    assert not pm.fuzzy(TABLE.slice(0, 0), 0.1)
    assert not pm.fuzzy(TABLE, min_count=10**30)


def test_rules_and_their_counts_are_in_rows():
    itemsets = pm.fuzzy(TABLE, 0.05)
    weights, rules = naive.weights_of(itemsets), pm.fuzzy(TABLE, 0.05, 0.6, max_consequent=1)
    assert {(frozenset(rule.antecedent), *rule.consequent): rule[2:] for rule in rules} == {
        (left, item): pytest.approx(
            (both / 255, both / 255 / 5000, both / weights[left], both * 255 * 5000 / weights[left] / right)
        )
        for itemset, both in weights.items()
        for item in itemset
        for left, right in [(itemset - {item}, weights[frozenset([item])])]
        if left and 5 * both >= 3 * weights[left]
    }
    assert (itemsets.n_transactions, itemsets.min_count, rules.n_transactions) == (5000, 250, 5000)
    assert itemsets["kind=a"] == TABLE["kind"].to_pylist().count("a")
    assert itemsets.digest == pm.fuzzy(TABLE, min_count=250).digest
    assert list(rules.filter(min_count=600.5)) == [rule for rule in rules if rule.count >= 600.5] != []
    assert rules.recommend(rules[0].antecedent)[0].count in {rule.count for rule in rules}
    assert "fisher_p" not in itemsets.rules(0.6, measures="all").columns


def test_filters_and_totals_agree_with_mining():
    itemsets, narrower = pm.fuzzy(TABLE, 0.0001), pm.fuzzy(TABLE, min_count=300, count_only=True)
    assert (
        itemsets.filter(min_count=300).digest == itemsets.filter(min_support=0.06).digest == narrower.digest
    )
    assert itemsets.filter(min_length=1).digest == itemsets.digest
    assert not pm.fuzzy(TABLE, 0.9, 0.1, antecedent="x0=low", consequent="kind=a")


def test_saved_results_keep_their_counts_and_sets(tmp_path):
    itemsets = pm.fuzzy(TABLE, 0.05, t_norm="product", fuzziness=1.5)
    for result, order in ((itemsets, {"sort": "count"}), (itemsets.rules(0.5), {})):
        result.save(tmp_path / "result.h5")
        result.save(tmp_path / "result.parquet", **order)
        opened = pm.open_result(tmp_path / "result.h5")
        assert (list(opened), opened.parameters) == (list(result), result.parameters)
        saved = pyarrow.parquet.read_table(tmp_path / "result.parquet")
        assert saved.equals(result.to_arrow(**order).cast(saved.schema))
    other = pm.fuzzy(TABLE.slice(0, 99), 0.1, fuzzy_sets=tmp_path / "result.h5").parameters
    assert (other["fuzzy_sets"], other["fuzziness"]) == (itemsets.parameters["fuzzy_sets"], 1.5)


def test_supplied_sets_are_used_and_the_rest_are_fitted():
    own = {"names": ["cold", "hot"], "centres": [-1, 1]}
    found = pm.fuzzy(TABLE, 0.05, fuzzy_sets={"x0": own, "x1": np.array([0, 1])})
    sets = found.parameters["fuzzy_sets"]
    assert (sets["x0"], sets["x1"]["names"], len(sets["x2"]["names"])) == (own, ["low", "high"], 3)
    assert naive.weights_of(found) == naive.itemsets(TABLE, sets, "0.05")


def test_a_store_serves_unless_its_numbers_are_damaged(tmp_path):
    batches = pa.Table.from_batches(TABLE.to_batches(777))
    pm.convert(batches, tmp_path / "table.h5", format="table")
    assert pm.fuzzy(tmp_path / "table.h5", 0.01).digest == pm.fuzzy(TABLE, 0.01).digest
    with h5py.File(tmp_path / "table.h5", "r+") as store:
        store["numeric/0"][:] = 0
    with pytest.raises(pm.InputError, match="checksum"):
        pm.fuzzy(tmp_path / "table.h5", 0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": None}, "one threshold"),
        ({"sets": 1}, "--sets"),
        ({"bins": 3}, "--sets"),
        ({"fuzziness": 1}, "--fuzziness"),
        ({"t_norm": "max"}, "--t-norm"),
        ({"min_membership": 2}, "--min-membership"),
        ({"min_lift": 2}, "--min-confidence"),
        ({"min_confidence": 0.5, "significance": 0.05}, "sum of memberships"),
        ({"min_confidence": 0.5, "sort": "chi_squared"}, "sum of memberships"),
        ({"fuzzy_sets": {"kind": [1, 2]}}, "no numeric column"),
        ({"fuzzy_sets": {"x0": [2, 1]}}, "must rise"),
        ({"fuzzy_sets": {"x0": [1, "2"]}}, "numbers"),
        ({"fuzzy_sets": {"x0": {"centers": [1, 2]}}}, "'centers'"),
        ({"fuzzy_sets": {"x0": {"centres": [1, 2], "names": ["a", "a"]}}}, "name of its own"),
        ({"fuzzy_sets": "absent.json"}, "cannot read"),
        ({"table": [["a"], ["b"]]}, "a frame"),
        ({"table": pa.table({"a": ["b=c"], "a=b": ["c"]})}, "two items"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(pm.InputError, match=message):
        pm.fuzzy(**{"table": TABLE, "min_support": 0.1} | options)


def test_the_command_shows_saves_and_takes_sets(table_file, tmp_path):
    sets, saved = tmp_path / "sets.json", tmp_path / "result.h5"
    shown = pmine("fuzzy", table_file, "--min-support", "10%", "--save-sets", sets).stdout
    assert "in at least 500.0 of 5,000 rows" in shown and "  x0  low -" in shown
    sets.write_text(sets.read_text().replace('"low"', '"cold"'))
    pmine("fuzzy", table_file, "--min-support", "10%", "--fuzzy-sets", sets, "-o", saved, ranks=3)
    assert "  x0  cold -" in pmine("info", saved).stdout
    pmine("rules", saved, "--min-confidence", 0.5, "-o", tmp_path / "rules.jsonl")
    rules = list(map(json.loads, (tmp_path / "rules.jsonl").read_text().splitlines()))
    assert rules == pm.fuzzy(table_file, 0.1, 0.5, fuzzy_sets=sets).to_arrow().to_pylist() != []
    assert "sum of memberships" in error_of("rules", saved, "--min-confidence", 0.5, "--significance", 0.05)
    assert "is an input" in error_of("fuzzy", table_file, "--min-count", 9, "--save-sets", table_file)


def test_fuzzy_rules_are_not_measured_on_whole_rows(tmp_path):
    (table := tmp_path / "table.csv").write_text("x,kind\n1,a\n2,a\n5,b\n9,b\n")
    rules = pm.fuzzy(table, min_support=0.2).rules(0.5)
    with pytest.raises(pm.InputError, match="these rules are fuzzy"):
        rules.evaluate(table)
    with pytest.raises(pm.InputError, match="these rules are fuzzy"):
        rules.baskets(rules[0], table)
