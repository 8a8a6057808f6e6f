"""How much memory and how many cores a rank may use."""

import functools
import math
import os
import re
from pathlib import Path

from parallel_mining.cluster.team import Team
from parallel_mining.errors import InputError

MEGABYTE = 1 << 20
UNITS = {"": 1, "K": 1 << 10, "M": MEGABYTE, "G": 1 << 30, "T": 1 << 40}
SMALLEST_BUDGET = MEGABYTE
# The interpreter, the libraries and buffers of fixed size, on top of the budget.
RUNTIME_BYTES = 300_000_000
# A workstation has other work too; a cgroup's or SLURM's grant is the job's alone.
SHARE_OF_MACHINE = 0.6
SHARE_OF_GRANT = 0.9
LARGEST_REUSED = 8 * MEGABYTE
SHARED_MEMORY = Path("/dev/shm")
CGROUPS = Path("/sys/fs/cgroup")


def reuse_freed_memory() -> None:
    """Until it has freed something larger, glibc returns each block's buffers, and the next faults them in again."""
    bytes(LARGEST_REUSED)


def parse_size(size: str | int) -> int:
    """Bytes, from a number of them or from text such as 512M or 1.5GB."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([KMGT]?)(I?B)?", str(size).strip().upper())
    if not match:
        raise InputError(f"--memory takes a size such as 512M or 4G, not {size!r}")
    n_bytes = int(float(match[1]) * UNITS[match[2]])
    if n_bytes < SMALLEST_BUDGET:
        raise InputError(f"--memory {size} is too small: give at least 1M, with its unit")
    return n_bytes


def format_size(n_bytes: float) -> str:
    """A size as --memory takes it, rounded up."""
    unit = "G" if n_bytes >= 10 * UNITS["G"] else "M"
    return f"{-int(-n_bytes // UNITS[unit])}{unit}"


def default_memory(team: Team) -> int:
    """This rank's part of what the machine, its cgroup or SLURM grants."""
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = (*_cgroup_settings("", "memory.max"), *_cgroup_settings("memory", "memory.limit_in_bytes"))
    grants = [int(limit) for limit in limits if limit.isdigit()]
    if per_node := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):
        grants.append(per_node * MEGABYTE)
    elif per_cpu := int(os.environ.get("SLURM_MEM_PER_CPU", 0)):
        grants.append(per_cpu * MEGABYTE * int(os.environ.get("SLURM_CPUS_ON_NODE", 1)))
    for_node = min([SHARE_OF_MACHINE * machine, *(SHARE_OF_GRANT * grant for grant in grants)])
    for_rank = int(for_node / len(team.node_ranks))
    return max(for_rank - RUNTIME_BYTES, for_rank // 4, SMALLEST_BUDGET)


def _own_cores() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def cores_of_node(team: Team) -> set[int]:
    """Those that any of this node's ranks may run on. Collective."""
    everyones = team.gather(_own_cores())
    return set().union(*(everyones[rank] for rank in team.node_ranks))


def free_shared_bytes() -> float:
    """The room for MPI's shared windows, which in a container is often just 64 MB."""
    if not SHARED_MEMORY.is_dir():
        return math.inf
    disk = os.statvfs(SHARED_MEMORY)
    return disk.f_bavail * disk.f_frsize if disk.f_blocks else math.inf


def budgets_shareable(team: Team, budget: int) -> float:
    """The node's ranks, or less where its shared windows, at most half of their budgets, would not fit."""
    return 1 if len(team.node_ranks) == 1 else min(len(team.node_ranks), 2 * free_shared_bytes() / budget)


def default_threads(team: Team) -> int:
    """The cores that this rank may run on, divided among the node's ranks that may run there too."""
    own = _own_cores()
    everyones = team.gather(own)
    limits = [len(own) // sum(bool(own & everyones[rank]) for rank in team.node_ranks)]
    for quota, period in map(str.split, _cgroup_settings("", "cpu.max")):
        if quota.isdigit():
            limits.append(int(quota) // int(period) // len(team.node_ranks))
    if "SLURM_CPUS_PER_TASK" in os.environ:
        limits.append(int(os.environ["SLURM_CPUS_PER_TASK"]))
    elif "SLURM_CPUS_ON_NODE" in os.environ:
        limits.append(int(os.environ["SLURM_CPUS_ON_NODE"]) // len(team.node_ranks))
    return max(min(limits), 1)


@functools.cache
def _cgroup_settings(controller: str, name: str) -> list[str]:
    """A setting of this process's cgroup and of those above it. Version 2 has no controller name."""
    membership, found = Path("/proc/self/cgroup"), list[str]()
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            settings = (CGROUPS / controller / folder / name for folder in (own, *own.parents))
            found += [setting.read_text().strip() for setting in settings if setting.exists()]
    return found
