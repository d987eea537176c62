"""Refusing work that would not fit in memory, before the system kills it."""

from ..errors import InputError
from ..machine import available_memory

_ALWAYS_FITS = 1 << 27


def check_memory(n_bytes: int, purpose: str, remedy: str) -> None:
    if n_bytes > _ALWAYS_FITS and n_bytes > (available := available_memory()):
        raise InputError(
            f"{purpose} needs {n_bytes / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB "
            f"are free; {remedy}"
        )
