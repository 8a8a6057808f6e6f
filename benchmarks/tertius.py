"""Tertius beside Debian's Weka (`apt-get install weka`): whole processes, pmine on one thread."""

import json
from pathlib import Path

from benchmarks import weka
from benchmarks.measure import WORK, pmine, public_data, require_equal, row, run, table

WEKA_JAR = Path("/usr/share/java/weka.jar")
RUNS = [("vote.arff", "-L 4"), ("supermarket.arff", "-L 3"), ("supermarket.arff", "-L 4 -K 500")]


def main():
    if not WEKA_JAR.exists():
        raise FileNotFoundError(f"{WEKA_JAR} is missing: apt-get install weka")
    table("Data", "Weka's options", "Rules", "Weka s", "pmine s", "Of which search s", "Ratio")
    for name, flags in RUNS:
        measure(public_data() / "files" / name, flags)


def measure(arff, flags):
    theirs = run(["java", "-cp", WEKA_JAR, "weka.associations.Tertius", "-t", arff, *flags.split()])
    keywords = weka.keywords_of(flags.split(), arff)
    words = [f"--{name.replace('_', '-')}={value}" for name, value in keywords.items()]
    output, stats = WORK / "tertius.jsonl", WORK / "tertius.json"
    ours = pmine("tertius", arff, *words, "--threads", 1, "-o", output, "--stats", stats, repeats=3)
    rules = list(map(json.loads, output.read_text().splitlines()))
    require_equal(
        weka.comparable(weka.as_printed(rules), arff, keywords),
        weka.comparable(weka.printed_rules(theirs.stdout), arff, keywords),
    )
    phases = {phase["name"]: phase["wall_seconds"] for phase in json.loads(stats.read_text())["phases"]}
    ratio = theirs.seconds / ours.seconds
    row(arff.stem, flags, len(rules), theirs.seconds, ours.seconds, phases["searching"], ratio)
