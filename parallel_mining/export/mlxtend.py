"""Results as the frames that mlxtend returns. Its frozensets are Python objects, so these are the slow way out."""

from typing import Any

import numpy as np
import pandas as pd


def itemsets_frame(table: Any) -> Any:
    """As from `mlxtend.frequent_patterns.apriori` with `use_colnames=True`."""
    if table is None:
        return None
    return pd.DataFrame({"support": table["support"].to_numpy(), "itemsets": _frozensets(table["items"])})


def _frozensets(lists: Any) -> Any:
    return pd.Series(np.fromiter(map(frozenset, lists.to_pylist()), object, len(lists)))
