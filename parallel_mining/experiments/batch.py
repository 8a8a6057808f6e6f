"""SLURM batch scripts, in which a user's words stay words."""

import re
import shlex
import subprocess
from collections.abc import Sequence

from parallel_mining.errors import InputError, SuspendedError
from parallel_mining.experiments.launchers import SRUN, clusters_mpirun

# SLURM's warning can come late, and saving takes time too.
WARNING_SECONDS = 180
# srun does not inherit this option from sbatch in every release.
_CPUS = '${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"}'
MPI_KINDS = ("pmi2", "pmix", "mpirun")
RESUMING_OPTIONS = ["--requeue", "--open-mode=append", f"--signal=B:USR1@{WARNING_SECONDS}"]
RESUMING_RUN = """\
# SLURM warns this script before the time limit. Passed on, the warning makes pmine save and exit with {saved}.
trap 'warned=yes; kill -USR1 $launcher' USR1
{command} &
launcher=$!
# A signal ends `wait` early.
until warned=; wait $launcher; status=$?; [ -z "$warned" ]; do :; done
if [ $status = {saved} ]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status"""


def batch_script(command: Sequence[str], options: Sequence[str], mpi: str | None, resumes: bool) -> str:
    """A job that runs the command, on every task unless `mpi` is None. `options` are sbatch's own."""
    line = f"{_launcher(mpi)} {shlex.join(command)}" if mpi else shlex.join(command)
    # The last of a repeated option holds, so the user's come after ours.
    directives = _directives(["--job-name=pmine", *(RESUMING_OPTIONS if resumes else []), *options])
    scratch = 'export TMPDIR="${SLURM_TMPDIR:-${TMPDIR:-/tmp}}"'
    run = RESUMING_RUN.format(command=line, saved=SuspendedError.status) if resumes else f"exec {line}"
    return "\n".join(["#!/bin/bash", *directives, "", scratch, run, ""])


def submit(script: str) -> str:
    """Hand a script to sbatch, and return its answer."""
    try:
        done = subprocess.run(
            ["sbatch"], input=script, capture_output=True, text=True, errors="surrogateescape"
        )
    except FileNotFoundError as error:
        raise InputError("sbatch is not on the PATH; submit from a login node, or see --dry-run") from error
    if done.returncode:
        raise InputError(f"sbatch failed: {'; '.join((done.stderr or done.stdout).strip().splitlines())}")
    return (done.stderr + done.stdout).strip()


def _launcher(mpi: str) -> str:
    if mpi != "mpirun":
        return f"{shlex.join(SRUN)} --mpi={mpi} {_CPUS}"
    # Open MPI would tie each rank to one core, and with it all of the rank's threads.
    return shlex.quote(clusters_mpirun()) + ' --bind-to none -n "${SLURM_NTASKS:-$SLURM_JOB_NUM_NODES}"'


def _directives(options: Sequence[str]) -> list[str]:
    """A line for each option and its value. sbatch's quoting is not the shell's: a backslash always escapes."""
    lines: list[str] = []
    for word in options:
        if not word.isprintable():
            raise InputError(f"a SLURM option cannot hold a line break or control character: {word!r}")
        if word.partition("=")[0] == "--wrap":
            raise InputError("--wrap would replace the job; give pmine's arguments after --")
        if word.startswith("-"):
            lines.append("#SBATCH")
        is_plain = word == shlex.quote(word)
        lines[-1] += f" {word}" if is_plain else ' "' + re.sub(r'(["\\])', r"\\\1", word) + '"'
    return lines
