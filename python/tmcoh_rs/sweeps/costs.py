"""Rough time and memory of fits, for ordering them, sharing them out and telling the user."""

import heapq
import threading
from collections.abc import Iterable
from typing import NamedTuple

from ..models.memory import BYTES_PER_TOKEN
from ..progress import Report
from .grid import FitKey, in_order
from .job import Job

# Nanoseconds per token and sweep: a constant, and a factor of the square root of K.
_SWEEP_COST = {"lda": (3.0, 1.6), "plda": (1.0, 2.1), "tlda": (4.0, 1.3)}
_SHUFFLED_FACTOR = 0.9
_SWEEPS_WHEN_AUTOMATIC = {"lda": 800, "plda": 800, "tlda": 500}
_OVERHEAD_IN_SWEEPS = 8
_OVERHEAD_SECONDS = 0.03

_BYTES_PER_DOCUMENT = 100
_BYTES_PER_WORD_AND_TOPIC = 2
_BYTES_PER_FIT = 8 << 20
# On a small corpus, LDA's dense tables can take this much beyond the bytes per token.
_MOST_DENSE_BYTES = 32 << 20


class Estimate(NamedTuple):
    """What a list of fits should take. Time may be off by a factor of two or three."""

    fits: int
    at_once: int
    seconds: float
    memory: int

    def __str__(self) -> str:
        return (
            f"{self.fits:,} fit{'s' * (self.fits != 1)}, {self.at_once} at a time: "
            f"roughly {_duration(self.seconds)} and {gigabytes(self.memory)} of memory"
        )


def seconds(job: Job, fit: FitKey) -> float:
    constant, factor = _SWEEP_COST[fit.model]
    sweeps = job.iterations(fit)
    passes = _SWEEPS_WHEN_AUTOMATIC[fit.model] if isinstance(sweeps, str) else sweeps
    passes += _OVERHEAD_IN_SWEEPS
    nanoseconds: float = (constant + factor * fit.k**0.5) * job.corpus.n_tokens * passes
    return _OVERHEAD_SECONDS + nanoseconds / 1e9 * (_SHUFFLED_FACTOR if fit.is_shuffled else 1)


def memory(job: Job, fit: FitKey) -> int:
    """The bytes that a fit needs beside the corpus."""
    corpus = job.corpus
    dense = 0
    if fit.model != "tlda":
        dense = min(fit.k * (corpus.rows.height + 4 * len(corpus.vocabulary)), _MOST_DENSE_BYTES)
    return (
        _BYTES_PER_FIT
        + dense
        + BYTES_PER_TOKEN * corpus.n_tokens
        + _BYTES_PER_DOCUMENT * corpus.rows.height
        + _BYTES_PER_WORD_AND_TOPIC * len(corpus.vocabulary) * fit.k
    )


def longest_first(job: Job, fits: Iterable[FitKey]) -> list[FitKey]:
    """An order that leaves the short fits to fill the cores at the end."""
    return sorted(in_order(fits), key=lambda fit: -seconds(job, fit))


def share_out(job: Job, fits: Iterable[FitKey], count: int) -> list[list[FitKey]]:
    """Up to `count` lists of about equal cost, the same on every machine."""
    ordered = longest_first(job, fits)
    shares: list[list[FitKey]] = [[] for _ in range(min(count, len(ordered)))]
    loads = [(0.0, index) for index in range(len(shares))]
    for fit in ordered:
        load, index = loads[0]
        shares[index].append(fit)
        heapq.heapreplace(loads, (load + seconds(job, fit), index))
    return shares


def estimate(job: Job, fits: list[FitKey], threads: int, budget: float) -> Estimate:
    """The cost of `fits` on `threads` threads that may use `budget` bytes between them."""
    largest = sorted((memory(job, fit) for fit in fits), reverse=True)[:threads]
    while len(largest) > 1 and sum(largest) > budget:
        largest.pop()
    shares = share_out(job, fits, len(largest))
    longest = max((sum(seconds(job, fit) for fit in share) for share in shares), default=0.0)
    return Estimate(len(fits), len(largest), longest, sum(largest))


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _duration(length: float) -> str:
    if length < 100:
        return f"{max(length, 1):.0f} s"
    return f"{length / 60:.0f} min" if length < 6000 else f"{length / 3600:.1f} h"


class Tally:
    """Adds up the progress of many fits, each weighted by its cost, from any thread."""

    def __init__(self, job: Job, fits: list[FitKey], report: Report) -> None:
        self._weights = {fit: seconds(job, fit) for fit in fits}
        self._total = sum(self._weights.values())
        self._shares = dict.fromkeys(fits, 0.0)
        self._done = 0.0
        self._report = report
        self._lock = threading.Lock()

    def advance(self, fit: FitKey, share: float) -> None:
        with self._lock:
            if (gain := share - self._shares[fit]) > 0:
                self._shares[fit] = share
                self._done += gain * self._weights[fit]
            self._report(self._done / self._total)
