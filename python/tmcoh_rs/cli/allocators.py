"""Making a command's process hand freed memory back to the system at once.

polars' allocator and glibc's each keep what they free, and neither can use what the other keeps, so
the peaks of a job's steps add up. The settings hold for the whole process, which is why the Python
API leaves them to its caller.
"""

import ctypes
import os
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def return_freed_memory() -> None:
    """Call this before polars is imported, as its allocator is set up then."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:0,muzzy_decay_ms:0")
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        glibc = ctypes.CDLL(None)
        glibc.mallopt(_M_MMAP_THRESHOLD, 1 << 20)
        glibc.mallopt(_M_TRIM_THRESHOLD, 4 << 20)
