"""Rules from data in one step."""

from dataclasses import fields, replace
from typing import Any

from parallel_mining.api.mine import mine_result, transactions_to_mine
from parallel_mining.api.mining_options import MiningOptions, labels_in
from parallel_mining.api.rule_making import rules_of
from parallel_mining.api.rule_options import RuleOptions
from parallel_mining.api.rules import Rules
from parallel_mining.api.thresholds import Share, at_least_one
from parallel_mining.cluster.job import Job
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.transactions import Transactions
from parallel_mining.errors import InputError
from parallel_mining.patterns.result import DEFAULT_MOST_ITEMSETS, Result
from parallel_mining.patterns.rule_set import RuleSet

MINING_KEYWORDS = [
    option.name for option in fields(MiningOptions) if option.init and option.name != "count_only"
]
READER_KEYWORDS = [option.name for option in fields(ReaderOptions)]
THRESHOLDS = ("min_support", "min_count", "top_k")
# The search for the best-supported rules starts with this many itemsets, and takes so many times more each turn.
FIRST_ITEMSETS = 1024
GROWTH = 4


def mine_rules(
    data: Any,
    min_support: Share | None = None,
    min_confidence: Share | None = None,
    *,
    top_rules: int | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    comm: Any = None,
    **options: Any,
) -> Rules:
    """Mine itemsets and make their rules. Takes the keywords of `mine` and of `Itemsets.rules`.

    Here `antecedent` and `consequent` also cut the search for itemsets. In place of a threshold, `top_rules`
    asks for that many best-supported rules, and any that tie with the last.
    """
    job = Job.start(comm, threads, memory)
    with job.team.together():
        keywords = {"min_support": min_support, "min_confidence": min_confidence, **options}
        return Rules(rules_from_data(job, data, top_rules, keywords)[1])


def rules_from_data(
    job: Job, data: Any, top_rules: int | None, keywords: dict[str, Any]
) -> tuple[Result, RuleSet]:
    """The itemsets and their rules. Collective."""
    given = {name: value for name, value in keywords.items() if value is not None}
    mining, reading = (
        {name: given.pop(name) for name in names if name in given}
        for names in (MINING_KEYWORDS, READER_KEYWORDS)
    )
    options = RuleOptions.of(given)
    options.required_confidence()
    if (top_rules is None) != any(name in mining for name in THRESHOLDS):
        raise InputError(
            "give one threshold: --min-support (such as 0.01 or 1%), --min-count (such as 50), "
            "--top-k (such as 100) or --top-rules (such as 10)"
        )
    if top_rules is not None:
        top_rules, mining["top_k"] = at_least_one(top_rules, "--top-rules"), FIRST_ITEMSETS
    placed = {label: option for option, labels in options.placed_items.items() for label in labels}
    if both := [label for label in labels_in(mining.get("exclude")) if label in placed]:
        raise InputError(f"{placed[both[0]]} and --exclude both name {both[0]!r}, so no rule can qualify")
    mining["include"] = [*labels_in(mining.get("include")), *placed]
    mining_options = MiningOptions.among({"max_itemsets": DEFAULT_MOST_ITEMSETS} | mining)

    transactions = transactions_to_mine(job, data, mining_options, reading)
    mining_options.concentrator = None
    for option, labels in options.placed_items.items():
        transactions.catalogue.labels.ids_of(labels, option)
    if top_rules:
        min_count = _count_of_last(job, transactions, mining_options, options, top_rules)
        mining_options = replace(mining_options, top_k=None, min_count=min_count)
    result = mine_result(job, transactions, mining_options, {})
    result.parameters["top_rules"] = top_rules
    rules = rules_of(result, options)
    return result, replace(rules, stats=rules.stats | {"phases": job.journal.phases()})


def _count_of_last(
    job: Job, transactions: Transactions, mining: MiningOptions, options: RuleOptions, n_wanted: int
) -> int:
    """The count of the last of the best-supported rules, or 1 if there are not so many."""
    options = replace(options, significance=None, adjust=None, sort=None, top=n_wanted, max_rules=None)
    mining = replace(mining, checkpoint=None)
    while True:
        result = mine_result(job, transactions, mining, {})
        rules = rules_of(result, options)
        if rules.n_rules == n_wanted:
            last = [int(batch.counts[0]) for batch in rules.between(n_wanted - 1, n_wanted)]
            return job.team.broadcast(last)[0]
        if result.n_itemsets < (mining.top_k or 0):
            return 1
        mining = replace(mining, top_k=result.n_itemsets * GROWTH)
