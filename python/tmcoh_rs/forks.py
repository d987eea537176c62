"""polars waits for ever in a process forked from one that has used it. Say so instead."""

import os
import threading
from functools import cache

import polars as pl

from .errors import InputError

_IMPORTED_BY = os.getpid()
_PATIENCE_SECONDS = 2.0


def require_polars(purpose: str) -> None:
    """Refuse work on tables, such as "pooling tweets", where a fork has left polars no threads."""
    if os.getpid() != _IMPORTED_BY and not _polars_answers(os.getpid()):
        raise InputError(
            f"{purpose} needs polars, which cannot work after a fork; do it before forking, or "
            'start processes with multiprocessing.get_context("spawn")'
        )


@cache
def _polars_answers(process: int) -> bool:
    probe = threading.Thread(target=pl.Series(["b", "a"]).rank, daemon=True)
    probe.start()
    probe.join(_PATIENCE_SECONDS)
    return not probe.is_alive()
