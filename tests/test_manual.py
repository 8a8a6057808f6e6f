"""The manual's examples run and print what it shows, its links lead somewhere, and what is generated is current.

A page's `sh` and `python` blocks run in order in one folder, unless `<!-- not run: why -->` stands above them.
A `text` block shows lines that the block before it prints, with `...` for those left out.
"""

import inspect
import os
import re
import runpy
import shlex
import subprocess
import sys
from typing import NamedTuple

import pytest

import parallel_mining as pm
from docs import make_commands
from parallel_mining.cli.main import parser_for
from tests.commands import BIN, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Their examples name the reader's own files, or take minutes. Their commands are only parsed.
NOT_RUN = {"architecture", "benchmarks", "checkpoints", "report"}
BLOCK = re.compile(
    r"^(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```\n(?:```text\n(.*?)^```\n)?", re.M | re.S
)
COMMAND = re.compile(r"^(?:(?:mpirun|srun) .*?)?pmine (.*)", re.M)


class Block(NamedTuple):
    is_skipped: str
    language: str
    code: str
    shown: str


def blocks_of(page):
    return [Block(*parts) for parts in BLOCK.findall(page.read_text())]


def examples_of(page):
    return [block for block in blocks_of(page) if block.language in ("sh", "python") and not block.is_skipped]


def over(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def output_of(script):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", f"exec 2>&1 </dev/null\n{script}"],
        env=environment,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}"
    return done.stdout


@over([page for page in PAGES if page.stem not in NOT_RUN and examples_of(page)])
def test_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    for folder in ("examples", "hdf5_data"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in examples_of(page):
        if block.language == "sh":
            printed = output_of(block.code)
        else:
            exec(block.code, names)
            printed = capsys.readouterr().out
        assert re.search(".*".join(map(re.escape, block.shown.split("...\n"))), printed, re.S), printed


@over(PAGES)
def test_commands_parse(page):
    for block in blocks_of(page):
        for line in COMMAND.findall(block.code.replace("\\\n", "")) if block.language in ("sh", "") else ():
            parser, words = parser_for(shlex.split(line, comments=True))
            parser.parse(words)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text()))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


def test_links_lead_somewhere():
    broken = [
        (page.name, target.name, anchor)
        for page in [*PAGES, *ROOT.glob("*/README.md")]
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {target for target, _ in links_of(PAGES[0])}


def test_the_page_of_commands_follows_the_parsers():
    assert make_commands.PATH.read_text() == make_commands.page(), "run python -m docs.make_commands"


def test_the_python_page_has_every_public_name():
    text = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in pm.__all__ if not re.search(rf"`(pm\.)?{name}\b", text)] == []


def test_the_samples_are_what_their_script_makes(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["make.py", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples" / "make.py"), run_name="__main__")
    for name in ("orders.csv", "customers.csv"):
        assert (tmp_path / name).read_bytes() == (ROOT / "examples" / name).read_bytes()


def test_a_notebook_can_show_every_public_signature():
    public = [getattr(pm, name) for name in pm.__all__ if not name.endswith("Error")]
    members = [
        member
        for owner in filter(inspect.isclass, public)
        for name, member in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_")
    ]
    assert pm.Itemsets.rules in members
    assert all(isinstance(inspect.signature(function), inspect.Signature) for function in public + members)
