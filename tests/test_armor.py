import copy
import json
import os
import random
import re
import sys

import numpy as np
import pytest

import parallel_mining as pm
from benchmarks.measure import run
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import MEGABYTE, RUNTIME_BYTES
from parallel_mining.data.rounds import Dealing, Rounds
from parallel_mining.miners import armor
from parallel_mining.miners.two_pass import TwoPass
from tests.baskets import random_baskets
from tests.commands import command, error_of, pmine
from tests.paths import check_against_brute_force
from tests.skew import check_armor, saved_counts, skewed_case

N_SEEDS = int(os.environ.get("PMINE_TEST_SEEDS", 40))


def test_armor_agrees_with_brute_force(monkeypatch):
    for seed in range(N_SEEDS):
        check_against_brute_force(seed, {"algorithm": "armor"}, monkeypatch)


def test_skewed_data_gives_exact_itemsets_and_border(tmp_path, monkeypatch):
    runs = [check_armor(seed, tmp_path, monkeypatch) for seed in range(2 * N_SEEDS)]
    assert any(stats.get("rounds_read_again", 0) > 1 for stats in runs)
    assert any(stats.get("rounds", 0) > 1 and "further_passes" in stats for stats in runs)


def test_a_run_goes_on_from_a_copy_of_any_state(monkeypatch):
    baskets, _ = skewed_case(50)
    monkeypatch.setattr(armor, "LEAST_COUNT_OF_ROUND", 1)
    monkeypatch.setattr(armor, "ROUND_BYTES", len(baskets) * 2)
    monkeypatch.setattr(armor, "ROUND_SHARE", 0)
    steps, outcomes = TwoPass.steps, []

    def resumed_from_each(passes, state):
        for saved in [copy.deepcopy(step) for step in steps(passes, state)]:
            list(steps(passes, saved))
            outcomes.append(repr(saved.levels) == repr(state.levels))
        return []

    monkeypatch.setattr(TwoPass, "steps", resumed_from_each)
    pm.mine(baskets, min_count=12, algorithm="armor")
    assert len(outcomes) > 2
    assert all(outcomes)


@pytest.mark.parametrize("n_rounds", [1, 2, 7])
def test_each_round_gets_one_piece_of_every_run(n_rounds):
    dealing, pieces = Dealing(0, n_rounds), range(20 * n_rounds)
    rounds = [list(dealing.pieces(pieces, range(number, number + 1))) for number in range(n_rounds)]
    assert sorted(piece for dealt in rounds for piece in dealt) == list(pieces)
    assert all([piece // n_rounds for piece in dealt] == list(range(20)) for dealt in rounds)
    assert len({piece % n_rounds for piece in rounds[0]}) > n_rounds // 2


@pytest.mark.parametrize("as_store", [False, True])
def test_rounds_of_data_sorted_by_shop_are_fair_samples(tmp_path, monkeypatch, as_store):
    monkeypatch.setattr("parallel_mining.data.rounds.LEAST_PIECE_ENTRIES", 256)
    baskets = [[f"shop {row // 20_000}"] for row in range(80_000)]
    if as_store:
        pm.convert(baskets, baskets := tmp_path / "shops.h5")
    rounds = Rounds(pm.load(baskets), Job.start(), 5)
    for number in range(5):
        counts = np.bincount(np.concatenate([rows.items for rows in rounds.read(range(number, number + 1))]))
        assert counts == pytest.approx([4000] * 4, rel=0.15)


def test_rounds_stay_small_on_a_large_budget(monkeypatch):
    baskets = random_baskets(1, 2000)
    expected = pm.mine(baskets, min_count=200).digest
    monkeypatch.setattr(armor, "USUAL_ROUND_BYTES", 10_000)
    monkeypatch.setattr(armor, "LEAST_PART_OF_THREAD", 0)
    found = pm.mine(baskets, min_count=200, algorithm="armor", memory="8G", threads=1)
    assert found.digest == expected and found.stats["rounds"] > 1


def test_a_burst_in_the_first_round_is_capped_and_costs_no_pass(monkeypatch):
    rng = random.Random(1)
    burst = list(range(40))
    baskets = [[item] for item in burst] * 400 + [rng.sample(burst, 3) for _ in range(40_000)]
    expected = pm.mine([burst] * 60 + baskets, min_count=400).digest
    monkeypatch.setattr(
        Dealing,
        "pieces",
        lambda _, among, rounds: among[rounds.start * 2 : rounds.stop * 2 + 99 * (rounds.stop == 10)],
    )
    monkeypatch.setattr(armor, "_bytes_of_rows", lambda _: 10**15)
    found = pm.mine([burst] * 60 + baskets, min_count=400, algorithm="armor", memory="1M")
    assert found.digest == expected
    assert "further_passes" not in found.stats


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.h5"
    pm.generate("T10I4D1M", path)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read as Linux reports it")
@pytest.mark.parametrize(("algorithm", "chosen"), [("auto", "armor"), ("dci", "dci")])
def test_a_store_ten_times_the_budget(large, tmp_path, algorithm, chosen):
    assert large.stat().st_size > 10 * 2 * MEGABYTE
    (scratch := tmp_path / "scratch").mkdir()
    words = (large, "--min-support", "0.2%", "--memory", "2M", "--algorithm", algorithm, "--count-only")
    done = run(command(*words, "--stats", tmp_path / "run.json"), env=os.environ | {"TMPDIR": str(scratch)})
    stats = json.loads((tmp_path / "run.json").read_text())
    assert (stats["algorithm"], stats["digest"]) == (chosen, pm.mine(large, "0.2%").digest)
    assert done.peak_bytes < 2 * MEGABYTE + RUNTIME_BYTES
    assert 1 <= stats["passes"] <= 2
    bytes_read = sum(sum(phase["bytes_read"]) for phase in stats["phases"])
    assert 0.9 * (stats["passes"] - 1) < bytes_read / large.stat().st_size <= stats["passes"]
    assert not list(scratch.iterdir())


def test_the_summary_says_what_was_chosen_and_why(large):
    assert "Chose armor: the baskets take" in pmine(large, "--min-support", "2%", "--memory", "2M").stdout
    assert "fit in memory" in pm.mine(large, "2%", memory="1G").stats["choice"]


def test_a_budget_too_small_for_any_plan_names_one_that_does(large, monkeypatch):
    monkeypatch.setattr("parallel_mining.miners.levelwise.LEAST_LEVEL_BYTES", 0)
    monkeypatch.setattr(armor, "CANDIDATES_BYTES", 0)
    with pytest.raises(pm.LimitError) as refusal:
        pm.mine(large, "0.1%", memory="1M")
    enough = re.findall(r"--memory (\w+)", str(refusal.value))[-1]
    assert pm.mine(large, "0.1%", memory=enough).digest == pm.mine(large, "0.1%").digest


def test_the_command_writes_the_border_or_says_why_not(tmp_path):
    (baskets := tmp_path / "baskets.txt").write_text("a b\na b\nb c\nb c\nd\n")
    words = (baskets, "--min-count", 2, "--negative-border")
    pmine(*words, tmp_path / "border.jsonl")
    assert saved_counts(tmp_path / "border.jsonl") == [({"d"}, 1), ({"a", "c"}, 0)]
    assert "--algorithm armor" in error_of(*words, tmp_path / "border.txt", "--algorithm", "dci")
    assert "only frequent itemsets" in error_of(*words, tmp_path / "border.h5")
    assert "is an input" in error_of(*words, baskets)
    assert "of its own" in error_of(*words, tmp_path / "same.txt", "-o", tmp_path / "same.txt")
