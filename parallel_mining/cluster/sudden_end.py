"""Preparing for a rank that is killed, as when it runs out of memory: the job must end, and leave nothing."""

import atexit
import os
import re
from pathlib import Path

# The PMI protocol's request to end the job, sent if the pipe closes before a line has come.
ABORT_UNLESS_DISMISSED = 'read -r _ || echo "cmd=abort exitcode=1"'


def unlink_shared_memory() -> None:
    """MPICH removes its file in /dev/shm only at a clean end. Once every rank has it open, it needs no name."""
    mappings = Path("/proc/self/maps")
    if mappings.exists():
        for name in set(re.findall(rb"(/dev/shm/mpich_shm_\w+)$", mappings.read_bytes(), re.MULTILINE)):
            Path(os.fsdecode(name)).unlink(missing_ok=True)


def abort_job_when_killed() -> None:
    """Other launchers end the job when a rank dies, but srun with pmi2 lets the rest wait for it."""
    import subprocess

    watcher = subprocess.Popen(
        ["/bin/sh", "-c", ABORT_UNLESS_DISMISSED],
        stdin=subprocess.PIPE,
        stdout=int(os.environ["PMI_FD"]),
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(watcher.communicate, b"\n")
