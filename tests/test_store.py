import errno
import os
import resource
import subprocess
import sys
import threading

import h5py
import pytest

import parallel_mining as pm
from parallel_mining.cli.summary import describe_result
from parallel_mining.cluster.job import Job
from parallel_mining.data import hdf5, store
from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import OutputError
from tests.baskets import baskets_of, random_baskets
from tests.commands import ROOT, command, error_of, pmine

BASKETS = random_baskets(0, 600)


@pytest.fixture
def path(tmp_path):
    pm.convert(BASKETS, tmp_path / "store.h5")
    return tmp_path / "store.h5"


@pytest.mark.parametrize(
    "baskets",
    [
        [],
        [set(), set()],
        BASKETS,
        *([set(map(str, range(n_items))), {"0"}] for n_items in (255, 256, 65_535, 65_536)),
    ],
)
def test_a_store_gives_its_baskets_back(tmp_path, baskets):
    stored = pm.convert(baskets, tmp_path / "a.h5")
    assert baskets_of(stored) == baskets
    assert stored.catalogue.fingerprint == pm.load(baskets).catalogue.fingerprint


def test_a_store_is_known_by_content_and_read_lazily(path):
    stored, job = pm.load(path.rename(path.with_suffix(".csv"))), Job.start()
    assert isinstance(stored, store.Store)
    assert pm.load(stored) is stored
    list(stored.partition(job))
    assert job.journal.bytes_read == len(BASKETS) + stored.catalogue.n_entries


def test_version_1_still_opens():
    stored = pm.load(ROOT / "tests/fixtures/store-v1.h5")
    assert baskets_of(stored) == [{"whole milk", "café"}, set(), {"007", "牛奶", "whole milk"}]
    assert stored.catalogue.fingerprint == pm.load(baskets_of(stored)).catalogue.fingerprint


def test_several_inputs_are_joined_in_order(path, tmp_path):
    (tmp_path / "a.csv").write_text("i1,x\n")
    (tmp_path / "b.dat").write_text("x y")
    pmine("convert", tmp_path / "a.csv", path, tmp_path / "b.dat", "-o", tmp_path / "all.h5", ranks=2)
    assert baskets_of(pm.load(tmp_path / "all.h5")) == [{"i1", "x"}, *BASKETS, {"x", "y"}]
    assert "baskets      602" in pmine("info", tmp_path / "all.h5").stdout
    assert baskets_of(pm.convert([path, path], tmp_path / "twice.h5")) == BASKETS * 2


def test_info_describes_a_saved_result():
    path = ROOT / "tests/fixtures/result-v1.h5"
    assert pmine("info", path).stdout == describe_result(pm.open_result(path)) + "\n"


def test_convert_replaces_no_input_and_no_text(path, tmp_path):
    assert "is an input" in error_of("convert", path, "-o", path)
    with pytest.raises(pm.InputError, match=r"ends in \.h5"):
        pm.convert(path, tmp_path / "orders.csv")


def outcome_of(path, content):
    path.write_bytes(content)
    try:
        return baskets_of(pm.load(path))
    except pm.InputError as error:
        assert str(path) in str(error)
        return "refused"


