"""Finding the best-confirmed rules of a table."""

from typing import Any

from parallel_mining.api.confirmed_rules import ConfirmedRules
from parallel_mining.api.load import transactions_of
from parallel_mining.api.tertius_options import TertiusOptions
from parallel_mining.api.thresholds import Share
from parallel_mining.cluster.job import Job
from parallel_mining.errors import InputError
from parallel_mining.miners.tertius import find_rules, sides_of
from parallel_mining.miners.tertius_literals import Vocabulary
from parallel_mining.patterns.confirmed import Confirmed
from parallel_mining.patterns.overview import commonest_items


def tertius(
    table: Any,
    top: int | None = None,
    literals: int = 4,
    *,
    min_confirmation: Share | None = None,
    min_frequency: Share = 0,
    max_counter_rate: Share = 1,
    negation: str = "none",
    missing: str = "unknown",
    repeat_columns: bool = False,
    horn: bool = False,
    classification: bool = False,
    class_column: str | None = None,
    keep_equivalent: bool = False,
    keep_same_clause: bool = False,
    keep_subsumed: bool = False,
    roc: bool = False,
    max_rules: int | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    comm: Any = None,
    **reader_options: Any,
) -> ConfirmedRules:
    """Find the rules `a and b => c or d` whose counter-instances fall furthest short of chance.

    Args:
        table: A table in any form that `load` accepts or returns; `reader_options` go to it.
        top: Keep the rules at this many best confirmation values, 10 by default, with all their ties.
        literals: The most literals in a rule, both sides together.
        min_confirmation: Keep every rule that reaches this, in place of `top`.
        min_frequency: The least share of rows where the antecedent holds, and where the consequent fails.
        max_counter_rate: The largest share of rows that may be counter-instances.
        negation: Where `not column=value` may stand: "none", "body", "head" or "both".
        missing: On a missing cell `column=value` is "unknown" or "false"; "value" also adds `column=?`.
        repeat_columns: A column may come again in a rule, with another value.
        horn: The consequent is one literal.
        classification: The consequent is one literal of the class column, which is kept out of antecedents.
        class_column: The class column; by default the last.
        keep_equivalent: Keep both a rule and its contrapositive.
        keep_same_clause: Keep rules that split a better rule's literals differently.
        keep_subsumed: Keep rules with a literal that removes no counter-instance.
        roc: Add the columns `true_positive_rate` and `false_positive_rate`.
        max_rules: Stop with `LimitError` past this many; one billion by default.
        memory: Working memory for each rank, such as "512M".
        threads: Threads for each rank; by default its cores.
        comm: An mpi4py communicator. The call is then collective, and every rank passes the same table.
    """
    keywords = dict(locals())
    job = Job.start(comm, threads, memory)
    with job.team.together():
        return confirmed_rules(job, table, TertiusOptions.among(keywords), reader_options)


def confirmed_rules(
    job: Job, table: Any, options: TertiusOptions, reader_options: dict[str, Any]
) -> ConfirmedRules:
    """Collective."""
    if not (reader_options.get("format") or reader_options.get("item")):
        reader_options = reader_options | {"format": "table"}
    with job.journal.phase("loading"):
        transactions = transactions_of(table, job, **reader_options)
    fingerprint, bias = transactions.catalogue.fingerprint, options.bias(len(transactions))
    if len(set(job.team.gather((fingerprint, bias, options.goal, options.language)))) > 1:
        raise InputError("the ranks were given different data or options; each must pass the same")
    vocabulary = Vocabulary(transactions, options.language)
    found, n_hypotheses = find_rules(job, vocabulary, bias, options.goal)
    parameters = {
        "input": transactions.name,
        "fingerprint": fingerprint,
        "algorithm": "tertius",
        "min_count": bias.min_count,
        **options.parameters,
    }
    catalogue = transactions.catalogue
    stats = {
        "transactions": len(transactions),
        "min_count": bias.min_count,
        "itemsets": 0,
        "rules": len(found.rules),
        "hypotheses": n_hypotheses,
        "algorithm": "tertius",
        "ranks": job.team.size,
        "threads": job.threads,
        "memory": job.memory,
        "passes": job.journal.passes,
        "levels": [],
        "phases": job.journal.phases(),
        "commonest_items": commonest_items(catalogue.labels, catalogue.item_counts, parameters),
    }
    sides = sides_of(found)
    rules = Confirmed(
        vocabulary.labels, *sides, found.confirmations, found.counts, len(transactions), parameters, stats
    )
    return ConfirmedRules(rules, job.team)
