"""Refusing work that would not fit in memory, before the system kills it."""

import numpy as np

from ..errors import InputError
from ..machine import available_memory
from .counts import lengths
from .fit import Sample

_ALWAYS_FITS = 1 << 27
BYTES_PER_TOKEN = 28
_BYTES_PER_MEMBER = 48
# Twitter-LDA keeps a count and a one-byte bound for each topic of each common word.
_BYTES_PER_CELL = 5


def check_memory(n_bytes: int, purpose: str, remedy: str) -> None:
    if n_bytes > _ALWAYS_FITS and n_bytes > (available := available_memory()):
        raise InputError(
            f"{purpose} needs {n_bytes / 1e9:,.2f} GB of memory, and {available / 1e9:,.2f} GB "
            f"are free; {remedy}"
        )


def check_fit_memory(sample: Sample, k: int, *, has_background: bool) -> None:
    """Check for a sampler's tables, as Rust ends the process when an allocation fails."""
    corpus = sample.corpus
    n_tokens = int(lengths(corpus.offsets)[sample.documents()].sum())
    n_bytes = BYTES_PER_TOKEN * n_tokens + _BYTES_PER_MEMBER * len(sample.groups)
    if has_background:
        n_common = len(corpus.vocabulary)
        if n_bytes + _BYTES_PER_CELL * k * n_common > _ALWAYS_FITS:
            n_common = int((np.bincount(corpus.words) >= min(k // 16, 256)).sum())
        n_bytes += _BYTES_PER_CELL * k * n_common
    check_memory(
        n_bytes,
        f"fitting {k:,} topics to {n_tokens:,} tokens",
        "use fewer tweets or topics, or a larger --min-df",
    )


def check_matrix_memory(rows_held: int, n_tweets: int, k: int) -> None:
    """Check for a matrix of tweets by topics, whose making holds `rows_held` rows at once."""
    check_memory(
        4 * rows_held * k,
        f"a matrix of {n_tweets:,} tweets by {k:,} topics",
        "take each tweet's best topic, or pass the tweets in parts",
    )
