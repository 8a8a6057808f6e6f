"""Results as a person reads them in a terminal."""

from collections.abc import Sequence

from parallel_mining.api.itemsets import Itemsets
from parallel_mining.export.text import UNSAFE_CHARACTER, in_braces, quoted


def top_rows(itemsets: Itemsets, n: int = 10) -> str:
    """The most frequent itemsets, and how to get the rest. Collective."""
    if not itemsets:
        return "No itemset is frequent; try a lower threshold."
    rows = [
        (f"{count:,}", f"{100 * support:#.4g}%", "{" + ", ".join(map(in_braces, items)) + "}")
        for items, count, support in itemsets.top(n)
    ]
    lines = _aligned([("count", "support", "items"), *rows], n_numbers=2)
    if n_more := itemsets.n_itemsets - len(rows):
        lines.append(
            f"... and {n_more:,} more: get them all with -o FILE (.parquet, .csv, .jsonl, .txt, .h5) or -o -"
        )
    return "\n".join(lines)


def describe_result(itemsets: Itemsets) -> str:
    """What was mined, and how many itemsets there are of each length."""
    facts = {"itemsets": itemsets.n_itemsets, "transactions": itemsets.n_transactions} | {
        name.replace("_", " "): value
        for name, value in itemsets.parameters.items()
        if value is not None and value is not False
    }
    width = max(map(len, facts))
    lines = [f"{_shown(name):<{width}}  {_shown(value)}" for name, value in facts.items()]
    if totals := [(str(length), f"{total:,}") for length, total in itemsets.totals_by_length.items()]:
        lines += ["", *_aligned([("length", "itemsets"), *totals], n_numbers=2)]
    return "\n".join(lines)


def _shown(value: object) -> str:
    text = f"{value:,}" if type(value) is int else str(value)
    return quoted(text) if UNSAFE_CHARACTER.search(text) else text


def _aligned(rows: Sequence[Sequence[str]], n_numbers: int) -> list[str]:
    """The first columns are numbers, set to the right. Text comes last, where its width does not matter."""
    widths = [max(len(row[column]) for row in rows) for column in range(n_numbers)]
    return ["  ".join([*map(str.rjust, row, widths), *row[n_numbers:]]) for row in rows]
