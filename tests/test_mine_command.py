"""The mine command from outside: what it prints, what it leaves behind, and how it ends."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest

from tests.baskets import all_but_one
from tests.commands import ROOT, command, error_of, pmine
from tests.processes import ranks_of

SAMPLE = ROOT / "hdf5_data" / "sample.h5"
RUNTIME_BYTES = 300_000_000


@pytest.mark.parametrize("ranks", [1, 3])
def test_help_is_printed_once(ranks):
    assert pmine(ranks=ranks).stdout.count("usage:") == 1
    assert pmine("mine", "--help", ranks=ranks).stdout.count("--min-support S ") == 1


def test_the_summary_shows_the_top_rows_and_how_to_get_the_rest():
    shown = pmine(SAMPLE, "--min-support", "1%", ranks=2).stdout
    total = int(pmine(SAMPLE, "--min-support", "1%", "--count-only").stdout)
    assert shown.startswith(f"{total:,} itemsets")
    assert f"{total - 10:,} more" in shown
    assert shown.count("2 ranks") == 1


def test_quiet_says_nothing(tmp_path):
    done = pmine(SAMPLE, "--min-support", "1%", "-o", tmp_path / "out.csv", "--quiet")
    assert done.stdout == done.stderr == ""


def test_stats_agree_across_ranks_plans_and_outputs(tmp_path):
    runs = []
    for ranks, words in [
        (1, ["--count-only"]),
        (3, ["--plan", "rows"]),
        (2, ["--plan", "search", "-o", "-"]),
    ]:
        pmine(SAMPLE, "--min-count", 20, "--stats", tmp_path / "run.json", *words, ranks=ranks)
        runs.append(stats := json.loads((tmp_path / "run.json").read_text()))
        assert (stats["ranks"], stats["passes"], stats["min_count"]) == (ranks, 1, 20)
        assert sum(level["frequent"] for level in stats["levels"]) == stats["itemsets"]
        assert stats["phases"][0]["name"] == "start-up"
        for meter in ("cpu_seconds", "waiting_seconds", "bytes_read", "bytes_sent", "peak_memory_bytes"):
            assert all(len(phase[meter]) == ranks for phase in stats["phases"])
    assert len({(stats["digest"], stats["itemsets"]) for stats in runs}) == 1


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.h5", "--min-count", 2], "missing.h5"),
        ([SAMPLE], "--min-support"),
        ([SAMPLE, "--min-count", 2, "--colour"], "--colour"),
        ([SAMPLE, "--min-count", 2, "-o", "out.xls"], ".parquet"),
        ([SAMPLE, "--min-count", 2, "-o", "absent/out.csv"], "absent/out.csv"),
        ([SAMPLE, "--min-count", 2, "-o", "out.csv", "--stats", "absent/run.json"], "absent/run.json"),
        ([SAMPLE, "--min-count", 2, "-o", "out.csv", "--stats", "out.csv"], "out.csv"),
        ([SAMPLE, "--min-count", 2, "-o", SAMPLE], "is an input"),
        ([SAMPLE, "--min-count", 2, "-o", "out.csv", "--max-itemsets", 99], "--max-length"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing(words, cause, ranks, tmp_path):
    assert cause in error_of(*words, ranks=ranks, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_store_damaged_in_one_ranks_partition_ends_them_all(tmp_path):
    pmine("generate", "T10I4D100K", "-o", tmp_path / "store.h5")
    content = bytearray((tmp_path / "store.h5").read_bytes())
    content[len(content) * 4 // 5] ^= 1
    (tmp_path / "store.h5").write_bytes(content)
    assert "store.h5 is damaged" in error_of(
        "store.h5", "--min-count", 99, "-o", "out.txt", ranks=4, cwd=tmp_path
    )
    assert os.listdir(tmp_path) == ["store.h5"]


def test_an_exploding_result_stops_early_but_can_be_counted(tmp_path):
    (tmp_path / "long.txt").write_text(" ".join(map(str, range(40))))
    assert "--count-only" in error_of(tmp_path / "long.txt", "--min-count", 1)
    assert pmine(tmp_path / "long.txt", "--min-count", 1, "--count-only").stdout == f"{2**40 - 1}\n"


def test_a_launcher_that_does_not_join_its_processes_is_refused():
    separate = os.environ | {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
    assert "--mpi=pmi2" in error_of(SAMPLE, "--min-count", 9, env=separate)


@pytest.mark.parametrize("memory", ["1G", "1M"], ids=["output", "scratch"])
def test_a_full_disk_keeps_the_older_output(tmp_path, memory):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    (tmp_path / "out.txt").write_text("older")
    words = (
        all_but_one(tmp_path / "in.txt", 18),
        "--min-count",
        1,
        "-o",
        tmp_path / "out.txt",
        "--memory",
        memory,
    )
    assert "cannot write" in error_of(*words, preexec_fn=limit_file_size)
    assert sorted(os.listdir(tmp_path)) == ["in.txt", "out.txt"]
    assert (tmp_path / "out.txt").read_text() == "older"


@contextlib.contextmanager
def long_run(tmp_path, ranks):
    """A job that is under way, as its first line of progress shows."""
    words = (
        all_but_one(tmp_path / "in.txt", 29),
        "--min-count",
        1,
        "-o",
        tmp_path / "out.csv",
        "--threads",
        1,
    )
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command(*words, "--memory", "64M", ranks=ranks), text=True, **pipes) as launched:
        try:
            while not (line := launched.stderr.readline()).startswith("[0:"):
                assert line
            yield launched
        finally:
            launched.kill()
    assert os.listdir(tmp_path) == ["in.txt"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_ctrl_c_ends_all_ranks_with_one_message(tmp_path, ranks):
    with long_run(tmp_path, ranks) as launched:
        workers = ranks_of(launched)
        launched.send_signal(signal.SIGINT)
        _, messages = launched.communicate(timeout=20)
        assert launched.returncode != 0
        assert messages.count("interrupted") == 1
        assert "Traceback" not in messages
        assert not psutil.wait_procs(workers, timeout=10)[1]


@pytest.mark.parametrize("victim", [0, -1])
def test_killing_one_rank_ends_the_job(tmp_path, victim):
    with long_run(tmp_path, ranks=3) as launched:
        workers = ranks_of(launched)
        workers[victim].kill()
        launched.communicate(timeout=20)
        assert launched.returncode != 0
        assert not psutil.wait_procs(workers, timeout=10)[1]


def watch_ranks(words, ranks, meter):
    """The highest reading of each rank's process while the command runs."""
    highest = {}
    with subprocess.Popen(command(*words, "--quiet", ranks=ranks), stdin=subprocess.DEVNULL) as launched:
        while launched.poll() is None:
            with contextlib.suppress(psutil.Error):
                for rank in ranks_of(launched):
                    highest[rank.pid] = max(highest.get(rank.pid, 0), meter(rank))
            time.sleep(0.005)
    assert launched.returncode == 0
    assert len(highest) == ranks
    return list(highest.values())


