"""The itemset miners by name."""

import importlib

from parallel_mining.miners.problem import Problem

# Each is a module here with a collective `mine(problem)`, imported only when it is used.
ALGORITHMS = ("dci", "cba", "apriori", "fpgrowth")


def solve(problem: Problem, algorithm: str) -> str:
    """Mine with the named algorithm, or choose one for "auto". Returns the one that ran."""
    name = "dci" if algorithm == "auto" else algorithm
    importlib.import_module(f"{__package__}.{name}").mine(problem)
    return name
