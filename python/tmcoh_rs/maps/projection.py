"""The correlation matrix as points on its principal components, and its order by clustering."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from .correlation import Floats

COMPONENTS = 6
# Finding the best order of a tree's leaves takes cubic time.
_MOST_FOR_BEST_ORDER = 600


class Projection(NamedTuple):
    scores: Floats
    """Topics x `COMPONENTS`. NaN for a topic with no correlations."""
    explained: Floats
    """Each component's share of the variance."""


def principal_components(matrix: Floats) -> Projection:
    """As R's `predict(princomp(matrix))`: rows are observations, columns centred and not scaled.

    A component's sign makes positive the first of its scores that are furthest from 0.
    """
    scores = np.full((len(matrix), COMPONENTS), np.nan)
    explained = np.zeros(COMPONENTS)
    defined = np.flatnonzero(~np.isnan(matrix.diagonal()))
    if not len(defined):
        return Projection(scores, explained)
    rows = matrix[np.ix_(defined, defined)]
    centred = rows - rows.mean(axis=0)
    variances, vectors = np.linalg.eigh(centred @ centred.T)
    total = variances.sum()
    scores[defined] = 0
    for number, variance in enumerate(variances[::-1][:COMPONENTS]):
        if variance > 1e-12 * max(total, 1):
            vector = vectors[:, -1 - number]
            sign = np.sign(vector[np.abs(vector).round(6).argmax()])
            scores[defined, number] = sign * vector * np.sqrt(variance)
            explained[number] = variance / total
    return Projection(scores, explained)


def clustered_order(matrix: Floats) -> NDArray[np.int64]:
    """The topics in an order that puts correlated ones side by side: average linkage on 1 - r."""
    if len(matrix) < 3:
        return np.arange(len(matrix))
    distances = squareform(1 - np.nan_to_num(matrix), checks=False)
    is_small = len(matrix) <= _MOST_FOR_BEST_ORDER
    tree = hierarchy.linkage(distances, "average", optimal_ordering=is_small)
    return np.asarray(hierarchy.leaves_list(tree), np.int64)
