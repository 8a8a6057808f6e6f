"""Charts of rules and itemsets.

A row of their data has an `id`, its measures, and lists of labels: `antecedent` and `consequent`, or `items`.
All grouping and ranking is in the specifications, so that the page can redraw them from any rows.
"""

from typing import Any, NamedTuple

from parallel_mining.export.charts.layout import (
    IS_NARROW,
    PERCENT,
    ROW,
    calculated,
    ends_legend,
    label_axis,
    quantity,
    ranked,
    shared,
    titled,
)
from parallel_mining.export.charts.theme import GREY, Chart
from parallel_mining.patterns.measures import PERCENTAGES


class Roles(NamedTuple):
    """The measures that a kind of rule is drawn by. `scale` is that of the share and the strength."""

    share: str
    quality: str
    strength: str
    scale: str
    joiner: str

    @property
    def drawable(self) -> Chart:
        """A rule that was evaluated on other data may never hold there, and 0 has no place on a log scale."""
        return {"filter": f"datum.{self.strength} > 0" if self.scale == "log" else "true"}

    @property
    def consequent(self) -> str:
        return f"join(datum.consequent, '{self.joiner}')"


ASSOCIATION = Roles("support", "confidence", "lift", "log", ", ")
TERTIUS = Roles("counter_rate", "confirmation", "confirmation", "linear", " or ")
DRAWN = {*ASSOCIATION[:3], *TERTIUS[:3]}
MATRIX_ROWS, TOP_ITEMSETS = 14, 14
POINTS = {"type": "circle", "aria": False, "tooltip": {"content": "data"}}
# Few points are drawn large and solid, and many so that they show through one another.
CROWDING = [shared("crowd", "count", "id")]
BY_CROWD = {
    "size": {"expr": "datum.crowd > 2000 ? 18 : datum.crowd > 200 ? 36 : 80"},
    "opacity": {"expr": "datum.crowd > 200 ? 0.7 : 0.9"},
}
BRUSH = {"params": [{"name": "brush", "select": "interval"}]}


def strength_colour(roles: Roles) -> dict[str, Any]:
    """Viridis, darker for stronger, without the yellow that is lost on white."""
    scale = {"type": roles.scale, "scheme": {"name": "viridis", "extent": [0.86, 0]}}
    bar = {"gradientLength": {"expr": f"{IS_NARROW} ? 90 : 140"}, "gradientThickness": 10}
    return quantity(roles.strength, scale=scale, legend=ends_legend("color", ",.3~r") | bar)


def circle_size(field: str, number_format: str, smallest: int) -> dict[str, Any]:
    legend = ends_legend("size", number_format) | {"symbolFillColor": GREY}
    return quantity(field, scale={"range": [smallest, 380], "zero": False}, legend=legend)


def rule_scatter(roles: Roles) -> Chart:
    share, quality, strength, scale, _ = roles
    return BRUSH | {
        **titled(
            f"{share} and {quality}".replace("_", " ").capitalize(),
            f"A point is a rule. Darker ones have higher {strength}.",
        ),
        "height": 440,
        "transform": [roles.drawable, *CROWDING],
        "mark": POINTS | BY_CROWD,
        "encoding": {
            "x": _share_axis(share, scale),
            "y": quantity(
                quality,
                scale={"zero": False, "nice": False, "padding": 10},
                axis={"format": PERCENT if quality in PERCENTAGES else ".3~f", "tickCount": 6},
            ),
            "color": strength_colour(roles),
            "order": quantity(strength),
        },
    }


def itemset_scatter() -> Chart:
    return {
        **titled("Support by length", "A point is an itemset, moved a little up or down to show the others."),
        "height": 364,
        "transform": CROWDING
        + calculated(length="length(datum.items) + (datum.id * 0.618034 % 1 - 0.5) * 0.6"),
        "mark": POINTS | BY_CROWD,
        "encoding": {
            "x": _share_axis("support", "log"),
            "y": quantity(
                "length",
                title="items in the itemset",
                scale={"zero": False, "nice": False, "padding": 16},
                axis={"format": "d", "tickMinStep": 1},
            ),
        },
    }


