"""Results as the frames that mlxtend returns. Its frozensets are Python objects, so these are the slow way out."""

from typing import Any

import numpy as np
import pandas as pd

# mlxtend's last columns in its order, and what they are called here.
MEASURES = {
    "leverage": "leverage",
    "conviction": "conviction",
    "zhangs_metric": "zhang",
    "jaccard": "jaccard",
    "certainty": "certainty",
    "kulczynski": "kulczynski",
}
NEEDED = ["antecedent_count", "consequent_count", *MEASURES.values()]


def itemsets_frame(table: Any) -> Any:
    """As from `mlxtend.frequent_patterns.apriori` with `use_colnames=True`."""
    if table is None:
        return None
    return pd.DataFrame({"support": table["support"].to_numpy(), "itemsets": _frozensets(table["items"])})


def rules_frame(table: Any, n_baskets: int) -> Any:
    """As from `mlxtend.frequent_patterns.association_rules`. The table has the `NEEDED` columns."""
    if table is None:
        return None
    sides = ("antecedent", "consequent")
    return pd.DataFrame(
        {f"{side}s": _frozensets(table[side]) for side in sides}
        | {f"{side} support": table[f"{side}_count"].to_numpy() / n_baskets for side in sides}
        | {name: table[name].to_numpy() for name in ("support", "confidence", "lift")}
        | {"representativity": np.ones(len(table))}
        | {theirs: table[ours].to_numpy() for theirs, ours in MEASURES.items()}
    ).fillna({"conviction": np.inf, "zhangs_metric": 0, "certainty": 0})


def _frozensets(lists: Any) -> Any:
    return pd.Series(np.fromiter(map(frozenset, lists.to_pylist()), object, len(lists)))
