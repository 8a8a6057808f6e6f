"""What the hosts of a team are, and what they run."""

import os
import platform
import socket
import sys
from pathlib import Path
from typing import Any

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.resources import cores_of_node
from parallel_mining.kernels.toolchain.cache import processor
from parallel_mining.version import VERSION

LIBRARIES = ("numpy", "numba", "llvmlite", "h5py", "mpi4py")
# The instructions that the kernels gain most from.
FEATURES = ("popcnt", "bmi2", "avx2", "avx512f", "avx512vpopcntdq", "neon", "sve")


def describe_hosts(job: Job) -> dict[str, Any]:
    """Each node's facts, and whether any has more threads than cores. Collective."""
    team = job.team
    n_cores, threads = len(cores_of_node(team)), team.gather(job.threads)
    own: dict[str, Any] = {"name": socket.gethostname(), "ranks": len(team.node_ranks), "cores": n_cores}
    own |= {"threads": sum(threads[rank] for rank in team.node_ranks)}
    hosts = [host for host in team.gather(own | _machine() if team.leads_node else {}) if host]
    return {"hosts": hosts, "oversubscribed": any(host["threads"] > host["cores"] for host in hosts)}


def _machine() -> dict[str, Any]:
    from importlib.metadata import version

    name, features = processor()
    return {
        "processor": _model() or name,
        "features": [feature for feature in FEATURES if f"+{feature}" in features.split(",")],
        "memory_bytes": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "versions": {"pmine": VERSION, "Python": platform.python_version()}
        | {library: version(library) for library in LIBRARIES},
        "mpi": _mpi_library(),
    }


def _model() -> str | None:
    facts = Path("/proc/cpuinfo")
    lines = facts.read_text().splitlines() if facts.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), None)


def _mpi_library() -> str | None:
    """None for a lone process, which starts no MPI."""
    if mpi := sys.modules.get("mpi4py.MPI"):
        name, numbers = mpi.get_vendor()
        return f"{name} {'.'.join(map(str, numbers))}"
    return None
