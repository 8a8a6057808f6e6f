import os
import shutil

import pytest

import parallel_mining as pm
from tests.baskets import baskets_of, random_baskets
from tests.commands import ROOT, error_of, pmine

BASKETS = random_baskets(1, 2000)


@pytest.fixture
def folder(tmp_path):
    pm.convert(BASKETS, tmp_path / "set.h5", shards=3)
    return tmp_path / "set.h5"


def test_the_command_writes_shards_that_give_the_whole_result(tmp_path):
    sample, folder = ROOT / "hdf5_data" / "sample.h5", tmp_path / "set.h5"
    pmine("convert", sample, "-o", folder, "--shards", 3)
    assert sorted(os.listdir(folder)) == [f"shard-{number}-of-3.h5" for number in range(3)]
    assert set(pm.mine(folder, "1%")) == set(pm.mine(sample, "1%"))
    assert "in 3 shards" in pmine("info", folder).stdout


@pytest.mark.parametrize("baskets", [[["a"]], [[], [], ["a"], []], [[]] * 300 + [["a", "b"]] * 300])
def test_more_shards_than_the_baskets_fill(tmp_path, baskets):
    assert baskets_of(pm.convert(baskets, tmp_path / "set.h5", shards=4)) == list(map(set, baskets))


def test_a_missing_shard(folder):
    (folder / "shard-1-of-3.h5").unlink()
    assert "missing shard 1 of its 3" in error_of(folder, "--min-count", 5, ranks=2)


def test_a_repeated_shard(folder):
    shutil.copy(folder / "shard-0-of-3.h5", folder / "shard-1-of-3.h5")
    with pytest.raises(pm.InputError, match="shard 0 is repeated"):
        pm.load(folder)


@pytest.mark.parametrize(("baskets", "n_shards"), [(BASKETS[1:], 3), (BASKETS, 4)])
def test_a_foreign_shard(folder, tmp_path, baskets, n_shards):
    pm.convert(baskets, tmp_path / "other.h5", shards=n_shards)
    shutil.copy(tmp_path / "other.h5" / f"shard-1-of-{n_shards}.h5", folder / "shard-1-of-3.h5")
    with pytest.raises(pm.InputError, match="not shards of one set"):
        pm.load(folder)


def test_one_shard_is_not_mined_as_if_it_were_all(folder):
    with pytest.raises(pm.InputError, match="shard 1 of 3; give the folder"):
        pm.load(folder / "shard-1-of-3.h5")


def test_writing_again_replaces_the_whole_set(folder):
    opened = pm.load(folder)
    assert baskets_of(pm.convert(BASKETS[:900], folder, shards=2)) == BASKETS[:900]
    with pytest.raises(pm.InputError, match="has changed"):
        pm.mine(opened, min_count=5)


def test_a_failure_leaves_older_files_and_nothing_new(folder, tmp_path):
    (tmp_path / "bad.txt").write_bytes(b"a b\n\xff\n")
    for output in (folder, tmp_path / "new.h5"):
        with pytest.raises(pm.InputError):
            pm.convert(tmp_path / "bad.txt", output, shards=2)
    with pytest.raises(pm.OutputError, match="not a folder of shards"):
        pm.convert(BASKETS, folder / "shard-0-of-3.h5", shards=2)
    assert sorted(os.listdir(tmp_path)) == ["bad.txt", "set.h5"]
    assert baskets_of(pm.load(folder)) == BASKETS
