"""Charts of the data that a result was mined from, and of the run."""

from collections.abc import Sequence
from typing import Any

from parallel_mining.export.charts.layout import BELOW, IS_NARROW, PERCENT, ROW, label_axis, quantity, titled
from parallel_mining.export.charts.theme import COLOURS, GREY, Chart

# Past this many ranks, the bars get thinner and only some are numbered.
RANKS_AT_FULL_SIZE = 20
# Start-up comes first, grey as in the scaling plots. The last three are from Tol's muted palette.
PHASE_COLOURS = [GREY, *COLOURS, "#DDCC77", "#882255", "#332288"]


def item_frequencies(counts: dict[str, int], n_rows: int) -> Chart:
    values = [{"label": label, "count": count, "support": count / n_rows} for label, count in counts.items()]
    return titled("Item frequencies", "The commonest items, by their share of the data.") | {
        "data": {"values": values},
        "height": ROW,
        "mark": {"type": "bar", "height": {"band": 0.7}},
        "encoding": {
            "x": quantity("support", axis={"format": PERCENT, "tickCount": 4}),
            "y": {"field": "label", "title": None, "sort": None, "axis": label_axis(0.42)},
            "tooltip": [
                {"field": "label", "title": "item"},
                quantity("count", format=",d"),
                quantity("support", format=PERCENT),
            ],
        },
    }


def itemsets_by_length(totals: Sequence[tuple[int, int]]) -> Chart:
    count = "datum.itemsets < 1e6 ? format(datum.itemsets, ',d') : format(datum.itemsets, '.3~s')"
    numbers = {"type": "text", "dy": -7, "color": "black", "text": {"expr": count}}
    return titled("Itemsets by length", "All that were mined, whatever the filters.") | {
        "data": {"values": [{"length": length, "itemsets": float(total)} for length, total in totals]},
        "height": 390,
        "encoding": {
            "x": {
                "field": "length",
                "title": "items in the itemset",
                "axis": {"labelAngle": 0, "labelOverlap": True},
            },
            "y": quantity(
                "itemsets", axis={"labelExpr": "format(datum.value, '~s')", "tickCount": 5, "tickMinStep": 1}
            ),
            "tooltip": [quantity("length"), quantity("itemsets", format=",")],
        },
        "layer": [
            {"mark": {"type": "bar", "width": {"band": 0.8}}},
            {"mark": numbers | {"opacity": {"expr": f"room / {len(totals)} > 50 ? 1 : 0"}}},
        ],
    }


def membership_curves(column: str, values: Sequence[float], curves: dict[str, list[float]]) -> Chart:
    sets = [{"set": name, "value": values, "membership": shares} for name, shares in curves.items()]
    return titled(f"Fuzzy sets of {column}", "How far a value belongs to each set.") | {
        "data": {"values": sets},
        "transform": [{"flatten": ["value", "membership"]}],
        "height": 150,
        "mark": {"type": "line", "strokeWidth": 2},
        "encoding": {
            "x": quantity("value", scale={"zero": False, "nice": False}, axis={"tickCount": 5}),
            "y": quantity("membership", axis={"values": [0, 0.5, 1]}),
            "color": {"field": "set", "sort": None, "legend": BELOW | {"title": None, "columns": 3}},
        },
    }


def time_by_rank(phases: Sequence[dict[str, Any]]) -> Chart:
    values = [
        {
            "rank": rank,
            "phase": phase["name"],
            "order": order,
            "seconds": seconds,
            "CPU": cpu,
            "waiting": waiting,
        }
        for order, phase in enumerate(phases)
        for rank, (seconds, cpu, waiting) in enumerate(
            zip(phase["elapsed_seconds"], phase["cpu_seconds"], phase["waiting_seconds"], strict=True)
        )
    ]
    n_ranks = len(phases[0]["elapsed_seconds"])
    legend = BELOW | {"title": None, "columns": {"expr": f"{IS_NARROW} ? 3 : 8"}}
    return titled("Time by rank and phase", "Elapsed time, waiting for other ranks included.") | {
        "data": {"values": values},
        "height": ROW["step"] * min(n_ranks, RANKS_AT_FULL_SIZE),
        "mark": "bar",
        "encoding": {
            "x": quantity("seconds", axis={"tickCount": 6}),
            "y": {"field": "rank", "type": "ordinal", "axis": {"labelOverlap": True}},
            "color": {"field": "phase", "sort": None, "scale": {"range": PHASE_COLOURS}, "legend": legend},
            "order": quantity("order"),
            "tooltip": [
                {"field": "phase"},
                *(quantity(name, format=".3f") for name in ("seconds", "CPU", "waiting")),
            ],
        },
    }
