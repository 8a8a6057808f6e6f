"""Four hosts over TCP, each with a disk of its own."""

import json
import shutil

import pytest

import parallel_mining as pm
from tests.commands import ROOT

SAMPLE = ROOT / "hdf5_data" / "sample.h5"


def deal_shards(hosts, tmp_path, numbers_by_host):
    n_shards = max(number for numbers in numbers_by_host for number in numbers) + 1
    pm.convert(SAMPLE, tmp_path / "set.h5", shards=n_shards)
    for host, numbers in enumerate(numbers_by_host, 1):
        for number in numbers:
            (hosts.disk_of(host) / "set.h5").mkdir(exist_ok=True)
            shutil.copy(
                tmp_path / "set.h5" / f"shard-{number}-of-{n_shards}.h5", hosts.disk_of(host) / "set.h5"
            )
    return hosts.disk / "set.h5"


@pytest.mark.parametrize(
    ("method", "numbers_by_host"),
    [
        ("--plan=rows", [[2], [0], [3], [1]]),
        ("--algorithm=armor", [[1], [3], [0], [2]]),
        ("--plan=search", [[], [0, 4], [1, 2], [2, 3]]),
    ],
)
def test_hosts_that_see_only_their_shards_give_the_serial_result(hosts, tmp_path, method, numbers_by_host):
    shards, output, stats = (
        deal_shards(hosts, tmp_path, numbers_by_host),
        tmp_path / "out.h5",
        tmp_path / "run.json",
    )
    hosts.pmine(shards, "--min-count", 15, method, "-o", output, "--stats", stats)
    assert set(pm.open_result(output)) == set(pm.mine(SAMPLE, min_count=15))
    assert [host["name"] for host in json.loads(stats.read_text())["hosts"]] == [
        f"host{n}" for n in (1, 2, 3, 4)
    ]


def test_recommending_for_shards_on_several_hosts(hosts, tmp_path):
    shards, rules = deal_shards(hosts, tmp_path, [[2], [0, 1], [], [1, 3]]), pm.mine(SAMPLE, "1%").rules(0.5)
    rules.save(tmp_path / "rules.h5")
    rules.recommend(SAMPLE).save(tmp_path / "serial.csv")
    hosts.pmine("recommend", tmp_path / "rules.h5", shards, "-o", tmp_path / "shared.csv")
    assert len(rules) and (tmp_path / "shared.csv").read_text() == (tmp_path / "serial.csv").read_text()


def test_a_shard_repeated_in_place_of_another(hosts, tmp_path):
    done = hosts.pmine(deal_shards(hosts, tmp_path, [[0], [1], [1], [3]]), "--min-count", 15, status=2)
    (line,) = done.stderr.splitlines()
    assert "missing shard 2 of its 4: host1 has shard 0; host2 has shard 1; host3 has shard 1" in line


def test_the_host_that_cannot_read_a_store_is_named(hosts):
    for host in (1, 2, 4):
        shutil.copy(SAMPLE, hosts.disk_of(host))
    done = hosts.pmine(hosts.disk / SAMPLE.name, "--min-count", 15, status=2)
    assert done.stderr.endswith("No such file or directory (on host3)\n")
    done = hosts.pmine("doctor", hosts.disk / SAMPLE.name, "--no-warm", status=2)
    (problem,) = (line for line in done.stdout.splitlines() if line.startswith("PROBLEM"))
    assert "host3: cannot read" in problem
