"""Results as the commands show them."""

from parallel_mining.api.display import aligned, rules_view
from parallel_mining.api.itemsets import Itemsets
from parallel_mining.api.rules import Rules
from parallel_mining.export.text import UNSAFE_CHARACTER, quoted


def describe_result(result: Itemsets | Rules) -> str:
    """What was mined, and then the first rules, or how many itemsets there are of each length."""
    total = {"rules": result.n_rules} if isinstance(result, Rules) else {"itemsets": result.n_itemsets}
    facts = {**total, "transactions": result.n_transactions} | {
        name.replace("_", " "): value
        for name, value in result.parameters.items()
        if value is not None and value is not False
    }
    width = max(map(len, facts))
    lines = [f"{_shown(name):<{width}}  {_shown(value)}" for name, value in facts.items()]
    if isinstance(result, Rules):
        table = rules_view(result.rule_set).lines()
    else:
        totals = [(str(length), f"{total:,}") for length, total in result.totals_by_length.items()]
        table = aligned([("length", "itemsets"), *totals], n_numbers=2)
    return "\n".join([*lines, "", *table] if result else lines)


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    text = f"{value:,}" if type(value) is int else str(value)
    return quoted(text) if UNSAFE_CHARACTER.search(text) else text
