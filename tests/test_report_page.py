"""The report in headless Chromium. `opened` fails a test on any console message or request."""

import csv
from contextlib import ExitStack
from itertools import combinations

import numpy as np
import pytest

import parallel_mining as pm
from tests.browser import LAPTOP, PHONE, chromium, opened, settle

AWKWARD = [
    "</script><script>alert(1)</script>",
    '<img src=x onerror="alert(2)">',
    "<!--<script>",
    'it\'s "quoted", &amp; $data',
    "=1+1",
    "__proto__",
    "constructor",
]
SHOP = [
    f"{kind} {ware}"
    for ware in ("tea towel", "lunch bag", "cake tin")
    for kind in ("Red spotted", "Woodland", "Plain")
]


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    with ExitStack() as stack:
        try:
            started = stack.enter_context(chromium())
        except FileNotFoundError as missing:
            pytest.skip(str(missing))
        yield started


def rules_among(labels, **options):
    random = np.random.default_rng(1)
    holds = random.random((300, len(labels))) < random.random((300, 1)) * np.linspace(0.9, 0.4, len(labels))
    baskets = [[label for label, is_held in zip(labels, row, strict=True) if is_held] for row in holds]
    return pm.mine(baskets, min_count=10, **options).rules(0.2)


def saved(result, folder):
    result.save(folder / "report.html")
    return folder / "report.html"


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    return read_csv(download.value.path())


def read_csv(path):
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    return [header, *((*row[:2], *(repr(float(cell)) for cell in row[2:])) for row in rows)]


def drawings(page):
    return [
        page.eval_on_selector("#scatter-figure canvas", "canvas => canvas.toDataURL()"),
        *(page.locator(f"#{name}-figure text").all_text_contents() for name in ("matrix", "network")),
    ]


def test_filters_change_the_table_and_the_plots(browser, tmp_path):
    rules = rules_among(SHOP, max_length=3)
    with opened(browser, saved(rules, tmp_path)) as page:

        def require(expected):
            settle(page, f"{len(expected)} of {len(rules)} rules")
            expected.sort("lift").save(tmp_path / "expected.csv")
            assert sorted(downloaded(page)[1:]) == sorted(read_csv(tmp_path / "expected.csv")[1:])
            assert (
                page.locator("tbody td:last-child").first.text_content()
                == f"{expected.top(1, 'lift')[0].lift:.2f}"
            )

        before = drawings(page)
        page.select_option("#side", "consequent")
        page.fill("#item", "Plain cake tin")
        page.press("#item", "Tab")
        require(rules.filter(consequent="Plain cake tin"))
        assert all(new != old for new, old in zip(drawings(page), before, strict=True))
        page.fill("#min-confidence", "30")
        require(rules.filter(consequent="Plain cake tin", min_confidence=0.3))

        page.click("text=Clear filters")
        settle(page, f"{len(rules)} rules")
        assert drawings(page) == before
        page.fill("#search", "nothing like it")
        settle(page, "0 of")
        assert page.locator("tbody tr, #plots svg, #plots canvas").count() == 0
        page.fill("#search", "WOODLAND cake")
        n_found = sum(
            all(word in " ".join(rule[0] + rule[1]) for word in ("Woodland", "cake")) for rule in rules
        )
        settle(page, f"{n_found} of")


def test_plots_filter_the_table_and_headings_sort_it(browser, tmp_path):
    rules = rules_among(SHOP, max_length=3)
    with opened(browser, saved(rules, tmp_path)) as page:
        page.click("#by-count button")
        page.click("#by-count button")
        counts = [float(row[2]) for row in downloaded(page)[1:]]
        assert counts == sorted(rule.count for rule in rules)
        page.click("#next")
        assert page.text_content("#position") == f"11\N{EN DASH}20 of {len(rules)}"

        circle = page.locator("#matrix-figure .role-mark path").first
        circle.hover()
        cell = dict(line.split(": ") for line in page.text_content("#tooltip").splitlines())
        assert int(cell["rules"]) == sum(
            cell["if"] in r.antecedent and cell["then"] == ", ".join(r.consequent) for r in rules
        )
        circle.click()
        settle(page, f"{cell['rules']} of")
        page.click("#picks button")
        settle(page, f"{len(rules)} rules")

        label = page.locator("#network-figure .role-mark text").first
        name = label.text_content()
        label.click(force=True)
        side = {"if": "antecedent", "then": "consequent"}[page.text_content("#picks").split()[0]]
        settle(page, f"{len(rules.filter(**{side: name}))} of")
        page.locator(
            "#network-figure .role-mark[aria-roledescription='symbol mark container'] path"
        ).first.click(force=True)
        settle(page, "1 of")
        page.click("text=Clear filters")
        settle(page, f"{len(rules)} rules")

        page.locator("#scatter-figure").scroll_into_view_if_needed()
        box = page.locator("#scatter-figure canvas").bounding_box()
        page.mouse.move(box["x"] + 100, box["y"] + 20)
        page.mouse.down()
        page.mouse.move(box["x"] + 400, box["y"] + 200, steps=3)
        page.mouse.up()
        assert page.text_content("#picks").startswith("support")
        assert 0 < len(downloaded(page)) - 1 < len(rules)
        assert min(float(row[4]) for row in downloaded(page)[1:]) > 0.5


