"""Fixtures for a real SLURM and for several hosts, each in network namespaces of its own."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.commands import BIN, ROOT

ENDED = ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT")


class Private:
    """What one of the scripts that start, enter and stop a private network has started."""

    def __init__(self, script, folder):
        self.script, self.folder = script, folder

    def command(self, *words):
        return [self.script, "run", self.folder, "env", f"PATH={BIN}:{os.environ['PATH']}", *map(str, words)]

    def run(self, *words, status=0, **options):
        """Run a command inside, require this status unless it is None, and return the finished process."""
        done = subprocess.run(
            self.command(*words),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )
        assert status in (None, done.returncode), done.stderr + done.stdout
        assert "Traceback" not in done.stderr
        return done


class Slurm(Private):
    """Nodes n1 and n2, each with 4 CPUs and 4,000 MB. A job's output goes to slurm-JOB.out in `cwd`."""

    def submit(self, *words, cwd):
        """Run `pmine submit` or `sbatch`, and return the job's number."""
        return self.run(*words, cwd=cwd).stdout.split()[-1]

    def facts(self, job):
        return dict(re.findall(r"(\w+)=(\S*)", self.run("scontrol", "show", "job", job).stdout))

    def warn(self, job):
        """Send what SLURM sends before the time limit to a job of `pmine submit`."""
        self.run("scancel", "--batch", "--signal=USR1", job)

    def finish(self, job, state="COMPLETED"):
        wait_until(lambda: self.facts(job)["JobState"] in ENDED)
        facts = self.facts(job)
        assert facts["JobState"] == state, Path(facts["StdOut"]).read_text()
        return facts


class Hosts(Private):
    """host1 to host4. Each sees `disk_of` itself as `disk`."""

    @property
    def disk(self):
        return self.folder / "disk"

    def disk_of(self, number):
        return self.folder / f"host{number}"

    def pmine(self, *words, **options):
        return self.run(ROOT / "launch" / "run", self.folder / "hosts", *words, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)


def require_programs(*names):
    for name in names:
        if not shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
            pytest.skip(f"{name} is not installed; .ci/run installs it")


@contextmanager
def _started(kind, script, *words):
    require_programs("ip", "unshare")
    if (
        os.geteuid()
        or subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode
    ):
        pytest.skip("a private network needs root, with the right to make namespaces")
    # Not pytest's folder: a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="pmine-") as folder:
        subprocess.run([script, "start", folder, *words], check=True)
        try:
            yield kind(script, Path(folder))
        finally:
            subprocess.run([script, "stop", folder], check=True)


@pytest.fixture(scope="session")
def slurm():
    require_programs("slurmctld", "slurmd", "sbatch", "munged")
    with _started(Slurm, ROOT / "slurm" / "private-cluster") as cluster:
        yield cluster


@pytest.fixture
def hosts():
    with _started(Hosts, ROOT / "launch" / "private-hosts", "4") as started:
        yield started
