"""What lets one chart suit a phone, a laptop and a paper. Expressions may read `room`, the whole width."""

import re
import textwrap
from typing import Any

from parallel_mining.export.charts.theme import Chart, themed
from parallel_mining.export.text import quoted_if_unsafe

USUAL_WIDTH = 680
IS_NARROW = "room < 460"
# A row with space for a label of two lines.
ROW = {"step": 26}
# Labels are often in capitals.
LABEL_CHARACTER_WIDTH, PROSE_CHARACTER_WIDTH = 7.2, 5.6
BELOW = {"orient": "bottom", "direction": "horizontal", "titleOrient": "top", "padding": 4}
OBJECT_PROPERTY = re.compile(
    r"__[a-zA-Z]+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf"
)
PERCENT = ".3~p"


def fitted(chart: Chart, width: int = USUAL_WIDTH) -> Chart:
    """A whole specification that takes this width, labels and all."""
    sizing = {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}
    return themed(chart | sizing | {"params": [{"name": "room", "value": width}, *chart.get("params", [])]})


def titled(text: str, subtitle: str) -> Chart:
    return {"title": {"text": text, "subtitle": subtitle}}


def with_lines_of_subtitle(chart: Chart, width: int) -> Chart:
    """Vega breaks no lines, and would squeeze the chart to make room for a long one."""
    lines = textwrap.wrap(chart["title"]["subtitle"], int(width / PROSE_CHARACTER_WIDTH))
    return chart | {"title": chart["title"] | {"subtitle": lines}}


def drawn_name(label: str) -> str:
    """Vega groups rows in plain objects, so a label that names one of their properties gets an unseen space."""
    return label + " " if OBJECT_PROPERTY.fullmatch(label) else quoted_if_unsafe(label)


def ends_legend(channel: str, number_format: str) -> dict[str, Any]:
    """A legend of the least and the greatest value, which fits any width and any range."""
    ends = f"domain('{channel}')"
    return BELOW | {
        "values": {"expr": f"span({ends}) ? {ends} : slice({ends}, 1)"},
        "labelExpr": f"format(datum.value, '{number_format}')",
    }


def wrapped(text: str, pixels: str) -> str:
    """An expression for the text, broken once at a space if it is wider than this."""
    n_fitting = f"({pixels}) / {LABEL_CHARACTER_WIDTH}"
    cut = f"lastindexof(slice({text}, 0, {n_fitting} + 1), ' ')"
    return f"length({text}) > {n_fitting} && {cut} > 0 ? [slice({text}, 0, {cut}), slice({text}, {cut} + 1)] : {text}"


def label_axis(share: float) -> dict[str, Any]:
    """A vertical axis of users' labels, which get at most this share of the width."""
    pixels = f"room * {share}"
    lines = wrapped("datum.value", pixels)
    return {
        "labelExpr": lines,
        "labelLimit": {"expr": pixels},
        "labelLineHeight": 11,
        "labelOffset": {"expr": f"isArray({lines}) ? -5 : 0"},
        "labelPadding": 6,
        "maxExtent": 1000,
        "ticks": False,
        "domain": False,
    }


def calculated(**expressions: str) -> list[Chart]:
    return [{"calculate": expression, "as": name} for name, expression in expressions.items()]


def shared(name: str, operation: str, field: str, *among: str) -> Chart:
    """Gives each row an aggregate of the rows that agree with it in the fields `among`."""
    return {"joinaggregate": [{"op": operation, "field": field, "as": name}], "groupby": among}


def ranked(name: str, by: list[str], *among: str) -> Chart:
    """Numbers the distinct values of the fields `by` from 1. A minus before a field makes it fall."""
    order = [
        {"field": field.lstrip("-"), "order": "descending" if field[0] == "-" else "ascending"}
        for field in by
    ]
    return {"window": [{"op": "dense_rank", "as": name}], "sort": order, "groupby": among}


def quantity(field: str, **details: Any) -> dict[str, Any]:
    return {"field": field, "type": "quantitative", "title": field.replace("_", " ")} | details
