"""Results as the commands show them."""

from parallel_mining.api.confirmed_rules import ConfirmedRules
from parallel_mining.api.display import aligned, rules_view
from parallel_mining.api.itemsets import Itemsets
from parallel_mining.api.rules import Rules
from parallel_mining.export.text import quoted_if_unsafe


def describe_result(result: Itemsets | Rules | ConfirmedRules) -> str:
    """What was mined, and then the first rules, or how many itemsets there are of each length."""
    total = {"itemsets": result.n_itemsets} if isinstance(result, Itemsets) else {"rules": result.n_rules}
    facts = {**total, "transactions": result.n_transactions} | {
        name.replace("_", " "): value
        for name, value in result.parameters.items()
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
    return "\n".join([*lines, "", *table] if result else lines)


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    return quoted_if_unsafe(f"{value:,}" if type(value) is int else str(value))
