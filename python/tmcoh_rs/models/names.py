"""Keeping a user's names on the right topics while a chain runs on."""

from typing import Any

import numpy as np

from ..errors import notice
from .counts import SparseCounts
from .fit import Fit

_LEAST_COSINE = 0.5


def carried_names(names: dict[int, str], before: Fit, after: Fit) -> dict[int, str]:
    """Each name on the topic that has taken over its words, or dropped if none has.

    Words are compared, not tokens, as a token keeps moving among the topics that suit its word.
    """
    old, new = (_unit_rows(fit.topic_words.counts) for fit in (before, after))
    topics = list(names)
    cosines = (old[topics] @ new.T).toarray()
    carried: dict[int, str] = {}
    # Of two names that meet on one topic, the closer takes it.
    for row in np.argsort(-cosines.max(axis=1), kind="stable").tolist():
        topic, heir = topics[row], int(cosines[row].argmax())
        if cosines[row, heir] < _LEAST_COSINE or heir in carried:
            notice(f"Topic {topic} has dissolved or merged, so its name {names[topic]!r} is gone.")
            continue
        carried[heir] = names[topic]
        if heir != topic:
            notice(f"{names[topic]!r} was topic {topic}, and is now topic {heir}.")
    return carried


def _unit_rows(counts: SparseCounts) -> Any:
    """The counts as a sparse matrix whose rows have length 1, or are empty."""
    matrix = counts.to_scipy().astype(np.float64)
    rows = counts.rows()
    matrix.data /= np.sqrt(np.bincount(rows, matrix.data**2))[rows]
    return matrix
