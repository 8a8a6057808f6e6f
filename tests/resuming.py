"""Stopping a run at its checkpoints, again and again, until it gives its result."""

import json
import random

import parallel_mining as pm
from parallel_mining.errors import SuspendedError
from parallel_mining.export.checkpoint import Saver
from parallel_mining.export.checkpoint_folder import INDEX
from tests.naive import random_case
from tests.paths import favour_branches, shrink_buffers

MINERS = [
    {},
    {"plan": "rows"},
    {"plan": "search"},
    {"plan": "search", "switch_level": 3},
    *({"algorithm": name} for name in ("armor", "armor", "apriori", "cba", "fpgrowth")),
]
MOST_STOPS = 6


class KilledError(pm.PmineError):
    pass


def stage_in(folder):
    return json.loads((folder / INDEX).read_text())["content"]["stage"] if (folder / INDEX).exists() else None


def stop_early(patch, is_killed=False, are_rows_dear=False):
    """Make a run stop at its first checkpoint; or die in the next, with the parts written and the index not."""
    patch.setattr(Saver, "is_warned", lambda self: not is_killed and self._team.rank == self._team.size - 1)
    if is_killed:
        patch.setattr("parallel_mining.export.checkpoint.FREE_SECONDS", 1e9)
        patch.setattr(Saver, "seconds_of_stint", lambda self, n_bytes=0: n_bytes * are_rows_dear)
        save = Saver._save

        def die(*_):
            raise KilledError

        def save_once(self, *arguments):
            save(self, *arguments)
            self._folder.commit = die

        patch.setattr(Saver, "_save", save_once)


def save_no_level(patch):
    """Branches follow a level that was counted in the same run, so a run that stops at each never gets there."""
    offer = Saver.offer
    patch.setattr(
        Saver,
        "offer",
        lambda self, stage, *rest, **facts: stage != "levels" and offer(self, stage, *rest, **facts),
    )


def check_resuming(seed, folder, monkeypatch, comm=None, in_branches=False):
    """Every run takes other ranks and threads. Returns the stages from which they resumed, in order."""
    rng, (baskets, min_count) = random.Random(seed), random_case(seed)
    is_root = comm is None or comm.rank == 0
    labels = sorted({str(label) for basket in baskets for label in basket})
    miner = {"switch_level": 3} if in_branches else MINERS[seed % len(MINERS)]
    options = {"min_count": min_count, **miner, "count_only": rng.random() < 0.3}
    options["target"] = rng.choice(["all", "all", "all", "closed", "maximal", "generators"])
    if labels:
        options |= rng.choice([{}, {}, {"include": rng.choice(labels)}, {"exclude": rng.choice(labels)}])
    options |= rng.choice([{}, {}, {"min_length": 3}, {"max_length": 4}])
    expected = pm.mine(baskets, **options, threads=1)
    if labels and seed % 2:
        pm.convert(baskets, folder / f"{seed}.h5", comm=comm)
        baskets = folder / f"{seed}.h5"

    def attempt(team):
        try:
            threads = random.Random(turn + seed).choice([1, 3])
            found = pm.mine(baskets, **options, checkpoint=folder / str(seed), threads=threads, comm=team)
        except SuspendedError, KilledError:
            return None
        assert (found.n_itemsets, found.digest) == (expected.n_itemsets, expected.digest), (seed, options)
        return found.stats.get("checkpoint", {}).get("resumed_from", "start")

    stages = ["start"]
    for turn in range(MOST_STOPS + 1):
        with monkeypatch.context() as patch:
            shrink_buffers(patch)
            patch.setattr("parallel_mining.export.checkpoint.PIECE_BYTES", 2000)
            patch.setattr("parallel_mining.miners.searcher.EFFORT_OF_TURN", rng.choice([1, 300, 3000]))
            patch.setattr("parallel_mining.miners.armor.ROUND_BYTES", rng.choice([500, 3000]))
            if rng.random() < 0.5:
                patch.setattr("parallel_mining.miners.search.cost_of_lists", lambda *_: -1)
            if in_branches:
                favour_branches(patch)
                save_no_level(patch)
            if turn < MOST_STOPS:
                stop_early(patch, is_killed=rng.random() < 0.5, are_rows_dear=rng.random() < 0.7)
            is_alone = rng.random() < 0.4
            reported = attempt(None if is_alone else comm) if is_root or not is_alone else None
        outcome = reported, stage_in(folder / str(seed))
        reported, saved = outcome if comm is None else comm.bcast(outcome)
        if reported:
            assert reported == stages[-1], (seed, options)
            return stages
        stages.append(saved)
    raise AssertionError("the last run was not asked to stop")
