import csv
import json
import os
from fractions import Fraction

import pytest

import parallel_mining as pm
from parallel_mining.experiments.figures import phase_rows, summary_rows
from parallel_mining.experiments.study import Point, Run, require_same_answer
from parallel_mining.export.charts.saving import drawn
from parallel_mining.export.charts.scaling import study_charts
from tests.commands import ROOT, error_of, pmine

SAMPLE = ROOT / "hdf5_data" / "sample.h5"


def table_in(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def invented_run(ranks, seconds, cpu_seconds, digest="same"):
    meters = {"elapsed_seconds": seconds - 1, "waiting_seconds": 0.5, "communication_seconds": 0.25}
    meters |= {"reading_seconds": 1, "cpu_seconds": cpu_seconds, "bytes_read": 0, "bytes_sent": 0}
    phase = {"name": "counting"} | {name: [value] * ranks for name, value in meters.items()}
    stats = {"ranks": ranks, "threads": 1, "transactions": 9, "passes": 1, "itemsets": 1, "digest": digest}
    stats |= {"oversubscribed": ranks > 2, "phases": [phase | {"peak_memory_bytes": [1]}]}
    return Run(Point(Fraction(1), "dci", ranks), seconds, stats)


def test_the_figures_follow_their_formulas():
    runs = [invented_run(1, seconds, 16) for seconds in (30, 20, 19)] + [invented_run(4, 8, 5)]
    one, four = summary_rows("strong", runs)
    assert (one["least_seconds"], one["seconds"], one["most_seconds"], one["karp_flatt"]) == (
        19,
        20,
        30,
        None,
    )
    names = ("speed_up", "efficiency", "karp_flatt", "projected_efficiency")
    assert [four[name] for name in names] == pytest.approx([2.5, 0.625, 0.2, 0.8])
    assert summary_rows("weak", runs)[1]["efficiency"] == 2.5
    uses = {row["use"]: row["seconds"] for row in phase_rows(runs[-1])}
    assert uses == {"compute": 5.25, "I/O": 1, "communication": 0.25, "waiting": 0.5, "start-up": 1}


@pytest.mark.parametrize("ranks", [2, 4])
def test_crowded_points_and_projections_are_labelled(ranks):
    runs = [invented_run(1, 20, 16), invented_run(ranks, 8, 5)]
    chart = study_charts("strong", summary_rows("strong", runs), phase_rows(runs[0]))["speed-up"]
    picture = drawn(chart, ".svg").decode()
    assert (">more ranks than cores<" in picture) == (">projected from CPU time<" in picture) == (ranks > 2)


def test_differing_digests_end_a_study():
    with pytest.raises(pm.PmineError, match="digests differ"):
        require_same_answer(invented_run(1, 9, 9), invented_run(2, 9, 9, digest="other"))


def test_a_weak_study_of_text(tmp_path):
    (tmp_path / "in.txt").write_text("a b c\n" * 40 + "a d\n" * 60)
    words = ("--min-count", 50, "--max-length", 1, "--study", "weak", "--ranks", "1,2", "--repeats", 1)
    pmine("scale", tmp_path / "in.txt", *words, "-o", tmp_path / "study")
    summary = table_in(tmp_path / "study" / "summary.csv")
    assert [(row["ranks"], row["rows"], row["itemsets"]) for row in summary] == [
        ("1", "50", "2"),
        ("2", "100", "2"),
    ]
    charts = ("time", "phases", "speed-up", "efficiency", "karp-flatt")
    pictures = {f"{chart}.{suffix}" for chart in charts for suffix in ("png", "svg")}
    assert (
        set(os.listdir(tmp_path / "study"))
        == {"runs.csv", "summary.csv", "phases.csv", "environment.json"} | pictures
    )
    assert json.loads((tmp_path / "study" / "environment.json").read_text())["hosts"][0]["ranks"] == 2


def test_a_runs_peak_memory_is_not_its_parents(tmp_path):
    ballast = b"x" * (400 << 20)
    pmine(SAMPLE, "--min-support", "5%", "--stats", tmp_path / "run.json")
    (peak,) = json.loads((tmp_path / "run.json").read_text())["phases"][-1]["peak_memory_bytes"]
    assert 20 << 20 < peak < len(ballast)


def test_a_comparison_of_algorithms(tmp_path):
    words = ("--min-support", "1%", "--algorithms", "dci,auto", "--sizes", "50%,100%", "--repeats", 1)
    pmine("scale", SAMPLE, *words, "-o", tmp_path)
    runs = table_in(tmp_path / "runs.csv")
    assert [(run["algorithm"], run["rows"]) for run in runs] == [
        (name, rows) for name in ("dci", "auto") for rows in ("5000", "10000")
    ]
    assert len({run["digest"] for run in runs}) == 2
    assert all((tmp_path / f"{chart}.png").exists() for chart in ("time", "memory", "passes"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "several rank counts"),
        (("--algorithms", "dci,nope"), "not 'nope'"),
        (("--sizes", "2"), "up to 100%"),
    ],
)
def test_a_study_that_cannot_run_is_refused(tmp_path, words, message):
    assert message in error_of("scale", SAMPLE, "--min-support", "1%", *words, "-o", tmp_path / "study")
    assert not os.listdir(tmp_path)
