"""Exact frequent itemsets and association rules, on one core or a whole cluster."""

__version__ = "0.1.0"
