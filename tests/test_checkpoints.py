import json
import os
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

import parallel_mining as pm
from parallel_mining.cluster.job import Job
from parallel_mining.errors import SuspendedError
from parallel_mining.export.checkpoint import checkpoint_in
from parallel_mining.export.checkpoint_folder import INDEX, Folder
from parallel_mining.miners.two_pass import TwoPass
from tests.baskets import all_but_one, random_baskets
from tests.clusters import wait_until
from tests.commands import ROOT, command, error_of, launcher, pmine
from tests.paths import shrink_buffers
from tests.processes import ranks_of
from tests.resuming import MINERS, check_resuming, stage_in, stop_early

SAMPLE = ROOT / "hdf5_data" / "sample.h5"
FIXTURES = ROOT / "tests" / "fixtures"

# pmine with small rounds and every save affordable. A rank kills itself at its nth call of a function.
KILLED_AT_A_CALL = """
import itertools, os, pathlib, pkgutil, signal, sys
from parallel_mining.cli.main import main
from parallel_mining.export import checkpoint
from parallel_mining.miners import armor, searcher

rank, place, nth, *words = sys.argv[1:]
checkpoint.FREE_SECONDS, checkpoint.MOST_STINT_SECONDS, searcher.EFFORT_OF_TURN = 1e9, 0, 10_000
armor.ROUND_SHARE, armor.ROUND_BYTES, armor.LEAST_COUNT_OF_ROUND = 0, 20_000, 1
if "branches" in place:
    import pytest, tests.paths
    tests.paths.favour_branches(pytest.MonkeyPatch())
home, name = place.rsplit(".", 1)
owner, calls = pkgutil.resolve_name("parallel_mining." + home), itertools.count(1)
function = getattr(owner, name)

def fatal(*arguments, **keywords):
    if next(calls) == int(nth) and os.environ["PMI_RANK"] == rank:
        pathlib.Path("killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return function(*arguments, **keywords)

setattr(owner, name, fatal)
main(words)
"""


def kill_a_rank(folder, rank, place, nth, *words):
    started = [*launcher(2), sys.executable, "-c", KILLED_AT_A_CALL, *map(str, (rank, place, nth, *words))]
    settings = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        started, cwd=folder, env=settings, stdin=subprocess.DEVNULL, capture_output=True, timeout=120
    )
    assert done.returncode != 0
    assert (folder / "killed").exists(), done.stderr
    assert time.time() - (folder / "killed").stat().st_mtime < 10
    (folder / "killed").unlink()


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """The checkpoint of a search of the sample at 1%, with its rows."""
    with monkeypatch.context() as patch, pytest.raises(SuspendedError):
        stop_early(patch)
        patch.setattr("parallel_mining.miners.search.fits_search", lambda *_: False)
        pm.mine(SAMPLE, "1%", plan="search", checkpoint=tmp_path / "saved")
    return tmp_path / "saved"


def test_runs_resume_at_every_stage(tmp_path, monkeypatch):
    stages = {check_resuming(seed, tmp_path, monkeypatch)[-1] for seed in range(8 * len(MINERS))}
    assert stages >= {"levels", "rounds", "classes", "search", "mined"}


def test_branches_resume(tmp_path, monkeypatch):
    runs = [check_resuming(seed, tmp_path, monkeypatch, in_branches=True) for seed in range(25)]
    assert sum("branches" in stages for stages in runs) >= 5


@pytest.mark.parametrize(
    ("options", "place", "nth", "stages"),
    [
        ("--switch-level 99", "counting.direct.DirectCounter.count", 2, "levels"),
        ("--plan rows --switch-level 2", "miners.levelwise.LevelCounter.count", 2, "levels"),
        ("--switch-level 3", "miners.branches._Grower._extend", 3, "branches"),
        ("--plan search", "miners.searcher.Searcher.advance", 3, "classes search"),
        ("--algorithm armor --exclude ITEM", "miners.two_pass.TwoPass._count", 2, "rounds"),
        ("--algorithm armor", "miners.two_pass.TwoPass._count_again", 2, "rounds"),
        ("--plan rows", "export.parquet.Parquet.encode", 1, "mined"),
    ],
    ids=["counting", "rows", "branches", "search", "first pass", "second pass", "writing"],
)
def test_a_killed_job_leaves_no_output_and_resumes(tmp_path, options, place, nth, stages):
    item = list(pm.load(SAMPLE).catalogue.labels)[-1]
    flags = [item if flag == "ITEM" else flag for flag in options.split()]
    words = (SAMPLE, "--min-support", "0.5%", *flags, "--checkpoint", "saved", "-o", "out.parquet")
    kill_a_rank(tmp_path, 1, place, nth, *words, "--threads", 1)
    assert os.listdir(tmp_path) == ["saved"]
    resumed = pmine(*words, "--stats", "run.json", "--threads", 2, cwd=tmp_path)
    assert "starts again" not in resumed.stderr
    stats = json.loads((tmp_path / "run.json").read_text())
    assert stats["checkpoint"]["resumed_from"] in stages.split()
    assert stats["digest"] == pm.mine(SAMPLE, "0.5%", exclude=item if item in flags else None).digest


