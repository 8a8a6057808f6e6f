import csv
import json
import subprocess
from pathlib import Path

import pytest

import parallel_mining as pm
from tests.baskets import all_but_one
from tests.clusters import require_programs, wait_until
from tests.commands import ROOT, pmine
from tests.processes import ranks_given

SAMPLE = ROOT / "hdf5_data" / "sample.h5"
QUESTION = (SAMPLE, "--min-support", "0.5%")
AWKWARD = """a b'c"d $(touch hacked) `x` #;\\ é"""


@pytest.fixture(scope="module")
def serial():
    return set(pm.mine(SAMPLE, "0.5%"))


@pytest.mark.parametrize("mpi", ["pmi2", "pmix", "mpirun"])
def test_a_job_on_two_nodes_gives_the_serial_result(slurm, tmp_path, monkeypatch, serial, mpi):
    if mpi != "pmi2":
        require_programs("mpirun.openmpi")
    if mpi == "mpirun":
        monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
        monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
    output, options = f"{AWKWARD}\n.h5", ("-N", 2, "-n", 2, "-c", 1, "--mem=1000M", "--comment", AWKWARD)
    words = ("--", *QUESTION, "-o", output, "--stats", "run.json")
    job = slurm.submit("pmine", "submit", "--mpi", mpi, *options, *words, cwd=tmp_path)
    assert slurm.finish(job)["NodeList"] == "n[1-2]"
    assert f"Comment={AWKWARD}" in slurm.run("scontrol", "show", "job", job).stdout
    assert set(pm.open_result(tmp_path / output)) == serial
    assert not (tmp_path / "hacked").exists()
    stats = json.loads((tmp_path / "run.json").read_text())
    assert (stats["ranks"], stats["threads"]) == (2, 1)
    assert stats["memory"] < 1000 << 20
    assert stats["hosts"][0]["mpi"].startswith("MPICH" if mpi == "pmi2" else "Open MPI")


def test_a_warned_job_saves_is_requeued_and_goes_on(slurm, tmp_path):
    n_items, words = 29, ("--min-count", 1, "--count-only", "--checkpoint", "saved", "--stats", "run.json")
    source = all_but_one(tmp_path / "in.txt", n_items)
    job = slurm.submit("pmine", "submit", "-N", 2, "-c", 1, "--time=30", "--", source, *words, cwd=tmp_path)
    wait_until((tmp_path / "saved").exists)
    slurm.warn(job)
    assert slurm.finish(job)["Restarts"] == "1"
    stats = json.loads((tmp_path / "run.json").read_text())
    assert (stats["itemsets"], stats["checkpoint"]["resumed_from"]) == (2**n_items - 2, "search")


def test_the_ready_scripts(slurm, tmp_path, monkeypatch):
    monkeypatch.setenv("SUPPORTS", "2% 1%")
    scripts = ROOT / "slurm"
    jobs = [
        slurm.submit("sbatch", *words, cwd=tmp_path)
        for words in (
            ("--array=1", scripts / "sweep.sbatch", SAMPLE, "sweep"),
            (scripts / "mine.sbatch", SAMPLE, "--min-support", "1%", "-o", "one.h5"),
            (
                scripts / "scale.sbatch",
                SAMPLE,
                "--min-support",
                "1%",
                "--ranks=1,2",
                "--repeats=1",
                "-o",
                "study",
            ),
        )
    ]
    for job in jobs:
        slurm.finish(job)
    n_itemsets = len(pm.mine(SAMPLE, "1%"))
    assert len(pm.open_result(tmp_path / "one.h5")) == n_itemsets
    assert json.loads((tmp_path / "sweep" / "support-1-percent.json").read_text())["itemsets"] == n_itemsets
    study = csv.DictReader((tmp_path / "study" / "summary.csv").read_text().splitlines())
    assert [(row["ranks"], int(row["itemsets"])) for row in study] == [("1", n_itemsets), ("2", n_itemsets)]
    assert len(json.loads((tmp_path / "study" / "environment.json").read_text())["hosts"]) == 2


def test_a_launcher_that_joins_no_ranks_gets_one_message(slurm):
    done = slurm.run("srun", "-N2", "--mpi=none", "pmine", *QUESTION, status=2)
    assert done.stdout == ""
    assert done.stderr.count("started 2 processes, but MPI joined 1") == 1


def test_a_killed_rank_ends_a_plain_srun_and_leaves_no_shared_memory(slurm, tmp_path):
    source = all_but_one(tmp_path / "in.txt", 50)
    endless = (source, "--min-count", 1, "--count-only", "--quiet")

    def is_mining(rank):
        return sum(rank.cpu_times()[:2]) > 1

    with subprocess.Popen(
        slurm.command("srun", "-N2", "--mpi=pmi2", "pmine", *endless), stdin=subprocess.DEVNULL
    ) as step:
        try:
            wait_until(lambda: sum(map(is_mining, ranks_given(source))) == 2)
            survivor, victim = ranks_given(source)
            named = [mapped.path for mapped in survivor.memory_maps() if mapped.path.startswith("/dev/shm")]
            victim.kill()
            assert step.wait(timeout=10) != 0
        finally:
            step.terminate()
    assert not any(Path(name).exists() for name in named)


def test_sbatchs_refusal_is_passed_on(slurm):
    done = slurm.run("pmine", "submit", "--partition=none", "--", *QUESTION, status=2)
    assert "partition" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_dry_run_prints_the_script():
    script = pmine("submit", "--dry-run", "-N", 4, "--time=10", "--", *QUESTION).stdout
    assert "#SBATCH -N 4\n#SBATCH --time=10\n" in script
    assert "--mpi=pmi2" in script
    assert "--signal" not in script
    assert "srun" not in pmine("submit", "--dry-run", "--", "scale", *QUESTION, "-o", "study").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (QUESTION, "after --"),
        (("-J", "a\ntouch b", "--", *QUESTION), "line break"),
        (("--", *QUESTION, "--no-such"), "--no-such"),
    ],
)
def test_slips_are_found_before_the_queue(words, message):
    done = pmine("submit", "--dry-run", *words, status=2)
    assert (done.stdout, message in done.stderr) == ("", True)
