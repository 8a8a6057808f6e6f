"""Two hosts in network namespaces, over TCP links of limited speed. It needs root."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.measure import BIN, generated, pmine, require_equal, row, stats_of, table, warm

SCRIPT = Path(__file__).parent.parent / "launch" / "private-hosts"
RATES = {"unlimited": "", "1 Gbit/s": "1gbit", "100 Mbit/s": "100mbit"}
JOBS = {
    "rows split": (("T40I8D1M",), "--min-support", "0.4%", "--plan", "rows"),
    "rows split, sparse pairs": (
        ("T10I4D100K", ".h5", "--items", 20_000),
        "--min-count",
        10,
        "--plan",
        "rows",
    ),
    "search split": (("T30I14D400K",), "--min-count", 400, "--plan", "search"),
}


def main():
    if os.geteuid():
        print("Skipped: network namespaces need root")
        return
    pmine("doctor")
    table("Job", "Link", "Seconds", "Communicating s", "MB on the wire")
    for title, (data, *words) in JOBS.items():
        digests = set()
        for link, rate in RATES.items():
            seconds, stats, n_bytes = over_link(rate, warm(generated(*data)), *words)
            digests.add(stats["digest"])
            require_equal(len(digests), 1)
            communicating = sum(max(phase["communication_seconds"]) for phase in stats["phases"])
            row(f"{title}: {data[0]} at {words[1]}", link, seconds, communicating, n_bytes / 1e6)


def over_link(rate, *words):
    """The bytes are those that the switch received from both hosts, headers included."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([SCRIPT, "start", folder, "2", rate], check=True)
        try:
            inside = [SCRIPT, "run", folder]
            seconds, stats = stats_of(
                lambda command: [*inside, BIN / "mpirun", "-f", f"{folder}/hosts", *command], *words
            )
            ports = json.loads(
                subprocess.check_output([*inside, "ip", "-json", "-stats", "link", "show", "type", "veth"])
            )
        finally:
            subprocess.run([SCRIPT, "stop", folder], check=True)
    return seconds, stats, sum(port["stats64"]["rx"]["bytes"] for port in ports)
