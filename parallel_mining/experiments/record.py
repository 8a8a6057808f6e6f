"""What a study leaves in its folder: tables, charts and its environment."""

import csv
import io
import json
import os
import shlex
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from parallel_mining.data.transactions import Transactions
from parallel_mining.data.whole_file import whole_file
from parallel_mining.experiments.figures import Row, by_point, median_of, phase_rows, run_row, summary_rows
from parallel_mining.experiments.study import Run, Study
from parallel_mining.export.charts.saving import save_chart
from parallel_mining.export.charts.scaling import CHART_NAMES, study_charts

PICTURES = (".png", ".svg")
SLURM_FACTS = ("SLURM_JOB_ID", "SLURM_JOB_PARTITION", "SLURM_JOB_NODELIST", "SLURM_JOB_CPUS_PER_NODE")


def record(study: Study, runs: Sequence[Run], baskets: Transactions, folder: Path) -> list[Row]:
    """Returns the summary."""
    summary = summary_rows(study.kind, runs)
    phases = [row for repeats in by_point(runs) for row in phase_rows(median_of(repeats))]
    for name, rows in (("runs", list(map(run_row, runs))), ("summary", summary), ("phases", phases)):
        _write(folder / f"{name}.csv", _csv(rows))
    widest = max(runs, key=lambda run: run.point.ranks)
    environment = {
        "command": shlex.join(["pmine", *sys.argv[1:]]),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "study": study.kind,
        "input": baskets.name,
        "fingerprint": baskets.catalogue.fingerprint,
        "slurm": {name: os.environ[name] for name in SLURM_FACTS if name in os.environ},
        "hosts": widest.stats["hosts"],
    }
    _write(folder / "environment.json", json.dumps(environment, indent=2) + "\n")
    charts = study_charts(study.kind, summary, phases)
    for name in CHART_NAMES:
        for path in (folder / f"{name}{suffix}" for suffix in PICTURES):
            if name in charts:
                save_chart(charts[name], path)
            else:
                # An earlier study's chart would pass for this one's.
                path.unlink(missing_ok=True)
    return summary


def _csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(
        {name: round(value, 4) if isinstance(value, float) else value for name, value in row.items()}
        for row in rows
    )
    return text.getvalue()


def _write(path: Path, text: str) -> None:
    with whole_file(path) as file:
        file.write(text.encode())
