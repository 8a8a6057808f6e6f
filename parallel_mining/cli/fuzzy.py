"""pmine fuzzy: fuzzy itemsets or rules of a table with numeric columns."""

import argparse
import json
from typing import Any

from parallel_mining.api.display import counted, rules_view, threshold_text
from parallel_mining.api.fuzzy import fuzzy_result, rule_keywords
from parallel_mining.api.fuzzy_options import FuzzyOptions
from parallel_mining.api.itemsets import Itemsets
from parallel_mining.cli.mine import NO_ITEMSETS, methods_text
from parallel_mining.cli.options import add_resource_options, whole_number
from parallel_mining.cli.reading import add_input, add_reader_options, reader_options
from parallel_mining.cli.rules import NO_RULES, add_rule_options
from parallel_mining.cli.running import add_output_options, running, sum_up, write_stats
from parallel_mining.cli.summary import sets_lines
from parallel_mining.cluster.team import Team
from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import InputError
from parallel_mining.export.outputs import check_writable
from parallel_mining.patterns.result import DEFAULT_MOST_ITEMSETS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser, "a table, or a store made from one")
    add_output_options(parser)
    number: dict[str, Any] = {"type": whole_number, "metavar": "N"}
    add = parser.add_argument_group("threshold (give one)").add_argument
    add("--min-support", metavar="S", help="the least mean membership, such as 0.1 or 10%%")
    add("--min-count", **number, help="the least sum of memberships, in rows")
    add = parser.add_argument_group("fuzzy sets").add_argument
    add("--sets", **number, default=3, help="how many to fit to each numeric column (default: 3)")
    add("--fuzzy-sets", metavar="FILE", help="take sets from JSON or a saved result, and fit only the rest")
    add("--save-sets", metavar="SETS.json", help="write the sets, to be edited and given to --fuzzy-sets")
    add("--fuzziness", type=float, metavar="M", help="c-means's exponent; near 1 is crisp (default: 2)")
    add("--min-membership", metavar="U", default=0.1, help="a lower membership counts as 0 (default: 0.1)")
    add = parser.add_argument_group("mining").add_argument
    add("--t-norm", metavar="NAME", default="min", help="min (the default), product or lukasiewicz")
    add("--algorithm", metavar="armor|apriori", default="armor", help="apriori is the row-by-row baseline")
    add("--max-length", **number, help="the most items in an itemset (default: no limit)")
    add(
        "--max-itemsets",
        **number,
        default=DEFAULT_MOST_ITEMSETS,
        help="stop past this many (default: one billion)",
    )
    add("--count-only", action="store_true", help="print just the number of itemsets")
    add_rule_options(parser)
    add_reader_options(parser)
    add_resource_options(parser)


def run(arguments: argparse.Namespace, team: Team) -> None:
    options, keywords = FuzzyOptions.among(vars(arguments)), dict(vars(arguments))
    # Without rules, --sort orders the itemsets.
    sort = keywords.pop("sort") if arguments.min_confidence is None and arguments.sort == "count" else None
    of_rules = rule_keywords(keywords)
    if arguments.count_only and (arguments.output or of_rules):
        raise InputError("--count-only keeps no itemsets for -o or for rules; leave it out")
    inputs = [*arguments.inputs, *filter(None, [arguments.fuzzy_sets])]
    with running(arguments, team, *inputs) as job:
        if arguments.save_sets and team.is_root:
            check_writable(arguments.save_sets)
        itemsets = Itemsets(fuzzy_result(job, arguments.input, options, reader_options(arguments)))
        rules, rows = itemsets.rules(**of_rules) if of_rules else None, None
        sets = itemsets.parameters["fuzzy_sets"]
        with job.journal.phase("writing"):
            if arguments.output and rules is not None:
                rules.save(arguments.output)
            elif arguments.output:
                itemsets.save(arguments.output, sort=sort)
            elif not arguments.count_only:
                view = itemsets.view() if rules is None else rules_view(rules.rule_set)
                rows = "\n".join([*sets_lines(sets), view.summary(NO_RULES if of_rules else NO_ITEMSETS)])
            if arguments.save_sets and team.is_root:
                with whole_file(arguments.save_sets) as file:
                    file.write(json.dumps(sets, indent=2, ensure_ascii=False).encode() + b"\n")
        if arguments.stats:
            about = {"digest": itemsets.digest, "fuzzy_sets": sets}
            about |= {} if rules is None else {"rules": len(rules)}
            write_stats(arguments.stats, itemsets.stats | about, job)
    found = (
        counted(itemsets.n_itemsets, "fuzzy itemset") if rules is None else counted(len(rules), "fuzzy rule")
    )
    how = methods_text(itemsets.stats)
    if rows is None:
        how = "\n".join([how, *sets_lines(sets)]).rstrip()
    sum_up(arguments, job, f"{found} {threshold_text(itemsets)}", how, rows)
    if arguments.count_only and team.is_root:
        print(itemsets.n_itemsets)
