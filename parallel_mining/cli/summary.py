"""Results as the commands show them."""

from parallel_mining.api.confirmed_rules import ConfirmedRules
from parallel_mining.api.display import aligned, rules_view
from parallel_mining.api.itemsets import Itemsets
from parallel_mining.api.rules import Rules
from parallel_mining.data.fuzzy_sets import FuzzySets
from parallel_mining.export.text import quoted_if_unsafe
from parallel_mining.patterns.units import in_rows


def describe_result(result: Itemsets | Rules | ConfirmedRules) -> str:
    """What was mined, and then the first rules, or how many itemsets there are of each length."""
    total = {"itemsets": result.n_itemsets} if isinstance(result, Itemsets) else {"rules": result.n_rules}
    parameters = dict(result.parameters)
    parameters["min_count"] = round(in_rows(parameters["min_count"], parameters), 3)
    sets, _ = parameters.pop("fuzzy_sets", {}), parameters.pop("row_weight", None)
    facts = {**total, "transactions": result.n_transactions} | {
        name.replace("_", " "): value
        for name, value in parameters.items()
        if value is not None and value is not False
    }
    width = max(map(len, facts))
    lines = [f"{_shown(name):<{width}}  {_shown(value)}" for name, value in facts.items()]
    if isinstance(result, Rules):
        table = rules_view(result.rule_set).lines()
    elif isinstance(result, ConfirmedRules):
        table = result.view().lines()
    else:
        totals = [(str(length), f"{total:,}") for length, total in result.totals_by_length.items()]
        table = aligned([("length", "itemsets"), *totals], n_numbers=2)
    return "\n".join([*lines, "", *sets_lines(sets), *(table if result else [])]).rstrip()


def sets_lines(sets: FuzzySets) -> list[str]:
    """A line for each column's fuzzy sets, and a blank one."""
    width = max((len(_shown(column)) for column in sets), default=0)
    lines = [
        f"  {_shown(column):<{width}}  "
        + ", ".join(
            f"{_shown(name)} {centre:.7g}" for name, centre in zip(own["names"], own["centres"], strict=True)
        )
        for column, own in sets.items()
    ]
    return ["Fuzzy sets and their centres:", *lines, ""] if sets else []


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    return quoted_if_unsafe(f"{value:,}" if type(value) is int else str(value))
