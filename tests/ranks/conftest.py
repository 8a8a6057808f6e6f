"""These tests run on every rank of an MPI job, which tests/test_ranks.py starts."""

import sys

import pytest


def pytest_ignore_collect(config):
    return None if config.getoption("--with-mpi") else True


@pytest.fixture(scope="session")
def comm():
    from mpi4py import MPI

    return MPI.COMM_WORLD


@pytest.fixture
def shared_path(comm, tmp_path):
    """One temporary folder for all ranks."""
    return comm.bcast(tmp_path)


def pytest_runtest_logreport(report):
    """Abort on a failure, or the other ranks would wait for this one for ever."""
    if report.failed:
        from mpi4py import MPI

        print(report.nodeid, report.longreprtext, sep="\n", file=sys.__stderr__, flush=True)
        MPI.COMM_WORLD.Abort(1)