def top_itemsets() -> Chart:
    return {
        **titled("Commonest combinations", "Itemsets of two or more items come first."),
        "height": ROW,
        "transform": [
            *calculated(alone="length(datum.items) == 1"),
            ranked("place", ["alone", "id"]),
            {"filter": f"datum.place <= {TOP_ITEMSETS}"},
            *calculated(itemset="join(datum.items, ' + ')"),
        ],
        "mark": {"type": "bar", "height": {"band": 0.7}, "tooltip": {"content": "data"}},
        "encoding": {
            "x": quantity("support", stack=None, axis={"format": PERCENT, "tickCount": 4}),
            "y": {"field": "itemset", "title": None, "sort": {"field": "place"}, "axis": label_axis(0.58)},
        },
    }


def grouped_matrix(roles: Roles) -> Chart:
    """Rows are sorted by the column that they have most rules in, which brings blocks to the diagonal."""
    colour = strength_colour(roles) | {"title": f"mean {roles.strength}"}
    # They lean over the free corner above the rows' labels.
    slanted = {
        "orient": "top",
        "labelAngle": 52,
        "labelAlign": "right",
        "labelBaseline": "middle",
        "labelLimit": {"expr": "min(room * 0.55, 240)"},
        "labelPadding": 6,
        "grid": True,
        "ticks": False,
        "domain": False,
    }
    return {
        **titled(
            "Grouped matrix",
            "A circle is the rules that lead from the item on the left to the outcome above.",
        ),
        "height": ROW,
        "transform": [
            roles.drawable,
            {"filter": "length(datum.antecedent) && length(datum.consequent)"},
            *calculated(outcome=roles.consequent),
            shared("in_column", "count", "id", "outcome"),
            ranked("column", ["-in_column", "outcome"]),
            {"filter": f"datum.column <= ({IS_NARROW} ? 7 : 10)"},
            {"flatten": ["antecedent"], "as": ["label"]},
            {
                "aggregate": [
                    {"op": "count", "as": "rules"},
                    {"op": "mean", "field": roles.strength, "as": roles.strength},
                ],
                "groupby": ["label", "outcome", "column"],
            },
            # Each column's leading items are taken in turn, so that none is left empty.
            ranked("in_turn", ["-rules", "label"], "outcome"),
            shared("turn", "min", "in_turn", "label"),
            shared("in_row", "sum", "rules", "label"),
            ranked("row", ["turn", "-in_row", "label"]),
            {"filter": f"datum.row <= {MATRIX_ROWS}"},
            shared("home", "min", "row", "outcome"),
            ranked("across", ["home", "column"]),
            *calculated(pull="datum.across * datum.rules / datum.in_row"),
            shared("down", "sum", "pull", "label"),
        ],
        "mark": {"type": "circle", "opacity": 1},
        "encoding": {
            "x": {
                "field": "outcome",
                "title": None,
                "sort": {"field": "across", "op": "min"},
                "axis": slanted,
            },
            "y": {
                "field": "label",
                "title": None,
                "sort": {"field": "down", "op": "min"},
                "axis": label_axis(0.36) | {"grid": True},
            },
            "size": circle_size("rules", ",d", 30),
            "color": colour,
            "tooltip": [
                {"field": "label", "title": "if"},
                {"field": "outcome", "title": "then"},
                quantity("rules", format=",d"),
                quantity(roles.strength, title=colour["title"], format=".3~f"),
            ],
        },
    }


def _share_axis(field: str, scale: str) -> dict[str, Any]:
    return quantity(
        field,
        title=field.replace("_", " ") + " (log scale)" * (scale == "log"),
        scale={"type": scale, "nice": False, "padding": 10},
        axis={"format": PERCENT, "labelOverlap": "greedy", "labelSeparation": 10, "labelFlush": False},
    )
