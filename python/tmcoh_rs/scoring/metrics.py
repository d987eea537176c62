"""What one pair of words adds to a topic's coherence, under each metric."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

Floats = NDArray[np.float64]


class PairCounts(NamedTuple):
    """Of `n` tweets, those that hold each pair's higher-ranked word, its other word, and both.

    They are floats, as products of counts can overflow integers. An unknown word has a count of 0.
    """

    first: Floats
    second: Floats
    both: Floats
    n: int


def pmi(pairs: PairCounts) -> Floats:
    """ln(p(a,b) / (p(a) p(b))), or 0 for a pair that was not seen."""
    first, second, both, n = pairs
    return np.log(np.divide(both * n, first * second, out=np.ones_like(both), where=both > 0))


def npmi(pairs: PairCounts) -> Floats:
    """PMI / -ln p(a,b); 0 for a pair that was not seen, and 1 for a pair in every tweet."""
    surprise = np.log(pairs.n / np.maximum(pairs.both, 1))
    values: Floats = (pairs.both == pairs.n).astype(np.float64)
    np.divide(pmi(pairs), surprise, out=values, where=surprise > 0)
    return values


def umass(pairs: PairCounts) -> Floats:
    """ln((count(a,b) + 1) / count(a)). As 0 is a high score, an unknown word gets the lowest."""
    is_known = (pairs.first > 0) & (pairs.second > 0)
    return np.log((pairs.both + 1) / np.where(is_known, pairs.first, pairs.n))


class Metric(NamedTuple):
    title: str
    of_pairs: Callable[[PairCounts], Floats]


METRICS = {
    "pmi": Metric("T-PMI", pmi),
    "npmi": Metric("NPMI", npmi),
    "umass": Metric("UMass", umass),
}


def check_metric(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(f"metric must be one of {', '.join(METRICS)}, not {name!r}")
    return METRICS[name]
