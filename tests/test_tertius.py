import csv
import json

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import parallel_mining as pm
from benchmarks import weka
from parallel_mining.miners import tertius as miner
from tests.commands import ROOT, error_of, pmine
from tests.naive_tertius import check_against_naive, leaning_table

# Generated: the road is wet exactly when it rains or snows.
ROADS = pa.table(
    {
        "sky": ["rain", "rain", "snow", "clear", "clear", "clear", "clear", "snow"],
        "wind": ["calm", "gale", "gale", "calm", "calm", "gale", "calm", "calm"],
        "road": ["wet", "wet", "wet", "dry", "dry", "dry", "dry", "wet"],
    }
)
COLUMNS = ["antecedent", "consequent", "confirmation", "counter_rate"]
ROC_COLUMNS = [*COLUMNS, "true_positive_rate", "false_positive_rate"]


def write_csv(table, path):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([table.column_names, *(row.values() for row in table.to_pylist())])
    return path


@pytest.fixture
def roads(tmp_path):
    return write_csv(ROADS, tmp_path / "roads.csv")


@pytest.mark.parametrize("first_seed", range(0, 300, 50))
def test_agrees_with_naive_enumeration(first_seed):
    n_rules = sum(
        len(check_against_naive(seed, threads=1 + seed % 3)) for seed in range(first_seed, first_seed + 50)
    )
    assert n_rules > 200


def test_a_full_heap_and_constant_splitting_change_nothing(monkeypatch):
    monkeypatch.setattr(miner, "HEAP_RULES", 3)
    monkeypatch.setattr(miner, "WORDS_PER_TURN", 1)
    for seed in range(300, 360):
        check_against_naive(seed, threads=3)


def test_threads_give_the_same_rules_in_the_same_order():
    table = leaning_table()
    one, four = (pm.tertius(table, top=40, negation="both", threads=threads) for threads in (1, 4))
    assert len(one) >= 40
    assert list(one) == list(four)
    assert one.digest == four.digest != pm.tertius(table, top=39, negation="both").digest


def test_the_estimate_prunes():
    table = leaning_table()
    best, every = pm.tertius(table, top=1, threads=1), pm.tertius(table, min_confirmation=0)
    assert next(iter(best)) == next(iter(every))
    assert best.stats["hypotheses"] < every.stats["hypotheses"] / 10


def test_every_weka_run_is_reproduced(public_data):
    folder = public_data.parent / "reference" / "weka"
    if not folder.exists():
        pytest.skip("Weka's output is not beside the public data")
    runs = [line.split() for line in (folder / "commands.tsv").read_text().splitlines()]
    runs = [words for words in runs if words[1] == "Tertius"]
    assert len(runs) == 36
    for output, _, _, name, *flags in runs:
        arff = public_data / "files" / name
        keywords = weka.keywords_of(flags, arff)
        ours = list(weka.as_printed(pm.tertius(arff, **keywords).to_arrow().to_pylist()))
        theirs = weka.printed_rules((folder / output).read_text())
        assert theirs
        if output == "tertius_weather_C.txt":
            # Three rules lie exactly on the threshold of 0.4, where Weka's rounding loses them.
            assert [figures[0] for *_, figures in ours[-3:]] == ["0.400000"] * 3
            del ours[-3:]
        assert weka.comparable(ours, arff, keywords) == weka.comparable(theirs, arff, keywords), output


def test_weather_repeated_to_56000_rows(public_data, tmp_path):
    weather = public_data / "files" / "weather.nominal.arff"
    header, rows = weather.read_text().split("@data")
    (tmp_path / "long.arff").write_text(f"{header}@data{rows * 4000}")
    repeated = pm.tertius(tmp_path / "long.arff")
    assert (repeated.n_transactions, len(repeated)) == (56_000, 24)
    for rule, original in zip(repeated, pm.tertius(weather), strict=True):
        assert (rule.antecedent, rule.consequent) == (original.antecedent, original.consequent)
        assert rule.confirmation == pytest.approx(original.confirmation, abs=1e-12)


def test_figures_of_a_rule_worked_by_hand():
    best, *_ = pm.tertius(ROADS, classification=True, roc=True)
    assert best == (("sky=clear",), ("road=dry",), 1.0, 0.0, 1.0, 0.0)


def test_thresholds_are_inclusive():
    assert {rule.confirmation for rule in pm.tertius(ROADS, min_confirmation=1, min_frequency="50%")} == {1.0}
    assert 1 / 8 in {rule.counter_rate for rule in pm.tertius(ROADS, top=99, max_counter_rate=0.125)}


def test_every_form_of_a_table_gives_the_same_rules(roads, tmp_path):
    pq.write_table(ROADS, tmp_path / "roads.parquet")
    pm.convert(roads, tmp_path / "roads.h5", format="table")
    expected = list(pm.tertius(ROADS))
    for form in (
        roads,
        tmp_path / "roads.parquet",
        tmp_path / "roads.h5",
        ROADS.to_pandas(),
        pm.load(ROADS, format="table"),
    ):
        assert list(pm.tertius(form)) == expected


