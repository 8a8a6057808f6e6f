"""Makes docs/commands.md from the parsers: python -m docs.make_commands"""

import argparse
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from parallel_mining.cli.main import COMMANDS, Parser

PATH = Path(__file__).with_name("commands.md")
OPENING = """\
# Commands

<!-- Made from the parsers by `python -m docs.make_commands`. -->

`pmine COMMAND --help` prints the same options, and `pmine --version` the version. The word `mine` may be left out.
Results go to standard output or to `-o`; progress and messages go to standard error.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 2 | Bad input or options, a limit, or an output that cannot be written. One message gives the cause. |
| 75 | Suspended with a [checkpoint](checkpoints.md); the same command resumes |
| 128 + N | Ended by signal N |
"""
PAGES = {
    "mine": "itemsets.md",
    "rules": "rules.md",
    "fuzzy": "fuzzy.md",
    "tertius": "tertius.md",
    "recommend": "rules.md#recommendations",
    "count": "count.md",
    "report": "report.md",
    "convert": "input.md",
    "info": "itemsets.md#thresholds",
    "generate": "generate.md",
    "scale": "scaling.md",
    "submit": "cluster.md#slurm",
    "doctor": "cluster.md#checking-a-cluster",
}


class Group(NamedTuple):
    title: str
    note: str
    rows: tuple[str, ...]

    @property
    def heading(self) -> str:
        return f"Options: {self.title.partition(' (')[0]}"


def page() -> str:
    parsers = {name: Parser(name) for name in COMMANDS}
    uses = Counter(group for parser in parsers.values() for group in groups_of(parser))
    shared = [group for group, n_uses in uses.items() if n_uses > 1 and group.title]
    index = [
        f"| [`{name}`](#pmine-{name}) | {COMMANDS[name]} | [{PAGES[name].partition('#')[0]}]({PAGES[name]}) |"
        for name in COMMANDS
    ]
    parts = [OPENING.rstrip(), "\n".join(["| Command | Use it to | Explained in |", "|---|---|---|", *index])]
    for name, parser in parsers.items():
        own = [group for group in groups_of(parser) if group not in shared]
        links = [link_to(group.heading) for group in groups_of(parser) if group in shared]
        parts += [f"## pmine {name}", f"`{synopsis(parser)}`", *table(own), parser.epilog or ""]
        parts.append(f"Also {', '.join(links)}." if links else "")
    for group in shared:
        parts += [f"## {group.heading}", *table([group])]
    return "\n\n".join(filter(None, parts)) + "\n"


def groups_of(parser: Parser) -> list[Group]:
    """argparse's own two groups have no title here."""
    groups = []
    for place, group in enumerate(parser._action_groups):
        shown = [action for action in group._group_actions if action.help != argparse.SUPPRESS]
        if rows := tuple(row_of(action) for action in shown if action.dest != "help"):
            groups.append(Group(str(group.title) if place > 1 else "", group.description or "", rows))
    return groups


def spelling(action: argparse.Action, flags: list[str]) -> str:
    value = "" if action.nargs == 0 else action.metavar or "|".join(action.choices or [action.dest.upper()])
    return f"{', '.join(flags)} {value}{'...' if action.nargs == '+' else ''}".strip()


def row_of(action: argparse.Action) -> str:
    cells = f"`{spelling(action, list(action.option_strings))}`", (action.help or "") % vars(action)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def synopsis(parser: Parser) -> str:
    if parser.usage:
        return parser.usage % {"prog": parser.prog}
    needed = [action for action in parser._actions if action.required]
    words = [spelling(action, list(action.option_strings[:1])) for action in needed]
    return " ".join([parser.prog, *words, "[options]"])


def table(groups: list[Group]) -> list[str]:
    rows = [row for group in groups for row in group.rows]
    return ["\n".join(["| Argument | Meaning |", "|---|---|", *rows]), *(group.note for group in groups)]


def link_to(heading: str) -> str:
    return f"[{heading.partition(': ')[2]}](#{heading.lower().replace(':', '').replace(' ', '-')})"


if __name__ == "__main__":
    PATH.write_text(page())
