"""What this machine lets a job use."""

import os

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

    return int(psutil.virtual_memory().available)
