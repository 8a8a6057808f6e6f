"""The look that all charts share."""

from typing import Any

type Chart = dict[str, Any]

SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"
# Okabe and Ito's palette, whose colours stay apart in the common kinds of colour blindness.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"]
GREY = "#8C8C8C"
THEME = {
    "background": "white",
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "padding": 12,
    "view": {"stroke": None, "continuousWidth": 440, "continuousHeight": 300},
    "title": {
        "anchor": "start",
        "fontSize": 15,
        "subtitleColor": "#555555",
        "subtitleFontSize": 11,
        "offset": 12,
    },
    "axis": {"gridColor": "#E8E8E8", "labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": "normal"},
    "legend": {"labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": "normal", "labelLimit": 260},
    "mark": {"color": COLOURS[0]},
    "range": {"category": COLOURS, "ramp": {"scheme": "viridis"}, "heatmap": {"scheme": "viridis"}},
}


def themed(chart: Chart) -> Chart:
    """A whole specification, as a page, a notebook or `save_chart` takes it."""
    return {"$schema": SCHEMA, "config": THEME} | chart
