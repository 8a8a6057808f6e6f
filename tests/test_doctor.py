import os

from tests.commands import BIN, ROOT, pmine


def test_a_sound_machine_passes_and_has_nothing_left_to_compile():
    sample = ROOT / "hdf5_data" / "sample.h5"
    lines = pmine("doctor", sample, ranks=2).stdout.splitlines()
    assert all(line.startswith("ok") for line in lines)
    assert "joined all 2 ranks of MPICH's mpirun" in lines[0]
    assert "10,000 baskets" in lines[-2]
    assert "Compiling" not in pmine(sample, "--min-count", 9, "--sort", "count", "-o", "-").stderr


def test_a_launcher_on_the_path_that_joins_no_ranks_is_a_problem(tmp_path):
    (tmp_path / "mpirun").write_text('#!/bin/sh\nshift 2\n"$@"\n"$@"\n')
    (tmp_path / "mpirun").chmod(0o755)
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    embedded, other, *_ = pmine("doctor", "--no-warm", status=2, env=os.environ | path).stdout.splitlines()
    assert embedded.startswith("ok")
    assert other.startswith("PROBLEM")
    assert other.endswith(f"use {BIN / 'mpirun'}")
