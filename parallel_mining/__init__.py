"""Exact frequent itemsets and association rules, on one core or a whole cluster."""

import importlib
from typing import TYPE_CHECKING, Any

from parallel_mining.errors import InputError as InputError
from parallel_mining.errors import LimitError as LimitError
from parallel_mining.errors import OutputError as OutputError
from parallel_mining.errors import PmineError as PmineError
from parallel_mining.importing import importing
from parallel_mining.version import VERSION

__version__ = VERSION

# Each name is imported on first use, since every rank of every command pays for what is imported here.
_HOMES = {
    "ConfirmedRules": "api.confirmed_rules",
    "Counts": "api.counts",
    "Itemsets": "api.itemsets",
    "Rules": "api.rules",
    "Transactions": "data.transactions",
    "convert": "api.convert",
    "count": "api.count",
    "fuzzy": "api.fuzzy",
    "generate": "api.generate",
    "load": "api.load",
    "memberships": "data.fuzzy_sets",
    "mine": "api.mine",
    "mine_rules": "api.mine_rules",
    "open_result": "api.open_result",
    "tertius": "api.tertius",
}
__all__ = ["InputError", "LimitError", "OutputError", "PmineError"]
__all__ += _HOMES

if TYPE_CHECKING:
    from parallel_mining.api.confirmed_rules import ConfirmedRules as ConfirmedRules
    from parallel_mining.api.convert import convert as convert
    from parallel_mining.api.count import count as count
    from parallel_mining.api.counts import Counts as Counts
    from parallel_mining.api.fuzzy import fuzzy as fuzzy
    from parallel_mining.api.generate import generate as generate
    from parallel_mining.api.itemsets import Itemsets as Itemsets
    from parallel_mining.api.load import load as load
    from parallel_mining.api.mine import mine as mine
    from parallel_mining.api.mine_rules import mine_rules as mine_rules
    from parallel_mining.api.open_result import open_result as open_result
    from parallel_mining.api.rules import Rules as Rules
    from parallel_mining.api.tertius import tertius as tertius
    from parallel_mining.data.fuzzy_sets import memberships as memberships
    from parallel_mining.data.transactions import Transactions as Transactions


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with importing():
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
