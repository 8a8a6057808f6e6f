"""The report: a template, a style sheet, scripts, Vega and an excerpt of the result, joined in one file."""

import base64
import html
import json
import os
from importlib import metadata, resources
from itertools import islice
from pathlib import PurePath
from string import Template
from typing import Any

import numpy as np

from parallel_mining.data.whole_file import whole_file
from parallel_mining.export.charts.layout import drawn_name, fitted
from parallel_mining.export.report.excerpt import Excerpt, readable
from parallel_mining.export.report.figures import fixed_charts, membership_charts, row_charts
from parallel_mining.export.text import in_braces, quoted_if_unsafe
from parallel_mining.kernels.arrays import Array
from parallel_mining.kernels.toolchain.cache import cache_directory
from parallel_mining.patterns.measures import BEST_WHEN_LOW, PERCENTAGES
from parallel_mining.patterns.units import in_rows, row_weight
from parallel_mining.version import VERSION

SCRIPTS = ("rows.js", "filters.js", "table.js", "charts.js", "page.js")
HEADINGS = {"itemsets": "Frequent itemsets", "rules": "Association rules", "tertius": "Tertius rules"}
ORDERS = {"itemsets": "count", "rules": "lift", "tertius": "confirmation"}
# These say nothing about what was asked, or have a place of their own.
UNLISTED = ("input", "has_improvements", "measures", "max_itemsets", "max_rules", "fuzzy_sets", "row_weight")
MOST_CURVES = 60
RUN_FACTS = ("algorithm", "ranks", "threads", "passes", "hypotheses")


def write_page(excerpt: Excerpt, path: str | os.PathLike[str]) -> None:
    parameters, stats = excerpt.source.parameters, excerpt.source.stats
    # The folders are nobody's business once the page is passed on.
    subject = quoted_if_unsafe(PurePath(str(parameters.get("input") or "")).name)
    asked = {name: value for name, value in parameters.items() if name not in UNLISTED + RUN_FACTS}
    asked["min_count"] = round(in_rows(parameters["min_count"], parameters), 3)
    n_fuzzy = len(parameters.get("fuzzy_sets", ()))
    page = Template(_asset("page.html")).substitute(
        heading=HEADINGS[excerpt.kind],
        subject=html.escape(subject),
        noun=excerpt.noun,
        totals=_definitions(_totals(excerpt)),
        caveat=html.escape(excerpt.caveat),
        curves=f"Showing the sets of the first {MOST_CURVES} of {n_fuzzy:,} columns."
        * (n_fuzzy > MOST_CURVES),
        parameters=_definitions(asked),
        run=_definitions({name: stats.get(name) for name in RUN_FACTS}),
        version=VERSION,
        style=_asset("page.css"),
        # With no `<` in it, nothing in the data can end its element.
        data=json.dumps(_payload(excerpt), separators=(",", ":")).replace("<", "\\u003c"),
        vega=_vega(),
        script="\n".join(map(_asset, SCRIPTS)),
    )
    with whole_file(path) as file:
        file.write(page.encode(errors="replace"))


def _totals(excerpt: Excerpt) -> dict[str, Any]:
    parameters = excerpt.source.parameters
    return {
        excerpt.noun: excerpt.total,
        excerpt.unit: excerpt.source.n_rows // row_weight(parameters),
    } | {name: parameters.get(name) for name in ("min_support", "min_confidence")}


def _definitions(facts: dict[str, Any]) -> str:
    return "".join(
        f"<div><dt>{html.escape(name.replace('_', ' '))}</dt><dd>{html.escape(_shown(name, value))}</dd></div>"
        for name, value in facts.items()
        if value not in (None, []) and value is not False
    )


def _shown(name: str, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_shown(name, part) for part in value)
    if name.partition("_")[2] in PERCENTAGES:
        return f"{100 * value:g}%"
    if isinstance(value, int):
        return "yes" if value is True else readable(value)
    return quoted_if_unsafe(str(value))


def _payload(excerpt: Excerpt) -> dict[str, Any]:
    return {
        "kind": excerpt.kind,
        "noun": excerpt.noun,
        "order": excerpt.source.parameters.get("sort") or ORDERS[excerpt.kind],
        "unit": excerpt.unit,
        "size": excerpt.n_shown,
        "names": [drawn_name(label) for label in excerpt.labels],
        "csvNames": [in_braces(label) for label in excerpt.labels],
        "sides": {
            name: {"offsets": side.offsets.tolist(), "items": side.items.tolist()}
            for name, side in excerpt.sides.items()
        },
        "measures": {name: _packed(values) for name, values in excerpt.measures.items()},
        "percentages": PERCENTAGES,
        "bestWhenLow": BEST_WHEN_LOW,
        "rowCharts": {name: fitted(chart) for name, chart in row_charts(excerpt).items()},
        "fixedCharts": {name: fitted(chart) for name, chart in fixed_charts(excerpt).items()},
        "curves": {name: fitted(chart) for name, chart in islice(membership_charts(excerpt), MOST_CURVES)},
    }


def _packed(values: Array) -> str:
    """Half the size of exact decimals, and with room for infinity, which JSON lacks."""
    return base64.b64encode(values.astype(np.dtype("<f8")).tobytes()).decode()


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _vega() -> str:
    """Vega and Vega-Lite as one script. Bundling takes longer than all the rest, so it is done once."""
    path = cache_directory() / f"vega-{metadata.version('vl-convert-python')}.js"
    if not path.exists():
        import vl_convert

        with whole_file(path) as file:
            file.write(vl_convert.javascript_bundle().encode())  # type: ignore[call-arg]
    return path.read_text("utf-8")
