"""The charts of a scaling study, from the rows of its summary and of its phases."""

from collections.abc import Sequence
from typing import Any

from parallel_mining.export.charts.theme import COLOURS, GREY, Chart, themed

type Rows = Sequence[dict[str, Any]]

CHART_NAMES = ("time", "phases", "speed-up", "efficiency", "karp-flatt", "memory", "passes")
USES = {
    "compute": COLOURS[0],
    "I/O": COLOURS[2],
    "communication": COLOURS[1],
    "waiting": COLOURS[3],
    "start-up": GREY,
}
LINES = {"measured": [1, 0], "projected from CPU time": [6, 4], "ideal": [2, 3]}
MARKED = "more ranks than cores"


def study_charts(kind: str, summary: Rows, phases: Rows) -> dict[str, Chart]:
    across = "rows" if kind == "size-up" else "ranks"
    summary, phases = _with_series(summary, across), _with_series(phases, across)

    def curve(title: str, field: str, axis: dict[str, Any], ideal: Sequence[float] = ()) -> Chart:
        return _curve(
            f"{title}, {kind} scaling" if across == "ranks" else title, summary, across, field, axis, ideal
        )

    charts = {
        "time": curve("Time", "seconds", {"title": "seconds: median, least and most"}),
        "phases": _time_by_use(phases, across),
    }
    if across == "rows":
        charts["memory"] = curve(
            "Memory", "peak_memory_bytes", {"title": "peak bytes of a rank", "format": "~s"}
        )
        whole_numbers = list(range(max(row["passes"] for row in summary) + 1))
        charts["passes"] = curve(
            "Passes", "passes", {"title": "full reads of the input", "values": whole_numbers, "format": "d"}
        )
    else:
        ideal = [row["ranks"] / summary[0]["ranks"] for row in summary]
        gain = f"{'scaled ' * (kind == 'weak')}speed-up over {_ranks(summary[0])}"
        charts["speed-up"] = curve("Speed-up", "speed_up", {"title": gain}, ideal)
        charts["efficiency"] = curve(
            "Efficiency", "efficiency", {"title": "efficiency", "format": "%"}, [1] * len(ideal)
        )
        charts["karp-flatt"] = curve("Karp-Flatt metric", "karp_flatt", {"title": "serial fraction"})
    return {name: themed(chart) for name, chart in charts.items()}


def _ranks(row: dict[str, Any]) -> str:
    return f"{row['ranks']} rank{'s' * (row['ranks'] > 1)}"


def _with_series(rows: Rows, across: str) -> Rows:
    return [row | {"series": row["algorithm"] + f", {_ranks(row)}" * (across == "rows")} for row in rows]


def _curve(
    title: str, rows: Rows, across: str, field: str, axis: dict[str, Any], ideal: Sequence[float]
) -> Chart:
    """Projections are drawn only where the measurements cannot speak for themselves."""
    any_marked = any(row["oversubscribed"] for row in rows)
    lines = {"measured": [row[field] for row in rows], "ideal": ideal}
    if any_marked and f"projected_{field}" in rows[0]:
        lines["projected from CPU time"] = [row[f"projected_{field}"] for row in rows]
    drawn = [line for line in LINES if lines.get(line)]
    values = [
        {key: row[key] for key in (across, "series", "least_seconds", "most_seconds")}
        | {"line": line, "value": value, "cores": MARKED if row["oversubscribed"] else "a core each"}
        for line in drawn
        for row, value in zip(rows, lines[line], strict=True)
    ]
    colour = {"color": {"field": "series", "title": None, "sort": None}}
    dashes = {"domain": drawn, "range": [LINES[line] for line in drawn]}
    dash = {
        "strokeDash": {
            "field": "line",
            "scale": dashes,
            "legend": {"title": None, "symbolSize": 700} if len(drawn) > 1 else None,
        }
    }
    shapes = {"domain": ["a core each", MARKED], "range": ["circle", "triangle-up"]}
    shape = {"shape": {"field": "cores", "scale": shapes, "legend": {"title": None} if any_marked else None}}
    layers = [
        _layer(
            "datum.line == 'ideal'", {"type": "line", "color": GREY}, dash | {"detail": {"field": "series"}}
        ),
        _layer("datum.line != 'ideal'", {"type": "line"}, colour | dash),
        _layer(
            "datum.line == 'measured'",
            {"type": "point", "filled": True, "size": 90, "opacity": 1},
            colour | shape,
        ),
    ]
    if field == "seconds":
        spread = {"y": {"field": "least_seconds", "type": "quantitative"}, "y2": {"field": "most_seconds"}}
        layers.append(_layer("true", {"type": "rule"}, colour | spread))
    ticks = {"values": sorted({row[across] for row in rows}), "format": ",d", "labelOverlap": True}
    return {
        "title": title,
        "data": {"values": values},
        "encoding": {
            "x": {
                "field": across,
                "type": "quantitative",
                "axis": ticks | {"title": _heading(across)},
                "scale": {"nice": False, "zero": False, "padding": 14},
            },
            "y": {"field": "value", "type": "quantitative", "axis": axis},
        },
        "layer": layers,
    }


def _layer(condition: str, mark: dict[str, Any], encoding: dict[str, Any]) -> Chart:
    return {"transform": [{"filter": condition}], "mark": mark, "encoding": encoding}


def _heading(across: str) -> str:
    return "baskets" if across == "rows" else across


def _time_by_use(phases: Rows, across: str) -> Chart:
    values = [
        row
        | {"place": f"{row[across]:,}{'*' * row['oversubscribed']}", "order": list(USES).index(row["use"])}
        for row in phases
    ]
    note = f"; * {MARKED}" * any(row["oversubscribed"] for row in phases)
    return {
        "title": {"text": "Where the time goes", "subtitle": f"The average rank of the median run{note}"},
        "data": {"values": values},
        "mark": "bar",
        "width": {"step": 56},
        "encoding": {
            "facet": {"field": "series", "title": None, "sort": None, "columns": 3},
            "x": {"field": "place", "sort": None, "title": _heading(across), "axis": {"labelAngle": 0}},
            "y": {"field": "seconds", "aggregate": "sum", "title": "seconds"},
            "color": {
                "field": "use",
                "title": None,
                "scale": {"domain": list(USES), "range": list(USES.values())},
            },
            "order": {"field": "order"},
        },
    }
