"""pmine tertius: the best-confirmed rules of a table."""

import argparse
from typing import Any

from parallel_mining.api.display import counted
from parallel_mining.api.tertius import confirmed_rules
from parallel_mining.api.tertius_options import TertiusOptions
from parallel_mining.cli.options import add_resource_options, whole_number
from parallel_mining.cli.reading import add_reader_options, reader_options
from parallel_mining.cli.running import add_output_options, running, sum_up, write_stats
from parallel_mining.cluster.team import Team

# The ten best values and their ties usually fit.
RULES_SHOWN = 50
NO_RULES = "No rule qualifies; try a lower --min-confirmation or --min-frequency."
SWITCHES = {
    "--repeat-columns": "a column may come again with another value (-R)",
    "--horn": "one literal in the consequent (-H)",
    "--classification": "the consequent is one literal of the class column (-S)",
    "--keep-equivalent": "keep both a rule and its contrapositive (-E)",
    "--keep-same-clause": "keep rules that split a better rule's literals differently (-M)",
    "--keep-subsumed": "keep rules with a literal that removes no counter-instance (-T)",
    "--roc": "add the true and false positive rates (-O)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", metavar="TABLE", help="delimited text, ARFF, Parquet, or a store made from one"
    )
    add_output_options(parser)
    number: dict[str, Any] = {"type": whole_number, "metavar": "N"}
    add = parser.add_argument_group("rules (Weka's flags in brackets)").add_argument
    add("--top", **number, help="the N best confirmation values, with their ties (-K; default: 10)")
    add("--min-confirmation", metavar="C", help="every rule that reaches this, in place of --top (-C)")
    add("--literals", **number, default=4, help="the most literals in a rule (-L; default: 4)")
    add(
        "--min-frequency", metavar="F", default=0, help="the least share of rows for body and false head (-F)"
    )
    add("--max-counter-rate", metavar="R", default=1, help="the largest share of counter-instances (-N)")
    add("--negation", metavar="none|body|head|both", default="none", help="where `not` may stand (-G)")
    add("--missing", metavar="unknown|false|value", default="unknown", help="what a missing cell is (-I)")
    add("--class-column", metavar="NAME", help="the class for --classification (-c; default: the last)")
    for flag, meaning in SWITCHES.items():
        add(flag, action="store_true", help=meaning)
    add("--max-rules", "--max-itemsets", **number, help="stop past this many (default: one billion)")
    add_reader_options(parser)
    add_resource_options(parser)


def run(arguments: argparse.Namespace, team: Team) -> None:
    options = TertiusOptions.among(vars(arguments))
    with running(arguments, team, arguments.input) as job:
        rules = confirmed_rules(job, arguments.input, options, reader_options(arguments))
        with job.journal.phase("writing"):
            if arguments.output:
                rules.save(arguments.output)
        if arguments.stats:
            write_stats(arguments.stats, rules.stats | {"digest": rules.digest}, job)
    sum_up(
        arguments,
        job,
        f"{counted(len(rules), 'rule')} from {counted(rules.n_transactions, 'row')}",
        f"hypotheses counted: {rules.stats['hypotheses']:,}",
        rows=None if arguments.output else rules.view(RULES_SHOWN).summary(NO_RULES),
    )
