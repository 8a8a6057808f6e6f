"""Finding the team: the launcher that started this process, or a communicator from the caller."""

import os
from typing import Any

from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError

# SLURM_NTASKS is absent on purpose: it is also set for a lone process in a batch script.
SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID")
OPEN_MPI_LIBRARY = "libmpi.so.40"
LAUNCHER_ADVICE = "use the mpirun that was installed with pmine, or srun --mpi=pmi2"


def launched_size() -> int:
    """How many processes the launcher says it started; 1 without a launcher."""
    return _first_of(SIZE_VARIABLES, default=1)


def launched_rank() -> int:
    """This process's rank according to the launcher, which is known before MPI starts."""
    return _first_of(RANK_VARIABLES, default=0) if launched_size() > 1 else 0


def launcher_name() -> str:
    if "OMPI_COMM_WORLD_SIZE" in os.environ:
        return "Open MPI's mpirun"
    # MPICH's own launcher also starts its helpers through srun.
    return "MPICH's mpirun" if "MPI_LOCALNRANKS" in os.environ else "srun"


def world() -> Team:
    """All the processes that were launched together. MPI is only started when there are several."""
    if launched_size() == 1:
        return Team()
    if "PMI_SIZE" not in os.environ and ("OMPI_COMM_WORLD_SIZE" in os.environ or "PMIX_RANK" in os.environ):
        # The embedded MPICH aborts under these launchers, whose own library works.
        os.environ.setdefault("MPI4PY_LIBMPI", OPEN_MPI_LIBRARY)
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"cannot load this launcher's MPI library; {LAUNCHER_ADVICE}, or set MPI4PY_LIBMPI to the library"
        ) from error
    if MPI.COMM_WORLD.size != launched_size():
        raise InputError(
            f"the launcher started {launched_size()} processes, but MPI joined {MPI.COMM_WORLD.size}; "
            + LAUNCHER_ADVICE
        )
    from parallel_mining.cluster.sudden_end import abort_job_when_killed, unlink_shared_memory

    if launcher_name() == "srun" and "PMI_FD" in os.environ:
        abort_job_when_killed()
    # Making a team is collective, so by its end every rank has started MPI.
    team = team_of(MPI.COMM_WORLD)
    unlink_shared_memory()
    return team


def team_of(comm: Any) -> Team:
    """The team for a `comm=` argument: None, a team, or an mpi4py communicator, which keeps its team."""
    if isinstance(comm, Team):
        return comm
    if comm is None or comm.size == 1:
        return Team()
    from parallel_mining.cluster.mpi_team import team_kept_by

    return team_kept_by(comm)


def _first_of(variables: tuple[str, ...], default: int) -> int:
    return next((int(os.environ[name]) for name in variables if name in os.environ), default)