def test_labels_stay_text(browser, tmp_path):
    rules = rules_among(AWKWARD, max_length=2).filter(measures="conviction")
    rules.parameters["input"] = "<img src=x>.csv"
    with opened(browser, saved(rules, tmp_path), {"width": 1200, "height": 800}) as page:
        assert page.text_content(".subject") == "<img src=x>.csv"
        for name in ("matrix", "network", "items"):
            # A label loses a space where it is broken into lines.
            drawn = page.text_content(f"#{name}-figure svg").replace(" ", "")
            assert all(label.replace(" ", "") in drawn for label in AWKWARD)
        page.locator("#network-figure text", has_text="<img").first.hover(force=True)
        assert page.text_content("#tooltip") == f"item: {AWKWARD[1]}"
        rules.save(tmp_path / "expected.csv")
        header, *rows = downloaded(page)
        assert header == rules.columns and sorted(rows) == sorted(read_csv(tmp_path / "expected.csv")[1:])
        assert all(cell.startswith("{") for row in rows for cell in row[:2])

        page.fill("#search", "</script> <img")
        settle(page, "2 of")
        assert set(page.locator("tbody button").all_text_contents()) == set(AWKWARD[:2])
        rule = rules[AWKWARD[0], AWKWARD[1]]
        assert (
            f"Of the baskets with {AWKWARD[0]}, {rule.confidence:.1%} also have {AWKWARD[1]}: "
            f"{rule.lift:.2f} times the rate among all baskets."
        ) in page.locator(".sentence").all_text_contents()
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 3)


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE])
def test_labels_do_not_collide_and_nothing_sticks_out(browser, viewport, tmp_path):
    with opened(browser, saved(rules_among(SHOP), tmp_path), viewport) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        boxes = page.eval_on_selector_all(
            "#network-figure text, #items-figure text",
            "texts => texts.map(text => text.getBoundingClientRect())",
        )
        assert len(boxes) > 20
        for a, b in combinations(boxes, 2):
            assert any(
                a[high] <= b[low] or b[high] <= a[low] for low, high in (("left", "right"), ("top", "bottom"))
            )


def test_the_other_kinds_of_result(browser, tmp_path):
    table = tmp_path / "weather.csv"
    table.write_text("sky,wind,play\n" + "sun,no,yes\nsun,yes,yes\nrain,yes,no\nrain,no,yes\nfog,no,no\n" * 4)
    ages = tmp_path / "ages.csv"
    ages.write_text(
        "age,retired\n" + "".join(f"{age},{'yes' if age > 64 else 'no'}\n" for age in range(20, 90))
    )
    itemsets = pm.mine([["a", "b"], ["a", "b", "c"], ["a"], ["c"]], min_count=2)
    for result, words in [
        (itemsets, "50.0% of all baskets have a and b."),
        (pm.tertius(table), "Rows with sky=sun have play=yes, without exception."),
        (pm.fuzzy(ages, 0.1, 0.5), "Fuzzy sets of age"),
        (pm.mine_rules([["a", "b"], ["a", "c"]], 0.5, 0).evaluate([["a", "c"], ["a"]]), "0.00%"),
        (itemsets.rules(1, min_lift=9), "0 rules"),
        (pm.mine([["a"], ["b"]], min_count=2), "0 itemsets"),
    ]:
        with opened(browser, saved(result, tmp_path)) as page:
            assert words in page.text_content(".explorer")
            assert page.locator("#plots canvas").count() == bool(result)
