import pytest

import parallel_mining as pm
from parallel_mining.cluster.job import Job
from parallel_mining.data import quest
from tests.baskets import baskets_of, random_baskets

pytestmark = pytest.mark.mpi

SKEWED = random_baskets(0, 200, longest=30, shortest=25) + random_baskets(1, 3000, longest=2)
CASES = [[], [{"a"}], [set(), set()], [set(), {"a", "b"}, set()], SKEWED]


@pytest.mark.parametrize("baskets", CASES)
def test_the_ranks_read_every_row_once(comm, shared_path, baskets):
    given = baskets if comm.rank == 0 else None
    stored = pm.convert(given, shared_path / "a.h5", comm=comm)
    assert comm.allreduce(baskets_of(stored, comm)) == baskets
    dealt = comm.allreduce(baskets_of(pm.load(given, comm=comm), comm))
    assert sorted(map(sorted, dealt)) == sorted(map(sorted, baskets))


def test_partitions_are_balanced_by_entries(comm, shared_path):
    stored = pm.convert(SKEWED, shared_path / "a.h5", comm=comm)
    share = stored.catalogue.n_entries / comm.size
    for transactions in (stored, pm.load(SKEWED, comm=comm)):
        assert abs(sum(map(len, baskets_of(transactions, comm))) - share) <= 30
    job = Job.start(comm)
    list(stored.partition(job))
    assert comm.allreduce(job.journal.bytes_read) < 1.2 * (stored.catalogue.n_entries + len(stored))


@pytest.mark.parametrize("name", ["T10I4D3", "T10I4D5K"])
@pytest.mark.parametrize("suffix", [".h5", ".dat"])
def test_generated_data_is_the_same_at_any_rank_count(comm, shared_path, monkeypatch, name, suffix):
    monkeypatch.setattr(quest, "BLOCK_WEIGHT", 1000)
    together, alone = shared_path / f"all{suffix}", shared_path / f"{comm.rank}{suffix}"
    pm.generate(name, together, patterns=100, comm=comm, threads=1 + comm.rank % 2)
    pm.generate(name, alone, patterns=100)
    assert baskets_of(pm.load(together)) == baskets_of(pm.load(alone))


def test_a_failure_on_the_root_reaches_every_rank(comm, shared_path):
    with pytest.raises(pm.InputError, match="cannot read"):
        pm.load(shared_path / "missing.csv", comm=comm)
    with pytest.raises(pm.OutputError, match="cannot write"):
        pm.generate("T10I4D100K", shared_path / "missing/a.dat", comm=comm)