def test_a_result_many_times_the_budget_is_written_within_it(tmp_path):
    output, budget = tmp_path / "out.parquet", 16 << 20
    words = (all_but_one(tmp_path / "in.txt", 25), "--min-count", 1, "--memory", budget, "-o", output)
    assert max(watch_ranks(words, 2, lambda rank: rank.memory_info().rss)) < budget + RUNTIME_BYTES
    assert pq.read_metadata(output).num_rows == 2**25 - 2


def test_each_rank_reads_its_own_part_of_the_store(tmp_path):
    def bytes_read(store):
        words = (store, "--min-support", "1%", "-o", tmp_path / "out.h5")
        return watch_ranks(words, 4, lambda rank: rank.io_counters().read_chars)

    pmine("generate", "T20I4D2M", "-o", tmp_path / "large.h5")
    pmine(tmp_path / "large.h5", "--min-support", "1%", "-o", tmp_path / "out.h5")
    libraries, size = min(bytes_read(SAMPLE)), (tmp_path / "large.h5").stat().st_size
    assert all(0.2 < (n_bytes - libraries) / size < 0.3 for n_bytes in bytes_read(tmp_path / "large.h5"))


def test_a_full_standard_output_is_one_error():
    with Path("/dev/full").open("w") as full:
        words = (SAMPLE, "--min-count", 99, "--count-only", "--quiet")
        done = subprocess.run(command(*words), stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
