import pytest

import parallel_mining as pm
from parallel_mining.export import itemsets as exporting
from parallel_mining.export import result_file
from parallel_mining.export.text import Lines
from tests.results import (
    AWKWARD_LABELS,
    LISTING_SUFFIXES,
    itemsets_of,
    naive_rows,
    one_basket,
    random_segments,
    read_rows,
    rows_of,
)

pytestmark = pytest.mark.mpi
SEGMENTS = random_segments(5, len(AWKWARD_LABELS))
EXPECTED = naive_rows(SEGMENTS, AWKWARD_LABELS)


@pytest.fixture
def itemsets(comm, monkeypatch):
    monkeypatch.setattr(exporting, "BATCH_ITEMSETS", 200)
    return itemsets_of(SEGMENTS, AWKWARD_LABELS, comm, threads=2)


@pytest.mark.parametrize("suffix", LISTING_SUFFIXES)
def test_only_the_root_writes(itemsets, comm, tmp_path, suffix):
    folder = tmp_path if comm.rank == 0 else tmp_path / "not on this host"
    itemsets.save(folder / f"any{suffix}")
    itemsets.save(folder / f"sorted{suffix}", sort="count")
    if comm.rank == 0:
        assert sorted(read_rows(folder / f"any{suffix}")) == sorted(EXPECTED)
        assert read_rows(folder / f"sorted{suffix}") == EXPECTED


def test_answers_reach_every_rank_and_tables_the_root(itemsets, comm):
    assert rows_of(itemsets.top(25)) == EXPECTED[:25]
    assert sorted(rows_of(itemsets)) == sorted(EXPECTED)
    assert itemsets.counts_of(items for items, _ in EXPECTED).tolist() == [count for _, count in EXPECTED]
    assert itemsets.digest == itemsets_of(SEGMENTS, AWKWARD_LABELS).digest
    table = itemsets.to_arrow()
    assert table.num_rows == len(EXPECTED) if comm.rank == 0 else table is None


def test_a_saved_result_opens_on_any_ranks(itemsets, comm, shared_path, monkeypatch):
    monkeypatch.setattr(result_file, "BUNDLE_NODES", 40)
    itemsets.save(shared_path / "all.h5")
    shared = pm.open_result(shared_path / "all.h5", comm=comm)
    assert sum(len(segment.counts) for segment in shared.result.segments) > 0
    for opened in (shared, pm.open_result(shared_path / "all.h5")):
        assert rows_of(opened.top(10**6)) == EXPECTED


def test_ranks_without_segments(comm, shared_path):
    itemsets_of([one_basket(3)], "abc", comm).save(shared_path / "few.h5")
    pm.open_result(shared_path / "few.h5", comm=comm).save(shared_path / "few.csv", sort="count")
    assert len(read_rows(shared_path / "few.csv")) == 7


@pytest.mark.parametrize("suffix", [".txt", ".h5"])
def test_the_roots_failure_ends_all(itemsets, tmp_path, suffix):
    with pytest.raises(pm.OutputError, match="No such file"):
        itemsets.save(tmp_path / "missing" / f"out{suffix}")
    assert rows_of(itemsets.top(1)) == EXPECTED[:1]


def test_another_ranks_failure_leaves_no_file(itemsets, comm, shared_path, monkeypatch):
    if comm.rank == comm.size - 1:
        monkeypatch.setattr(Lines, "encode", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        itemsets.save(shared_path / "out.txt")
    assert not list(shared_path.iterdir())
