"""The public data sets give the counts that PyFIM and LCM agree on."""

import pytest

from benchmarks.cells import CLASSIC
from tests.commands import pmine


@pytest.mark.parametrize("cell", CLASSIC, ids=lambda cell: cell.name)
def test_classic_cell_at_each_rank_count(cell, public_data, tmp_path):
    store = tmp_path / "store.h5"
    pmine("convert", cell.text_in(public_data), "-o", store)
    for ranks in (1, 3, 8):
        counted = pmine(store, "--min-count", cell.min_count, "--count-only", ranks=ranks)
        assert counted.stdout == f"{cell.n_itemsets}\n"
    for target, total in {"closed": cell.n_closed, "maximal": cell.n_maximal}.items():
        for ranks in (1, 3):
            counted = pmine(
                store, "--min-count", cell.min_count, "--target", target, "--count-only", ranks=ranks
            )
            assert counted.stdout == f"{total}\n"


@pytest.mark.parametrize(
    ("target", "total"), [("closed", 13_464), ("generators", 13_464), ("maximal", 7_794)]
)
def test_condensed_groceries(target, total, public_data):
    asked = (
        public_data / "files" / "groceries.csv",
        "--min-support",
        "0.1%",
        "--target",
        target,
        "--count-only",
    )
    for ranks in (1, 3):
        assert pmine(*asked, ranks=ranks).stdout == f"{total}\n"
