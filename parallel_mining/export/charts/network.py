"""The strongest rules as a network in three columns: antecedents' items, rules, and consequents' items.

Each node has a row to itself and the links are limited, so labels cannot collide and no hairball can form.
"""

from typing import Any

from parallel_mining.export.charts.layout import (
    IS_NARROW,
    PERCENT,
    ROW,
    calculated,
    quantity,
    ranked,
    shared,
    titled,
    wrapped,
)
from parallel_mining.export.charts.patterns import Roles, circle_size, strength_colour
from parallel_mining.export.charts.theme import Chart

MOST_RULES, MOST_LINKS, RULES_PER_ITEM = 16, 48, 2
# The part of the width that each column of labels takes.
MARGIN = f"({IS_NARROW} ? 0.35 : 0.25)"
IS_LEFT = "datum.side == 'antecedent'"


def network(roles: Roles) -> Chart:
    colour = strength_colour(roles)
    pixels = f"{MARGIN} * room - 16"
    lines = wrapped("datum.label", pixels)
    links = {
        "transform": [
            *calculated(bend="[0, 1, 2, 3]"),
            {"flatten": ["bend"]},
            *calculated(
                x="lerp([datum.edge, 0.5], [0, 0.5, 0.5, 1][datum.bend])",
                y="datum.bend < 2 ? datum.item_row : datum.rule_row",
            ),
        ],
        "mark": {"type": "line", "interpolate": "basis", "strokeWidth": 1.5, "aria": False},
        "encoding": _at("x", "y")
        | {
            "detail": [{"field": field} for field in ("rank", "end")],
            "order": quantity("bend"),
            "stroke": colour | {"legend": None},
            "opacity": {"condition": {"param": "pointed", "value": 0.75}, "value": 0.12},
        },
    }
    rules = {
        "params": [{"name": "pointed", "select": {"type": "point", "fields": ["rank"], "on": "pointerover"}}],
        "transform": [
            *_first_of("end", "rank"),
            *calculated(x="0.5"),
        ],
        "mark": {"type": "circle", "opacity": 1, "tooltip": {"content": "data"}},
        "encoding": _at("x", "rule_row")
        | {
            "color": colour,
            "size": circle_size(roles.share, PERCENT, 90),
        },
    }
    ends = {"type": "point", "filled": True, "color": "#444444", "opacity": 1, "aria": False}
    labels = {
        "type": "text",
        "text": {"expr": lines},
        "align": {"expr": f"{IS_LEFT} ? 'right' : 'left'"},
        "dx": {"expr": f"{IS_LEFT} ? -8 : 8"},
        "dy": {"expr": f"isArray({lines}) ? -5 : 0"},
        "limit": {"expr": pixels},
        "lineHeight": 11,
        "color": "black",
    }
    items = {
        "transform": [
            *_first_of("rank", "end"),
            *calculated(is_item="true"),
        ],
        "encoding": _at("edge", "item_row"),
        "layer": [
            {"mark": ends | {"shape": {"expr": f"{IS_LEFT} ? 'circle' : 'triangle-right'"}, "size": 50}},
            {"mark": labels, "encoding": {"tooltip": [{"field": "label", "title": "item"}]}},
        ],
    }
    about = (
        "Items lead through a rule (circle) to its outcome. "
        f"Each rule is among the top {RULES_PER_ITEM} by {roles.strength} for one of its items."
    )
    return titled("Network of the strongest rules", about) | {
        "height": ROW,
        "transform": _strongest(roles) + _placed(),
        "layer": [links, rules, items],
    }


def _at(x: str, row: str) -> dict[str, Any]:
    return {
        "x": quantity(x, scale={"domain": [0, 1]}, axis=None),
        "y": {"field": row, "type": "ordinal", "axis": None},
    }


def _first_of(field: str, among: str) -> list[Chart]:
    """Of the rows that agree in `among`, keeps the one with the least `field`."""
    return [ranked("turn", [field], among), {"filter": "datum.turn == 1"}]


def _strongest(roles: Roles) -> list[Chart]:
    """Without the limits, the splits of one long itemset would fill the picture."""
    both_sides = r"join(datum.antecedent, '\n') + '\n' + join(datum.consequent, '\n')"
    return [
        roles.drawable,
        ranked("rank", [f"-{roles.strength}", f"-{roles.quality}", "id"]),
        *calculated(members=rf"sort(split({both_sides}, '\n'))", itemset=r"join(datum.members, '\n')"),
        *_first_of("rank", "itemset"),
        {"flatten": ["members"], "as": ["member"]},
        ranked("rival", ["rank"], "member"),
        {"filter": f"datum.member != '' && datum.rival <= {RULES_PER_ITEM}"},
        *_first_of("member", "rank"),
        *calculated(outcome=roles.consequent, links="length(datum.antecedent) + length(datum.consequent)"),
        {
            "window": [{"op": "sum", "field": "links", "as": "n_links"}, {"op": "count", "as": "n_rules"}],
            "sort": [{"field": "rank"}],
        },
        {"filter": f"datum.n_rules == 1 || datum.n_rules <= {MOST_RULES} && datum.n_links <= {MOST_LINKS}"},
    ]


def _placed() -> list[Chart]:
    """A row for each link. Rules that share items stand together, and an item stands level with its rules."""
    return [
        {"fold": ["antecedent", "consequent"], "as": ["side", "label"]},
        {"flatten": ["label"]},
        *calculated(end="datum.side + datum.label"),
        shared("item_group", "min", "rank", "label"),
        shared("group", "min", "item_group", "rank"),
        shared("lead", "min", "rank", "outcome"),
        shared("outcome_group", "min", "group", "outcome"),
        ranked("rule_place", ["outcome_group", "lead", "rank"]),
        shared("pull", "mean", "rule_place", "end"),
        ranked("item_place", ["pull", "label"], "side"),
        shared("n_on_side", "max", "item_place", "side"),
        shared("most_on_side", "max", "item_place"),
        shared("n_placed", "max", "rule_place"),
        *calculated(
            n_rows="max(datum.most_on_side, datum.n_placed)",
            item_row="floor((datum.item_place - 0.5) * datum.n_rows / datum.n_on_side)",
            rule_row="floor((datum.rule_place - 0.5) * datum.n_rows / datum.n_placed)",
            edge=f"{IS_LEFT} ? {MARGIN} : 1 - {MARGIN}",
        ),
    ]
