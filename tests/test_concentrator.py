import json
import os
import shutil
import time

import h5py
import pytest

import parallel_mining as pm
from parallel_mining.data.concentrator import Concentrator
from tests.baskets import baskets_of
from tests.commands import ROOT, error_of, pmine
from tests.naive import as_dict, frequent_itemsets, random_case

# At a count of 2, "a" is a false frequent item and "z" is not frequent.
BASKETS = [list(basket) for basket in ("a", "a", "ab", "bc", "bcd", "bcd", "cz")]


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "saved.h5"


def write_settled(path, baskets):
    """A file that has only just been written gets no stamp."""
    path.write_text("".join(" ".join(basket) + "\n" for basket in baskets))
    time.sleep(0.06)
    return path


def check(data, baskets, min_count, saved, passes, **options):
    found = pm.mine(data, min_count=min_count, concentrator=saved, **options)
    assert as_dict(found.to_arrow()) == frequent_itemsets(baskets, min_count)
    assert (found.stats["algorithm"], found.stats["passes"]) == ("cba", passes)
    assert found.stats["transactions"] == len(baskets)


@pytest.mark.parametrize("seed", range(20))
def test_it_serves_higher_supports_and_is_rebuilt_for_lower_ones(seed, saved):
    baskets, min_count = random_case(seed)
    loaded = pm.load(baskets)
    for more, passes in [(1, 1), (1, 0), (4, 0), (0, 1), (1, 0)]:
        check(loaded, baskets, min_count + more, saved, passes)


@pytest.mark.parametrize("include", ["a", "b", "z", ["a", "b"], ["b", "c"]])
@pytest.mark.parametrize("exclude", [None, "d"])
@pytest.mark.parametrize("target", ["all", "closed", "maximal", "generators"])
def test_targets_and_constraints_neither_suffer_from_it_nor_spoil_it(target, include, exclude, saved):
    asked = {"min_count": 2, "target": target, "include": include, "exclude": exclude}
    assert pm.mine(BASKETS, **asked, concentrator=saved).digest == pm.mine(BASKETS, **asked).digest
    assert pm.mine(BASKETS, **asked, concentrator=saved).stats["passes"] == 0
    check(BASKETS, BASKETS, 2, saved, passes=0)


@pytest.mark.parametrize("seed", range(20))
def test_its_rows_give_every_frequent_count(seed, saved):
    baskets, min_count = random_case(seed)
    pm.mine(baskets, min_count=min_count, concentrator=saved)
    rows = baskets_of(Concentrator(saved, "saved"))
    assert frequent_itemsets(rows, min_count) == frequent_itemsets(baskets, min_count)


def test_unchanged_text_is_not_parsed_again(tmp_path, saved, monkeypatch):
    text = write_settled(tmp_path / "baskets.txt", BASKETS)
    check(text, BASKETS, 2, saved, passes=1)
    monkeypatch.setattr("parallel_mining.api.concentrator.transactions_of", None)
    check(text, BASKETS, 3, saved, passes=0)
    rules = pm.mine_rules(text, min_count=2, min_confidence=0.5, concentrator=saved)
    assert rules.to_arrow() == pm.mine_rules(BASKETS, min_count=2, min_confidence=0.5).to_arrow()


def test_a_change_that_keeps_the_size_and_the_time_is_noticed(tmp_path, saved):
    text = write_settled(tmp_path / "baskets.txt", BASKETS)
    check(text, BASKETS, 2, saved, passes=1)
    before, changed = text.stat(), [*BASKETS[:-1], ["a", "c"]]
    write_settled(text, changed)
    os.utime(text, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(0.06)
    check(text, changed, 2, saved, passes=1)


def test_reading_the_text_in_another_way_is_noticed(tmp_path, saved):
    text = write_settled(tmp_path / "baskets.txt", BASKETS)
    check(text, BASKETS, 2, saved, passes=1)
    check(text, [[" ".join(basket)] for basket in BASKETS], 2, saved, passes=1, sep="pipe")


def test_a_store_and_its_text_share_one_until_the_store_changes(tmp_path, saved):
    check(write_settled(tmp_path / "baskets.txt", BASKETS), BASKETS, 2, saved, passes=1)
    check(pm.convert(BASKETS, tmp_path / "store.h5").name, BASKETS, 2, saved, passes=0)
    check(pm.convert(BASKETS[1:], tmp_path / "store.h5").name, BASKETS[1:], 2, saved, passes=1)


def test_other_files_are_never_replaced(tmp_path):
    store, empty = tmp_path / "store.h5", write_settled(tmp_path / "empty", [])
    pm.convert(BASKETS, store)
    for other in (store, empty, write_settled(tmp_path / "text.h5", BASKETS)):
        before = other.read_bytes()
        with pytest.raises(pm.InputError, match="not a concentrator"):
            pm.mine(store, min_count=2, concentrator=other)
        assert other.read_bytes() == before


def test_damage_and_later_versions_are_refused(saved):
    pm.mine(BASKETS, min_count=2, concentrator=saved)
    with h5py.File(saved, "r+") as file:
        file["blocks/0/items"][0] = 0
    with pytest.raises(pm.InputError, match="damaged"):
        pm.mine(BASKETS, min_count=2, concentrator=saved)
    with h5py.File(saved, "r+") as file:
        file.attrs["version"] = 2
    with pytest.raises(pm.InputError, match="upgrade"):
        pm.mine(BASKETS, min_count=2, concentrator=saved)


def test_version_1_is_reused(saved):
    shutil.copy(ROOT / "tests/fixtures/concentrator-v1.h5", saved)
    check(BASKETS, BASKETS, 2, saved, passes=0)


def test_the_command_builds_and_reuses_it_on_any_ranks(tmp_path, saved):
    text, stats = write_settled(tmp_path / "baskets.txt", BASKETS), tmp_path / "run.json"
    for ranks, passes in [(3, 1), (2, 0)]:
        words = [text, "--min-count", 2, "--concentrator", saved, "--count-only", "--stats", stats]
        assert int(pmine(*words, ranks=ranks).stdout) == len(frequent_itemsets(BASKETS, 2))
        assert json.loads(stats.read_text())["passes"] == passes


def test_options_that_cannot_go_with_it(tmp_path, saved):
    words = [write_settled(tmp_path / "baskets.txt", BASKETS), "--concentrator", saved]
    assert "--algorithm cba" in error_of(*words, "--min-count", 2, "--algorithm", "dci")
    assert "--min-count" in error_of(*words, "--top-k", 2)
    assert "of its own" in error_of(*words, "--min-count", 2, "-o", saved)
