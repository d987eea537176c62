"""What this machine lets a job use."""

import os
from pathlib import Path

from .errors import InputError

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """The threads asked for, or else one per core that this process may run on."""
    if threads is None:
        # A cluster's job is confined to some of the node's cores.
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    return threads


def available_memory() -> int:
    """The bytes that a job can take without swapping."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available, *(limit - used.rss for limit in _memory_limits())]
    if hasattr(process, "rlimit"):
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        room += [] if limit == psutil.RLIM_INFINITY else [limit - used.vms]
    return int(min(room))


def _memory_limits(root: Path = Path("/")) -> list[int]:
    """What the control groups of a container or a cluster's job allow this process."""
    memberships = root / "proc/self/cgroup"
    limits = []
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controller, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controller else "memory.max"
        for folder in (Path(group), *Path(group).parents):
            file = root / "sys/fs/cgroup" / controller / folder.relative_to("/") / name
            if file.exists() and (limit := file.read_text().strip()).isdigit():
                limits.append(int(limit))
    return limits
