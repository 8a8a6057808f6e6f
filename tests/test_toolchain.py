import os
import time

import numpy as np
import pytest

from parallel_mining.cluster.journal import Journal
from parallel_mining.cluster.team import Team
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.hashing import MULTIPLIER
from parallel_mining.kernels.toolchain import calling
from parallel_mining.kernels.vocabulary import fingerprint_rows
from tests.commands import ROOT, pmine


def absorb(state, value):
    return (state ^ value) * MULTIPLIER % 2**64


def scramble(state):
    state = absorb(state, state >> 32)
    state = absorb(state, state >> 29)
    return state ^ state >> 32


@pytest.mark.parametrize("length", [1, 7, 8, 9, 16, 40])
def test_arithmetic_wraps_also_in_unrolled_loops(length):
    state = MULTIPLIER % 2**64
    for item in range(length):
        state = absorb(state, item)
    row = Rows.from_lengths(np.array([length]), np.arange(length))
    assert fingerprint_rows(row, 5) % 2**64 == scramble(absorb(scramble(state), 5))


def test_a_kernel_refuses_an_array_of_another_type():
    with pytest.raises(TypeError, match="int32"):
        fingerprint_rows(Rows(np.array([0, 1]), np.array([0])), 0)


def test_kernels_are_compiled_once_by_one_rank_and_again_if_damaged(tmp_path):
    def times_announced():
        words = (ROOT / "hdf5_data" / "sample.h5", "--min-count", 1, "--max-length", 1, "--count-only")
        return pmine(*words, ranks=3, env=os.environ | {"PMINE_CACHE_DIR": str(tmp_path)}).stderr.count(
            "Compiling"
        )

    assert [times_announced(), times_announced()] == [1, 0]
    smallest = min(tmp_path.glob("*/*.o"), key=lambda path: path.stat().st_size)
    smallest.write_bytes(smallest.read_bytes()[:100])
    assert times_announced() == 1


def test_loading_a_kernel_is_charged_to_start_up():
    journal = Journal(Team())
    with journal.phase("counting"), calling._loading():
        time.sleep(0.1)
    start_up, _, counting = (phase["wall_seconds"] for phase in journal.phases())
    assert start_up >= 0.1 and start_up > counting


def test_the_compiler_imports_nothing_from_the_working_folder(tmp_path):
    for name in ("numba", "llvmlite"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
    words = (ROOT / "hdf5_data" / "sample.h5", "--min-count", 1, "--max-length", 1, "--count-only")
    done = pmine(*words, cwd=tmp_path, env=os.environ | {"PMINE_CACHE_DIR": str(tmp_path / "cache")})
    assert "Compiling" in done.stderr
    assert done.stdout == pmine(*words).stdout