def test_a_killed_conversion_leaves_nothing(tmp_path):
    source = all_but_one(tmp_path / "in.txt", 20)
    kill_a_rank(tmp_path, 0, "data.hdf5.NewFile.check", 1, "convert", source, "-o", "out.h5")
    assert os.listdir(tmp_path) == ["in.txt"]


def test_a_warning_to_one_rank_saves_within_huge_classes(tmp_path):
    n_items, folder = 44, tmp_path / "saved"
    words = (
        all_but_one(tmp_path / "in.txt", n_items),
        "--min-count=1",
        "--count-only",
        "--checkpoint",
        folder,
    )
    with subprocess.Popen(command(*words, ranks=2), stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        try:
            wait_until(lambda: stage_in(folder) == "search")
            ranks_of(run)[1].send_signal(signal.SIGUSR1)
            assert run.communicate(timeout=20)[1].count(b"progress is saved") == 1
        finally:
            run.kill()
    assert run.returncode == 75
    content = json.loads((folder / INDEX).read_text())["content"]
    # The ranks were in classes that would take hours, and what they had found there is kept.
    assert any(route for route, *_ in content["facts"]["tasks"])
    assert sum(n_nodes for *_, n_nodes in content["shapes"]) > 10**6


def test_armor_starts_again_on_other_rounds(tmp_path, monkeypatch, caplog):
    baskets, run = (
        random_baskets(0, 3000),
        {"min_count": 20, "algorithm": "armor", "checkpoint": tmp_path / "saved"},
    )
    shrink_buffers(monkeypatch)
    with monkeypatch.context() as patch, pytest.raises(SuspendedError):
        stop_early(patch)
        pm.mine(loaded := pm.load(baskets), **run)
    resumed = pm.mine(pm.convert(baskets, tmp_path / "store.h5"), **run)
    assert "starts again" in caplog.text
    assert resumed.digest == pm.mine(loaded, min_count=20, algorithm="dci").digest


def test_rules_resume_too(tmp_path):
    words = ("rules", SAMPLE, "--top-rules", 20, "--min-confidence", 0.5, "-o", "-")
    expected = pmine(*words).stdout
    for is_resumed in (False, True):
        done = pmine(*words, "--checkpoint", tmp_path)
        assert (done.stdout, "Resuming" in done.stderr) == (expected, is_resumed)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"min_support": "2%"}, "its --min-count was"),
        ({"max_length": 2}, "its --max-length was not given, and is now 2"),
        ({"target": "closed"}, "--target"),
        ({"count_only": True}, "--count-only"),
        ({"data": [["a", "b"]]}, "is of other data"),
        ({"negative_border": "border.csv"}, "cannot go with --checkpoint"),
    ],
)
def test_another_run_is_refused_and_harms_nothing(saved, other, message):
    run = {"data": SAMPLE, "min_support": "1%", "plan": "search", "checkpoint": saved}
    with pytest.raises(pm.InputError, match=message):
        pm.mine(**run | other)
    assert pm.mine(**run).stats["checkpoint"]["resumed_from"] == "search"


def test_damage_to_any_file_is_refused(saved):
    paths = list(saved.iterdir())
    assert len(paths) == 3
    for path in paths:
        whole, middle = path.read_bytes(), path.stat().st_size // 2
        for damaged in (
            b"",
            whole[:middle],
            whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
        ):
            path.write_bytes(damaged)
            with pytest.raises(pm.InputError, match="is damaged"):
                pm.mine(SAMPLE, "1%", plan="search", checkpoint=saved)
        path.write_bytes(whole)
    next(saved.glob("*.h5")).unlink()
    words = (SAMPLE, "--min-support", "1%", "--plan", "search", "--checkpoint", saved)
    assert "No such file" in error_of(*words, ranks=2)


