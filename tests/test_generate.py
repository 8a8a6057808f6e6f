import gzip
import itertools
from collections import Counter

import numpy as np
import pytest

import parallel_mining as pm
from tests.baskets import baskets_of
from tests.commands import ROOT, pmine


def fingerprint(path):
    return pm.load(path).catalogue.fingerprint


def test_every_format_and_thread_count_gives_the_same_baskets(tmp_path):
    for name, threads in (("a.h5", 1), ("b.h5", 3), ("c.dat", 2), ("d.dat.gz", 1)):
        pm.generate("T10I4D50K", tmp_path / name, seed=3, threads=threads)
    assert len({fingerprint(path) for path in tmp_path.iterdir()}) == 1
    assert len(pm.load(tmp_path / "a.h5")) == 50_000
    printed = pmine("generate", "T10I4D50K", "--seed", 3, "-o", "-", ranks=2).stdout
    assert printed.encode() == gzip.decompress((tmp_path / "d.dat.gz").read_bytes())
    pm.generate("T10I4D50K", tmp_path / "e.h5", seed=4)
    assert fingerprint(tmp_path / "e.h5") != fingerprint(tmp_path / "a.h5")


def test_the_sample_is_what_its_command_makes(tmp_path):
    pm.generate("T10I4D10K", tmp_path / "a.h5")
    assert fingerprint(tmp_path / "a.h5") == fingerprint(ROOT / "hdf5_data/sample.h5")


@pytest.mark.parametrize(("name", "size"), [("T5I2D5K", 5), ("T20.I6.D5K", 20), ("t40i8d5000", 40)])
def test_baskets_have_the_mean_size_and_hold_patterns(tmp_path, name, size):
    pm.generate(name, tmp_path / "a.h5", patterns=300)
    baskets = baskets_of(pm.load(tmp_path / "a.h5"))
    assert all(baskets)
    assert np.mean(list(map(len, baskets))) == pytest.approx(size, rel=0.07)
    items = Counter(itertools.chain.from_iterable(baskets))
    pairs = Counter(pair for basket in baskets for pair in itertools.combinations(sorted(basket), 2))
    assert max(n * len(baskets) / items[a] / items[b] for (a, b), n in pairs.items() if n >= 20) > 5


@pytest.mark.parametrize(("name", "items"), [("T1I1D100", 1), ("T30I2D100", 30), ("T2I30D100", 30)])
def test_too_few_patterns_to_fill_a_basket(tmp_path, name, items):
    pm.generate(name, tmp_path / "a.dat", items=items, patterns=1)
    assert len(pm.load(tmp_path / "a.dat")) == 100


@pytest.mark.parametrize(
    ("name", "output", "options", "message"),
    [
        ("T10", "a.h5", {}, "not a Quest name"),
        ("T0I4D1K", "a.h5", {}, "T in T0I4D1K"),
        ("T10I4D3B", "a.h5", {}, "2,147,483,647"),
        ("T10I4D1K", "a.h5", {"items": 5}, "from 1 to 5"),
        ("T10I4D1K", "a.h5", {"patterns": 0}, "--patterns"),
        ("T10I4D1K", "a.h5", {"seed": -1}, "--seed"),
        ("T10I4D1K", "a.parquet", {}, r"end it in \.h5"),
    ],
)
def test_bad_requests(tmp_path, name, output, options, message):
    with pytest.raises(pm.InputError, match=message):
        pm.generate(name, tmp_path / output, **options)
    assert not list(tmp_path.iterdir())
