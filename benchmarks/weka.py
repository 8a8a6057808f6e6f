"""Weka's Tertius: its options in pmine's words, and its printed rules."""

import re

WITH_VALUE = {
    "-K": ("top", int),
    "-L": ("literals", int),
    "-C": ("min_confirmation", str),
    "-F": ("min_frequency", str),
    "-N": ("max_counter_rate", str),
    "-G": ("negation", lambda code: ["none", "body", "head", "both"][int(code)]),
    "-I": ("missing", lambda code: ["unknown", "false", "value"][int(code)]),
    "-c": ("class_column", int),
}
SWITCHES = {
    "-R": "repeat_columns",
    "-H": "horn",
    "-S": "classification",
    "-E": "keep_equivalent",
    "-M": "keep_same_clause",
    "-T": "keep_subsumed",
    "-O": "roc",
}
RULE = re.compile(r"\d+\. /\* (.*) \*/ (.*) ==> (.*)")


def declared_values(arff):
    """Each nominal column's values."""
    declarations = re.findall(r"^@attribute\s+('.*?'|\S+)\s*\{(.*)\}", arff.read_text(), re.I | re.M)
    return {name.strip("'"): [v.strip("' ") for v in values.split(",")] for name, values in declarations}


def keywords_of(flags, arff):
    """The keywords of `pm.tertius` for Weka's flags. Weka's class is the first column by default."""
    keywords, words = {"class_column": 0}, iter(flags)
    for flag in words:
        if flag in SWITCHES:
            keywords[SWITCHES[flag]] = True
        else:
            name, convert = WITH_VALUE[flag]
            keywords[name] = convert(next(words))
    return keywords | {"class_column": list(declared_values(arff))[keywords["class_column"]]}


def printed_rules(text):
    """Each rule's antecedent, consequent and figures."""
    return [
        (_literals(body, " and "), _literals(head, " or "), figures.split())
        for figures, body, head in RULE.findall(text)
    ]


def _literals(side, word):
    # A column's name may hold the word too, but a value here does not.
    return [f"{column}={value}" for column, value in re.findall(rf"(.+?) = (\S+)(?:{word}|$)", side)]


def as_printed(rules):
    """pmine's rules, given as mappings, like those of `printed_rules`."""
    for rule in rules:
        rates = (
            ["true_positive_rate", "false_positive_rate"]
            if "true_positive_rate" in rule
            else ["counter_rate"]
        )
        yield (
            rule["antecedent"],
            rule["consequent"],
            [f"{rule[name]:.6f}" for name in ["confirmation", *rates]],
        )


def comparable(rules, arff, keywords):
    """Rules in a form that is the same for a contrapositive and for any order of ties."""

    def conditions(side, holds):
        """A literal as a column, a value and whether it is there. Of two values, one stands for both."""
        for literal in side:
            column, value = literal.removeprefix("not ").split("=")
            is_there = holds != literal.startswith("not ")
            pair = values[column] if len(values[column]) == 2 and "missing" not in keywords else ()
            yield (column, pair[0], not is_there) if value in pair[1:] else (column, value, is_there)

    values = declared_values(arff)
    return sorted(
        (figures, sorted([sorted(conditions(body, True)), sorted(conditions(head, False))]))
        for body, head, figures in rules
    )
