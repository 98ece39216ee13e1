"""Refuse work that cannot fit in memory, before it starts."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import psutil

SMALL = 10**7  # bytes; for less, asking would take longer than the work
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def require_memory(needed: float, what: str, remedy: Callable[[int], str] | None = None) -> None:
    """Raise a `ValueError` if `what` need more bytes than are free. `remedy` is told how many are."""
    if needed > SMALL and needed > (free := free_memory()):
        fix = remedy(free) if remedy else f"About {100 * free / needed:.2g}% of it would fit"
        sizes = f"about {needed / 1e9:.3g} GB of memory, and {free / 1e9:.3g} GB is free"
        raise ValueError(f"too large: {what} need {sizes}. {fix}.")


def free_memory() -> int:
    """Bytes that the machine has free, or that a container, SLURM or `ulimit` leaves to this process."""
    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available, *(limit - used.rss for limit in _allowances())]
    if psutil.LINUX:
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            free += [limit - taken] if (limit := process.rlimit(kind)[0]) > 0 else []
    return max(min(free), 0)


@cache
def _allowances() -> list[int]:
    """The limits of this process's control groups and their parents, in versions 1 and 2, and SLURM's."""
    limits = []
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controller, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controller else "memory.max"
        files = [
            CGROUPS / controller / folder.relative_to("/") / name for folder in Path(group, name).parents
        ]
        limits += [file.read_text().strip() for file in files if os.access(file, os.R_OK)]
    per_node, per_core = (int(os.environ.get(f"SLURM_MEM_PER_{each}", 0)) for each in ("NODE", "CPU"))
    megabytes = per_node or per_core * int(os.environ.get("SLURM_CPUS_ON_NODE", 1))
    return [int(limit) for limit in limits if limit.isdigit()] + [megabytes * 2**20] * (megabytes > 0)