def test_every_output_format(tmp_path):
    table = ROADS.rename_columns(["天気", 'wind, "high"', "=road"])
    rules = pm.tertius(table, 3, negation="both", roc=np.True_)
    expected = rules.to_arrow()
    assert expected.column_names == ROC_COLUMNS == list(rules.to_pandas()) == rules.to_polars().columns
    for suffix in ("parquet", "jsonl", "csv", "txt", "h5"):
        rules.save(tmp_path / f"rules.{suffix}")
    text = {
        suffix: (tmp_path / f"rules.{suffix}").read_text("utf-8").splitlines()
        for suffix in ("jsonl", "csv", "txt")
    }
    assert pq.read_table(tmp_path / "rules.parquet").to_pylist() == expected.to_pylist()
    assert list(map(json.loads, text["jsonl"])) == expected.to_pylist()
    assert [float(row["confirmation"]) for row in csv.DictReader(text["csv"])] == expected[
        "confirmation"
    ].to_pylist()
    assert len(text["txt"]) == len(rules)
    reopened = pm.open_result(tmp_path / "rules.h5")
    assert reopened.to_arrow() == expected
    assert (reopened.parameters, reopened.digest) == (rules.parameters, rules.digest)


def test_no_rule_gives_an_empty_result_with_its_columns(tmp_path):
    rules = pm.tertius(pa.table({"a": list("xxyy"), "b": list("xyxy")}), min_confirmation=0.1)
    assert (len(rules), rules.to_arrow().column_names) == (0, COLUMNS)
    rules.save(tmp_path / "none.h5")
    assert len(pm.open_result(tmp_path / "none.h5")) == 0


def test_the_first_saved_format_still_opens():
    assert list(pm.open_result(ROOT / "tests/fixtures/tertius-v1.h5")) == list(pm.tertius(ROADS))


def test_a_damaged_result_is_refused(tmp_path):
    pm.tertius(ROADS).save(tmp_path / "rules.h5")
    with h5py.File(tmp_path / "rules.h5", "r+") as file:
        file["antecedent_items"][0] = 99
    with pytest.raises(pm.InputError, match="damaged"):
        pm.open_result(tmp_path / "rules.h5")


def test_the_command(roads, tmp_path):
    shown = pmine("tertius", roads, "--classification").stdout
    assert "sky=clear => road=dry" in shown
    alone = pmine("tertius", roads, "--roc", "-o", "-").stdout
    assert (
        "{road=wet} => any of {sky=rain, sky=snow} ("
        in pmine("tertius", roads, "--repeat-columns", "-o", "-").stdout
    )
    assert pmine("tertius", roads, "--roc", "-o", "-", ranks=3).stdout == alone
    pmine("tertius", roads, "-o", tmp_path / "rules.h5", "--stats", tmp_path / "run.json")
    stats = json.loads((tmp_path / "run.json").read_text())
    assert (stats["digest"], stats["passes"]) == (pm.tertius(ROADS).digest, 1)
    assert "sky=clear => road=dry" in pmine("info", tmp_path / "rules.h5").stdout
    assert "tertius result" in error_of("rules", tmp_path / "rules.h5", "--min-confidence", 0.5)


def test_the_cap_leaves_an_older_file(roads, tmp_path):
    (older := tmp_path / "rules.csv").write_text("older")
    assert "--max-rules" in error_of("tertius", roads, "--max-rules", 2, "-o", older, ranks=2)
    assert older.read_text() == "older"


def test_rules_that_are_later_outranked_do_not_count_against_the_cap():
    table = leaning_table()
    n_rules = len(pm.tertius(table, top=3))
    assert len(pm.tertius(table, top=3, max_rules=n_rules)) == n_rules


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"top": 3, "min_confirmation": 0.5}, "not both"),
        ({"top": 0}, "--top"),
        ({"literals": 1}, "--literals"),
        ({"horn": True, "negation": "body"}, "--horn"),
        ({"negation": "all"}, "none, body, head, both"),
        ({"missing": 2}, "unknown, false, value"),
        ({"min_frequency": 5}, "--min-frequency"),
        ({"class_column": "Road"}, "no column 'Road'"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(pm.InputError, match=named):
        pm.tertius(ROADS, **options)


def test_baskets_and_a_bare_header_are_refused(tmp_path):
    with pytest.raises(pm.InputError, match="no rows"):
        pm.tertius(write_csv(ROADS[:0], tmp_path / "header.csv"))
    with pytest.raises(pm.InputError, match="needs a table"):
        pm.tertius(pm.load([["a", "b"], ["a"]]))


def test_two_literals_may_not_read_alike():
    table = pa.table({"a": list("xyz"), "not a": list("xyz")})
    assert pm.tertius(table)
    with pytest.raises(pm.InputError, match="two literals"):
        pm.tertius(table, negation="body")


def test_what_does_not_fit_in_memory_is_refused():
    names = np.char.add("v", np.arange(30_000).astype(str))
    with pytest.raises(pm.LimitError, match="needs --memory"):
        pm.tertius(pa.table({"name": names, "kind": ["a", "b"] * 15_000}), memory="16M")
    with pytest.raises(pm.LimitError, match="do not fit in memory"):
        pm.tertius(leaning_table(), literals=6, min_confirmation=0, negation="both", memory="16M")


def test_stats_hold_the_keys_of_every_miner(tmp_path):
    (tmp_path / "table.csv").write_text("sky,play\nsun,yes\nrain,no\nsun,yes\n")
    pmine("tertius", tmp_path / "table.csv", "--stats", tmp_path / "run.json")
    keys = "transactions min_count itemsets digest algorithm ranks passes levels phases"
    assert json.loads((tmp_path / "run.json").read_text()).keys() >= set(keys.split())