@pytest.mark.parametrize("name", ["cut.h5", "cut"])
def test_a_cut_store_is_refused(path, name):
    content = path.read_bytes()
    for length in (1, 7, 8, 40, 500, len(content) // 2, len(content) - 1):
        assert outcome_of(path.with_name(name), content[:length]) == "refused"


def test_damage_anywhere_gives_the_right_rows_or_an_error(path):
    content, damaged = path.read_bytes(), path.with_name("damaged")
    n_refused = 0
    for place in range(0, len(content), 53):
        for patch in (bytes([content[place] ^ 1 << place % 8]), bytes(min(64, len(content) - place))):
            outcome = outcome_of(damaged, content[:place] + patch + content[place + len(patch) :])
            assert outcome in ("refused", BASKETS)
            n_refused += outcome == "refused"
    assert n_refused > len(content) // 53


@pytest.mark.parametrize("column", ["items", "row_lengths", "row_marks", "item_counts", "label_bytes"])
def test_a_zeroed_chunk_is_caught_though_it_passes_its_checksum(tmp_path, monkeypatch, column):
    monkeypatch.setattr(hdf5, "CHUNK_LENGTH", 2)
    path = tmp_path / "a.h5"
    pm.convert([["a"], ["b"], ["b"]], path)
    with h5py.File(path) as file:
        chunk = file[column].id.get_chunk_info(0)
    content = bytearray(path.read_bytes())
    content[chunk.byte_offset : chunk.byte_offset + chunk.size] = bytes(chunk.size)
    assert outcome_of(path, content) == "refused"


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"version": store.VERSION + 1}, "upgrade pmine"),
        ({"shard": 1, "n_shards": 4}, "shard 1 of 4"),
        ({"format": "pmine result"}, "is a pmine result, not a pmine store"),
    ],
)
def test_other_formats_are_named(path, attributes, message):
    with h5py.File(path, "r+") as file:
        hdf5.write_attributes(file, **attributes)
    with pytest.raises(pm.InputError, match=message):
        pm.load(path)


def test_foreign_missing_and_replaced_files(path, tmp_path):
    h5py.File(tmp_path / "foreign.h5", "w").close()
    assert "foreign HDF5 file" in error_of("info", tmp_path / "foreign.h5")
    assert "No such file" in error_of("convert", tmp_path / "missing.h5", "-o", path, ranks=2)
    opened = pm.load(path)
    pm.convert([["other"]], path)
    with pytest.raises(pm.InputError, match="has changed"):
        baskets_of(opened)


@pytest.mark.parametrize("room", [100, 20_000, 1_000_000])
def test_a_full_disk_gives_one_error_and_leaves_the_older_file(path, tmp_path, room):
    pm.generate("T10I4D100K", tmp_path / "a.dat")
    pm.load(tmp_path / "a.dat")
    before = path.read_bytes()

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    message = error_of("convert", tmp_path / "a.dat", "-o", path, preexec_fn=limit_file_size)
    assert f"cannot write {path}" in message
    assert path.read_bytes() == before
    assert {file.name for file in tmp_path.iterdir()} == {"a.dat", "store.h5"}


def test_a_result_can_be_saved_while_python_exits(path, tmp_path):
    script = "import atexit, sys, parallel_mining as pm; atexit.register(pm.mine(sys.argv[1], 0.1).save, sys.argv[2])"
    subprocess.run([sys.executable, "-c", script, path, tmp_path / "late.h5"], check=True)
    assert pm.open_result(tmp_path / "late.h5").digest == pm.mine(path, 0.1).digest


def test_a_failure_that_only_an_early_sync_sees_leaves_the_older_file(path, monkeypatch):
    before, has_failed = path.read_bytes(), threading.Event()

    def fail_once(_file):
        if not has_failed.is_set():
            has_failed.set()
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fail_once)
    with pytest.raises(OutputError, match="Input/output error"), whole_file(path):
        assert has_failed.wait(10)
    assert path.read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss has other units elsewhere")
def test_convert_keeps_to_its_budget(tmp_path):
    """Held in memory, these 80 million entries alone would take 320 MB."""
    line = " ".join("abcdefghijklmnopqrst") + "\n"
    (tmp_path / "a.dat").write_text(line)
    pm.load(tmp_path / "a.dat")
    (tmp_path / "a.dat").write_text(line * 4_000_000)
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    convert = command("convert", tmp_path / "a.dat", "-o", tmp_path / "a.h5", "--memory", "8M")
    assert int(subprocess.check_output([sys.executable, "-c", measure, *convert])) < 300_000
    assert len(pm.load(tmp_path / "a.h5")) == 4_000_000
    for file in tmp_path.iterdir():
        file.unlink()
