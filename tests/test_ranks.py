"""Rerun tests/ranks under the launcher. This process must never start MPI itself."""

import os
import subprocess
import sys

import pytest

from tests.commands import BIN, ROOT


@pytest.mark.parametrize(("ranks", "nodes"), [(2, 1), (3, 1), (4, 2)])
def test_on_ranks(ranks, nodes):
    pytest_command = [
        sys.executable,
        "-m",
        "pytest",
        "--with-mpi",
        "-q",
        "-p",
        "no:cacheprovider",
        "tests/ranks",
    ]
    done = subprocess.run(
        [BIN / "mpirun", "-n", str(ranks), *pytest_command],
        # MPICH then treats the ranks as if they were on this many machines.
        env={**os.environ, "MPIR_CVAR_NUM_CLIQUES": str(nodes)},
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=500,
    )
    assert done.returncode == 0, done.stderr + done.stdout
    assert done.stdout.count(" passed") == ranks
