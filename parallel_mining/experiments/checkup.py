"""The checks of `pmine doctor`."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from parallel_mining.cluster.host import describe_hosts
from parallel_mining.cluster.job import Job
from parallel_mining.cluster.launch import launcher_name
from parallel_mining.cluster.resources import format_size
from parallel_mining.cluster.team import Team
from parallel_mining.data.readers import sources
from parallel_mining.errors import InputError, PmineError
from parallel_mining.experiments.launchers import PMINE, embedded_mpirun
from parallel_mining.kernels.toolchain.cache import KERNELS, cache_directory, compiled_file

LAUNCH_SECONDS = 60
TEXT = "is no store, so only the first rank needs it"


class Finding(NamedTuple):
    subject: str
    text: str
    is_problem: bool = False


def examine(job: Job, data: str | None) -> Iterator[Finding]:
    """Collective, with the same findings on every rank."""
    team, hosts = job.team, describe_hosts(job)["hosts"]
    if team.size > 1:
        yield Finding("MPI", f"{hosts[0]['mpi']} joined all {team.size} ranks of {launcher_name()}")
    else:
        found = filter(None, (embedded_mpirun(), shutil.which("mpirun")))
        yield from map(_try_launcher, {os.path.realpath(path): path for path in found}.values())
    yield from _versions(hosts)
    for host, scratch in zip(hosts, filter(None, team.gather(team.leads_node and _scratch())), strict=True):
        yield Finding(
            host["name"], f"{host['processor']} ({', '.join(host['features']) or 'no vector instructions'})"
        )
        crowded = "; more threads than cores" * (host["threads"] > host["cores"])
        yield Finding("", f"ranks {host['ranks']}, threads {host['threads']}, cores {host['cores']}{crowded}")
        yield Finding(
            "",
            f"memory {format_size(host['memory_bytes'])}, of which a rank works in {format_size(job.memory)}",
        )
        yield Finding("", str(scratch))
    if data is not None:
        yield from _data(data, job)


def warm_kernels(job: Job) -> Finding:
    """Compile every kernel module on every host, whose ranks and threads share the work. Collective."""
    modules = [path.stem for path in sorted(KERNELS.glob("*.py")) if b"\n@kernel" in path.read_bytes()]
    mates = job.team.node_ranks
    own = modules[mates.index(job.team.rank) :: len(mates)]
    for n_done, _ in enumerate(
        job.map(compiled_file, (f"parallel_mining.kernels.{stem}" for stem in own)), 1
    ):
        job.journal.show("compiling kernels", n_done / len(own))
    folders = sorted(set(job.team.gather(str(cache_directory()))))
    return Finding("kernels", f"all {len(modules)} modules are compiled, in {' and '.join(folders)}")


def _try_launcher(mpirun: str) -> Finding:
    try:
        done = subprocess.run(
            [mpirun, "-n", "2", *PMINE, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=LAUNCH_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        if done.returncode == 0 and len(done.stdout.splitlines()) == 1:
            return Finding("MPI", f"{mpirun} starts two ranks that find each other")
        cause = next(
            (line for line in done.stderr.splitlines() if line.strip("- ")), "the ranks did not meet"
        )
    advice = "" if mpirun == embedded_mpirun() else f"; use {embedded_mpirun()}"
    return Finding("MPI", f"{mpirun} does not work with pmine: {cause.rstrip('.')}{advice}", is_problem=True)


def _versions(hosts: list[dict[str, Any]]) -> Iterator[Finding]:
    first, *others = hosts
    yield Finding("versions", ", ".join(f"{name} {number}" for name, number in first["versions"].items()))
    for host in others:
        for name, number in host["versions"].items():
            if number != first["versions"][name]:
                yield Finding(
                    "", f"{host['name']} has {name} {number}, unlike {first['name']}", is_problem=True
                )


def _scratch() -> str:
    folder = tempfile.gettempdir()
    return f"scratch space {format_size(shutil.disk_usage(folder).free)}, in {folder}"


def _data(path: str, job: Job) -> Iterator[Finding]:
    from parallel_mining.data.shards import Shards

    if any(job.team.gather(bool(sources.shard_files(path)))):
        try:
            shards = Shards(path, job.team)
        except InputError as error:
            yield Finding("data", str(error), is_problem=True)
        else:
            yield Finding(
                "data", f"{path}: all {shards.n_shards} shards are within reach, {len(shards):,} baskets"
            )
        return
    views = job.team.gather((socket.gethostname(), _view_of(path, replace(job, team=Team()))))
    first = views[0][1]
    # Text is read by the root alone.
    for host, view in dict(views[:1] if first.text.endswith(TEXT) else views).items():
        differs = view != first and not (first.is_problem or view.is_problem)
        yield Finding(
            "data", f"{host}: {view.text}{'; not the same store' * differs}", view.is_problem or differs
        )


def _view_of(path: str, job: Job) -> Finding:
    try:
        if not sources.is_hdf5(path):
            Path(path).open("rb").close()
            return Finding("data", f"{path} {TEXT}")
        store = sources.open_store(path)
        next(store.partition(job), None)
    except PmineError as error:
        return Finding("data", str(error), is_problem=True)
    except OSError as error:
        return Finding("data", f"cannot read {path}: {error.strerror}", is_problem=True)
    return Finding("data", f"{path} has {len(store):,} baskets, fingerprint {store.catalogue.fingerprint}")
