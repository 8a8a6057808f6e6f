"""pmine rules: association rules, from data or from a saved result."""

import argparse
from typing import Any

from parallel_mining.api.display import counted, rules_view, threshold_text
from parallel_mining.api.itemsets import Itemsets
from parallel_mining.api.mine_rules import MINING_KEYWORDS, READER_KEYWORDS, rules_from_data
from parallel_mining.api.open_result import is_saved_result, saved_result
from parallel_mining.api.rule_making import require_reach
from parallel_mining.api.rule_options import BOUND_KEYWORDS, KEYWORDS, RuleOptions
from parallel_mining.api.rules import Rules
from parallel_mining.cli.mine import add_checkpoint_option, add_mining_options
from parallel_mining.cli.options import add_resource_options, whole_number
from parallel_mining.cli.reading import add_input, add_reader_options
from parallel_mining.cli.running import add_output_options, running, sum_up, write_stats
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError
from parallel_mining.patterns.measures import FORMULAS
from parallel_mining.patterns.units import row_weight

NO_RULES = "No rule qualifies; try a lower threshold or a lower --min-confidence."
# The values of mining options that were not given.
DEFAULTS = (None, False, "auto", "all")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser, "what `pmine mine` takes, or saved itemsets or rules (no threshold)")
    add_output_options(parser)
    add_mining_options(parser).add_argument(
        "--top-rules", type=whole_number, metavar="N", help="the N best-supported rules, and any that tie"
    )
    add_checkpoint_option(parser)
    add_rule_options(parser)
    add_reader_options(parser)
    add_resource_options(parser)


def add_rule_options(parser: argparse.ArgumentParser) -> None:
    number: dict[str, Any] = {"type": whole_number, "metavar": "N"}
    items: dict[str, Any] = {"action": "append", "metavar": "ITEM"}
    group = parser.add_argument_group(
        "rules", f"Like --min-lift, --min-MEASURE and --max-MEASURE bound any of: {', '.join(FORMULAS)}."
    )
    group.add_argument("--min-confidence", metavar="C", help="the least confidence, such as 0.8 or 80%%")
    group.add_argument("--min-lift", metavar="X", help="the least lift")
    for keyword in BOUND_KEYWORDS:
        if keyword not in ("min_confidence", "min_lift", "min_support", "min_count"):
            flags = {f"--{keyword.replace('_', '-')}": None, f"--{keyword.replace('_', '-', 1)}": None}
            group.add_argument(*flags, help=argparse.SUPPRESS)
    group.add_argument(
        "--max-consequent", **number, help="the most items in a consequent (default: no limit)"
    )
    group.add_argument("--antecedent", **items, help="only rules with this item on the left; may be repeated")
    group.add_argument(
        "--consequent", **items, help="only rules with this item on the right; may be repeated"
    )
    group.add_argument(
        "--measures", metavar="A,B|all", help="columns beyond count, support, confidence and lift"
    )
    group.add_argument(
        "--significance", metavar="ALPHA", help="only rules that pass Fisher's test at this level"
    )
    group.add_argument(
        "--adjust", metavar="holm|bonferroni|bh", help="for the number of tests (default: holm)"
    )
    group.add_argument(
        "--non-redundant", action="store_true", help="only rules that beat all more general ones"
    )
    group.add_argument("--sort", metavar="MEASURE", help="best first by this (default: count)")
    group.add_argument("--top", **number, help="keep this many from the start of the order")
    group.add_argument("--max-rules", **number, help="stop past this many (default: one billion)")


def run(arguments: argparse.Namespace, team: Team) -> None:
    with running(arguments, team, *arguments.inputs) as job:
        if team.broadcast(team.is_root and is_saved_result(arguments.input)):
            itemsets, rules = _from_saved(arguments, job)
        else:
            keywords = {
                name: vars(arguments).get(name) for name in (*KEYWORDS, *MINING_KEYWORDS, *READER_KEYWORDS)
            }
            result, rule_set = rules_from_data(job, arguments.input, arguments.top_rules, keywords)
            itemsets, rules = Itemsets(result), Rules(rule_set)
        with job.journal.phase("writing"):
            if arguments.output:
                rules.save(arguments.output)
        if arguments.stats:
            of_run = {
                "rules": len(rules),
                "ranks": team.size,
                "threads": job.threads,
                "passes": job.journal.passes,
            }
            digest = {} if itemsets is None else {"digest": itemsets.digest}
            write_stats(arguments.stats, rules.stats | digest | of_run, job)
    found = f"{counted(len(rules), 'rule')} {threshold_text(rules)}"
    sum_up(
        arguments, job, found, rows=None if arguments.output else rules_view(rules.rule_set).summary(NO_RULES)
    )


def _from_saved(arguments: argparse.Namespace, job: Job) -> tuple[Itemsets | None, Rules]:
    for name in (*MINING_KEYWORDS, "top_rules"):
        if name not in (*KEYWORDS, "max_itemsets") and vars(arguments).get(name) not in DEFAULTS:
            raise InputError(
                f"--{name.replace('_', '-')} is for mining, and {arguments.input} is a saved result; "
                "leave it out, or make the rules from the data"
            )
    keywords = {name: getattr(arguments, name) for name in KEYWORDS}
    with job.journal.phase("loading"):
        saved = saved_result(arguments.input, job, arguments.max_itemsets)
    if isinstance(saved, Itemsets):
        return saved, saved.rules(**keywords)
    options = RuleOptions.of(keywords, row_weight(saved.parameters))
    require_reach(saved.parameters, saved.rule_set.n_rows, options)
    return None, saved.filter(**keywords)
