"""What goes into a report or a plot, and the commands that write one. test_report_page.py drives the page."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import parallel_mining as pm
from parallel_mining.errors import InputError
from parallel_mining.export.report import excerpt
from parallel_mining.export.report.figures import rows_of
from tests.commands import error_of, pmine


@pytest.fixture(scope="module")
def baskets():
    chances = np.linspace(0.75, 0.3, 11)
    return [
        [f"item {item}" for item in np.flatnonzero(row)]
        for row in np.random.default_rng(3).random((400, 11)) < chances
    ]


@pytest.fixture(scope="module")
def itemsets(baskets):
    return pm.mine(baskets, min_count=2)


@pytest.fixture(scope="module")
def rules(itemsets):
    return itemsets.rules(0)


def embedded(path):
    return json.loads(re.search(r'id="report">(.*?)</script>', path.read_text())[1])


def texts_of(plot, tmp_path):
    plot.save(tmp_path / "plot.svg")
    return [
        "".join(text.itertext()) for text in ElementTree.parse(tmp_path / "plot.svg").iterfind(".//{*}text")
    ]


def test_a_large_result_keeps_its_best_rules_and_an_even_sample(rules, tmp_path):
    everything = list(rules)
    assert len(rules.rule_set.batches) > 1
    positions = {rule[:2]: position for position, rule in enumerate(everything)}
    rows = rows_of(excerpt.rules_excerpt(rules.rule_set))
    shown = [positions[tuple(row["antecedent"]), tuple(row["consequent"])] for row in rows]
    assert shown == sorted(set(shown)) and len(shown) == excerpt.MOST_ROWS
    assert [row["lift"] for row in rows] == [everything[position].lift for position in shown]
    best = set()
    for measure in ("support", "confidence", "lift"):
        best |= set(
            np.argsort([-getattr(rule, measure) for rule in everything], kind="stable")[:2500].tolist()
        )
    assert best < set(shown)
    steps = np.diff(np.flatnonzero(np.isin(np.setdiff1d(range(len(rules)), list(best)), shown)))
    assert steps.max() - steps.min() <= 1
    rules.save(tmp_path / "r.html")
    assert (
        f"Showing 10,000 of {len(rules):,} rules: the best 2,500 by each of"
        in (tmp_path / "r.html").read_text()
    )


def test_a_small_result_is_whole(rules, tmp_path):
    rules[:9000].save(tmp_path / "r.html")
    assert embedded(tmp_path / "r.html")["size"] == 9000
    assert "Showing" not in (tmp_path / "r.html").read_text().partition("<script")[0]


def test_more_itemsets_than_can_be_listed_still_have_a_report(tmp_path):
    pm.mine([range(90)], min_count=1).save(tmp_path / "i.html")
    assert "Showing 10,000 of 1.238e+27 itemsets: the most frequent." in (tmp_path / "i.html").read_text()


def test_item_frequencies_leave_out_what_the_result_does():
    baskets = [["a", "b", "secret"], ["a", "secret"], ["a", "b", "rare"]]
    values = (
        pm.mine(baskets, min_count=2, exclude="secret", target="maximal").plot("items").spec["data"]["values"]
    )
    assert [(value["label"], value["count"]) for value in values] == [("a", 3), ("b", 2)]


@pytest.mark.parametrize(
    ("of", "kind", "expected"),
    [
        ("rules", None, "confidence"),
        ("rules", "matrix", "item 0"),
        ("rules", "network", "item 1"),
        ("rules", "items", "item 10"),
        ("rules", "run", "loading"),
        ("itemsets", None, "item 0 + item 1"),
        ("itemsets", "scatter", "items in the itemset"),
        ("itemsets", "lengths", "165"),
    ],
)
def test_plots_are_drawn(of, kind, expected, rules, itemsets, tmp_path):
    assert expected in texts_of((rules[:300] if of == "rules" else itemsets).plot(kind), tmp_path)


def test_plots_are_saved_and_shown_in_notebooks(rules, tmp_path):
    plot = rules[:20].plot("network", tmp_path / "n.pdf", width=400)
    assert (tmp_path / "n.pdf").read_bytes().startswith(b"%PDF")
    picture, about = plot._repr_png_()
    assert picture.startswith(b"\x89PNG") and about["width"] == 400
    assert "Showing 10,000 of" in " ".join(rules.plot().spec["title"]["subtitle"])


def test_fuzzy_results_count_in_rows_and_have_curves(tmp_path):
    (tmp_path / "ages.csv").write_text("age,town\n" + "".join(f"{age},Ely\n" for age in range(20, 80)))
    sets = {"age": {"names": ["young", "old"], "centres": [30, 60]}}
    itemsets = pm.fuzzy(tmp_path / "ages.csv", 0.1, fuzzy_sets=sets)
    assert itemsets.plot("items").spec["data"]["values"][0] == {
        "label": "town=Ely",
        "count": 60,
        "support": 1,
    }
    assert excerpt.itemsets_excerpt(itemsets.result, itemsets._naming).measures["count"][0] == 60
    plot = itemsets.rules(0.5).plot("memberships:age")
    young, old = (dict(zip(c["value"], c["membership"], strict=True)) for c in plot.spec["data"]["values"])
    assert (young[30], young[60], old[30], old[60]) == (1, 0, 0, 1)
    assert {"young", "old"} <= set(texts_of(plot, tmp_path))


def test_wrong_plots_are_refused(rules, baskets, tmp_path):
    with pytest.raises(InputError, match="no plot 'pie'; choose among scatter, matrix, network, items"):
        rules.plot("pie")
    with pytest.raises(InputError, match="end the name with"):
        rules[:3].plot(path=tmp_path / "plot.bmp")
    with pytest.raises(InputError, match="width"):
        rules.plot(width=6)
    with pytest.raises(InputError, match="only counted"):
        pm.mine(baskets, min_count=2, count_only=True).plot()


@pytest.mark.parametrize("of", ["rules", "itemsets"])
def test_the_command_embeds_the_same_on_any_ranks(of, request, tmp_path):
    result = request.getfixturevalue(of)
    result.save(tmp_path / "saved.h5")
    result.save(tmp_path / "direct.html")
    pmine("report", tmp_path / "saved.h5", "-o", tmp_path / "r.html", "--memory", "16M", ranks=3)
    assert embedded(tmp_path / "r.html") == embedded(tmp_path / "direct.html")


def test_a_miner_writes_a_report_with_every_rank_and_no_folder(tmp_path):
    (tmp_path / "shop.dat").write_text("a b\na b c\na c\n")
    pmine(
        "rules",
        tmp_path / "shop.dat",
        "--min-count",
        2,
        "--min-confidence",
        0.5,
        "-o",
        tmp_path / "r.html",
        ranks=2,
    )
    report = embedded(tmp_path / "r.html")
    assert report["size"] == 4
    assert {value["rank"] for value in report["fixedCharts"]["run"]["data"]["values"]} == {0, 1}
    page = (tmp_path / "r.html").read_text()
    assert "shop.dat" in page and str(tmp_path) not in page


def test_the_command_refuses_clearly(rules, tmp_path):
    data, saved, page = tmp_path / "shop.dat", tmp_path / "rules.h5", tmp_path / "r.html"
    data.write_text("a b\n")
    rules[:3].save(saved)
    assert "is not a saved result" in error_of("report", data, "-o", page)
    assert "missing.h5" in error_of("report", tmp_path / "missing.h5", "-o", page)
    assert "end its name with .html" in error_of("report", saved, "-o", tmp_path / "r.csv")
    assert "use .parquet" in error_of("recommend", saved, data, "-o", page)
    assert "use .parquet" in error_of("count", data, "--itemsets", data, "-o", page)
    assert not page.exists()