def test_a_search_by_other_kernels_is_refused(saved, monkeypatch):
    monkeypatch.setattr("parallel_mining.miners.stints._digest_of_kernels", lambda: "other")
    with pytest.raises(pm.InputError, match="another version"):
        pm.mine(SAMPLE, "1%", plan="search", checkpoint=saved)


def test_the_folder_is_the_users(saved):
    for name in ("notes.txt", "pmine-checkpoint-mine.h5"):
        (saved / name).write_text("mine")
    with Folder(saved).held(), pytest.raises(pm.InputError, match="another run is keeping"):
        pm.mine(SAMPLE, "1%", checkpoint=saved)
    with pytest.raises(pm.OutputError, match="not a folder"):
        pm.mine(SAMPLE, "1%", checkpoint=saved / "notes.txt")
    (saved / INDEX).unlink()
    pm.mine(SAMPLE, "2%", count_only=True, checkpoint=saved)
    assert sorted(os.listdir(saved)) == ["notes.txt", "pmine-checkpoint-mine.h5", INDEX]


@pytest.mark.parametrize(
    ("name", "miner", "stage"),
    [
        ("v1", {"algorithm": "apriori"}, "levels"),
        *((name, {"plan": "rows"}, "levels") for name in ("v1-dci", "v2", "v3")),
        ("v4", {"switch_level": 3}, "branches"),
        *((name, {"algorithm": "armor"}, "rounds") for name in ("v4-armor", "v5")),
    ],
)
def test_every_format_resumes(tmp_path, name, miner, stage):
    baskets = [[item for item in "abcde" if item != gap] for gap in "abcde"]
    folder = shutil.copytree(FIXTURES / f"checkpoint-{name}", tmp_path / "saved")
    itemsets = pm.mine(baskets, min_count=1, **miner, checkpoint=folder)
    assert itemsets.stats["checkpoint"]["resumed_from"] == stage
    assert set(itemsets) == set(pm.mine(baskets, min_count=1))


@pytest.mark.parametrize(
    ("rare", "stored"), [(255, "u1"), (256, "u2"), (2**32 - 1, "u4"), (2**63 - 1, "u8"), (-1, "i8")]
)
def test_arrays_are_saved_in_the_fewest_bits_that_hold_every_value(tmp_path, monkeypatch, rare, stored):
    monkeypatch.setattr("parallel_mining.export.checkpoint.PIECE_BYTES", 4000)
    table, job = np.arange(30_000).reshape(-1, 3) % 200, Job.start()
    table[7, 1] = rare
    with checkpoint_in(tmp_path, job, {"data": ""}) as saver:
        saver._save_arrays({"table": table})
        read = saver.array("table")
    assert read.dtype == table.dtype
    assert (read == table).all()
    with h5py.File(next(tmp_path.glob("*.h5"))) as part:
        assert part["table"].dtype == stored


def test_short_stints_do_not_put_off_armors_revisions(tmp_path, monkeypatch):
    def revisions(**options):
        revised.clear()
        pm.mine(SAMPLE, "1%", algorithm="armor", **options)
        return list(revised)

    revised, revise = [], TwoPass._revise
    shrink_buffers(monkeypatch)
    monkeypatch.setattr(TwoPass, "_revise", lambda *given: (revised.append(given[-1]), revise(*given)))
    monkeypatch.setattr("parallel_mining.export.checkpoint.MOST_STINT_SECONDS", 0)
    plain = revisions()
    assert plain[:4] == [0, 3, 15, 48]
    assert revisions(checkpoint=tmp_path / "saved") == plain


def test_armor_puts_off_a_pause_that_could_not_save(tmp_path, monkeypatch):
    def rounds_of_stint(n_bytes):
        """Each round takes a second."""
        saver._bytes_offered = n_bytes
        stint = saver.stint_of(range(1000))
        clock[0] += len(stint)
        return len(stint)

    clock = [0]
    monkeypatch.setattr(
        "parallel_mining.export.checkpoint.time", SimpleNamespace(perf_counter=lambda: clock[0])
    )
    with checkpoint_in(tmp_path, Job.start(), {"data": ""}) as saver:
        clock[0] += 1
        assert list(map(rounds_of_stint, (0, 0, 10**8, 10**12))) == [1, 2, 12, 60]
