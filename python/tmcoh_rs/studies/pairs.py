"""Choosing pairs of similar topics from two pools."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

LEAST_SHARED_WORDS = 3


@dataclass(frozen=True)
class Topic:
    """What a judge sees of a topic, and where it is from. A test's made-up topic has no origin."""

    words: list[str]
    tweets: list[str]
    setting: str | None = None
    repeat: int | None = None
    topic: int | None = None
    coherence: float | None = None


class Pair(NamedTuple):
    """Two topics by their places in the pools, and the pool that the first was sampled from."""

    a: int
    b: int
    sampled: Literal["a", "b"]


def choose_pairs(
    a: Sequence[Topic],
    b: Sequence[Topic],
    cosines: NDArray[np.float64],
    count: int,
    random: np.random.Generator,
) -> list[Pair]:
    """Sample `count / 2` topics from each pool, and give each its nearest in the other pool."""
    nearest_b, nearest_a = cosines.argmax(axis=1).tolist(), cosines.argmax(axis=0).tolist()
    from_a = [Pair(i, nearest_b[i], "a") for i in random.permutation(len(a)).tolist()]
    from_b = [Pair(nearest_a[j], j, "b") for j in random.permutation(len(b)).tolist()]
    first, second = _qualifying(from_a, a, b), _qualifying(from_b, a, b)
    possible = 2 * min(len(first), len(second), len(first | second) // 2)
    if possible < count:
        raise InputError(_too_few(possible, count, [*from_a, *from_b], a, b))
    chosen: list[Pair] = []
    for words, pair in first.items():
        # Topics that are each other's nearest give one pair, which the second half may need.
        if len(chosen) < count // 2 and (words not in second or len(second) > count // 2):
            chosen.append(pair)
            second.pop(words, None)
    return chosen + list(second.values())[: count // 2]


def _qualifying(
    pairs: list[Pair], a: Sequence[Topic], b: Sequence[Topic]
) -> dict[frozenset[frozenset[str]], Pair]:
    """The first pair with each two sets of words that are alike, but not the same."""
    found: dict[frozenset[frozenset[str]], Pair] = {}
    for pair in pairs:
        one, other = frozenset(a[pair.a].words), frozenset(b[pair.b].words)
        if one != other and len(one & other) >= LEAST_SHARED_WORDS:
            found.setdefault(frozenset((one, other)), pair)
    return found


def _too_few(
    possible: int, count: int, pairs: list[Pair], a: Sequence[Topic], b: Sequence[Topic]
) -> str:
    words = [(set(a[pair.a].words), set(b[pair.b].words)) for pair in pairs]
    same = sum(one == other for one, other in words)
    unlike = sum(one != other and len(one & other) < LEAST_SHARED_WORDS for one, other in words)
    remedies = [
        *([f"ask for --pairs {possible}"] if possible else []),
        "raise --top",
        "sweep with more --repeats",
        f"or compare settings that are {'further apart' if same > unlike else 'closer'}",
    ]
    return (
        f"only {possible} pairs qualify, half from each side, and {count} were asked for. Of "
        f"{len(pairs)} pooled topics, {same} have the same words as their nearest and {unlike} "
        f"share fewer than {LEAST_SHARED_WORDS} with it; repeated pairs count once. To go on, "
        + ", ".join(remedies)
    )
