"""Which charts a result has. The page and `plot` draw the same ones."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from parallel_mining.data.fuzzy_sets import memberships
from parallel_mining.export.charts import overview, patterns
from parallel_mining.export.charts.layout import drawn_name
from parallel_mining.export.charts.network import network
from parallel_mining.export.charts.theme import Chart
from parallel_mining.export.report.excerpt import Excerpt

CURVE_POINTS = 100


def row_charts(excerpt: Excerpt) -> dict[str, Chart]:
    """The charts of the rules or itemsets themselves. They have no data yet: that is what `rows_of` gives."""
    if excerpt.kind == "itemsets":
        return {"top": patterns.top_itemsets(), "scatter": patterns.itemset_scatter()}
    roles = patterns.TERTIUS if excerpt.kind == "tertius" else patterns.ASSOCIATION
    return {
        "scatter": patterns.rule_scatter(roles),
        "matrix": patterns.grouped_matrix(roles),
        "network": network(roles),
    }


def fixed_charts(excerpt: Excerpt) -> dict[str, Chart]:
    """The charts of the data and the run, as far as the result records them."""
    stats, charts = excerpt.source.stats, {}
    if commonest := stats.get("commonest_items"):
        counts = {drawn_name(label): count for label, count in commonest}
        charts["items"] = overview.item_frequencies(counts, stats["transactions"])
    if totals := stats.get("itemsets_by_length"):
        charts["lengths"] = overview.itemsets_by_length(totals)
    if phases := stats.get("phases"):
        charts["run"] = overview.time_by_rank(phases)
    return charts


def membership_charts(excerpt: Excerpt) -> Iterator[tuple[str, Chart]]:
    """Of a fuzzy result, a name and a chart for each numeric column."""
    parameters = excerpt.source.parameters
    for column, sets in parameters.get("fuzzy_sets", {}).items():
        centres = np.array(sets["centres"], np.float64)
        margin = np.ptp(centres) / 6 or 1
        values = np.union1d(
            np.linspace(centres.min() - margin, centres.max() + margin, CURVE_POINTS), centres
        )
        shares = memberships(values, centres, parameters["fuzziness"]).round(3)
        curves = dict(zip(map(drawn_name, sets["names"]), shares.tolist(), strict=True))
        yield (
            f"memberships:{column}",
            overview.membership_curves(drawn_name(column), values.tolist(), curves),
        )


def rows_of(excerpt: Excerpt) -> list[dict[str, Any]]:
    """A record for each row, with the columns that charts use. The page makes its own from arrays."""
    names = [drawn_name(label) for label in excerpt.labels]
    columns: dict[str, Any] = {"id": range(excerpt.n_shown)}
    for side, (offsets, items) in excerpt.sides.items():
        labels = [names[item] for item in items.tolist()]
        columns[side] = [labels[start:stop] for start, stop in pairwise(offsets.tolist())]
    columns |= {name: values.tolist() for name, values in excerpt.measures.items() if name in patterns.DRAWN}
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
