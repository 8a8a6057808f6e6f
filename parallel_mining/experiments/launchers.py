"""The commands that start pmine on several ranks."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from parallel_mining.errors import InputError

# -P keeps a file in the current folder from being imported in place of a library.
PMINE = [sys.executable, "-P", "-m", "parallel_mining"]
# Without --wait, srun lets the other ranks wait for a killed one until the time limit.
SRUN = ["srun", "--wait=5"]


def embedded_mpirun() -> str:
    """The launcher that came with the embedded MPICH. The first on the PATH may be another library's."""
    folders = (
        sysconfig.get_path("scripts"),
        sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
    )
    launchers = [Path(folder, "mpirun") for folder in folders]
    return str(next(filter(Path.exists, launchers), "mpirun"))


def clusters_mpirun() -> str:
    """The first on the PATH but for the embedded one, which an active environment puts in front."""
    for folder in os.get_exec_path():
        found = shutil.which("mpirun", path=folder)
        if found and os.path.realpath(found) != os.path.realpath(embedded_mpirun()):
            return found
    raise InputError("the cluster's own mpirun is not on the PATH; load its module, or use --mpi pmi2")


def launcher_for(ranks: int, threads: int, hosts: str | None) -> list[str]:
    """On the hosts of a file; else as a step of the SLURM job that this is in; else on this machine."""
    if hosts:
        return [embedded_mpirun(), "-f", hosts, "-n", str(ranks)]
    if n_nodes := int(os.environ.get("SLURM_JOB_NUM_NODES", 0)):
        return [
            *SRUN,
            "--mpi=pmi2",
            f"--nodes={min(ranks, n_nodes)}",
            f"--ntasks={ranks}",
            f"--cpus-per-task={threads}",
        ]
    return [embedded_mpirun(), "-n", str(ranks)] if ranks > 1 else []
