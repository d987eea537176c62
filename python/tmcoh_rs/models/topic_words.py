"""The words that each topic drew."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .counts import SparseCounts
from .settings import number_within, whole_number

_PASSES = 8


@dataclass(frozen=True, eq=False, repr=False)
class TopicWords:
    """All that top words need. `counts.to_frame()` stores it compactly.

    Attributes:
        vocabulary: The V words.
        counts: K x V, how many tokens of each word each topic drew.
        background: V, the same for Twitter-LDA's background; else None.
    """

    vocabulary: list[str]
    counts: SparseCounts
    background: NDArray[np.int64] | None = None

    @classmethod
    def of_tokens(
        cls,
        vocabulary: list[str],
        words: NDArray[np.uint32],
        topics: NDArray[np.int16],
        k: int,
        *,
        has_background: bool,
    ) -> Self:
        """Count tokens by topic and word. The background's topic is -1."""

        def count(first: int, last: int) -> SparseCounts:
            drawn = np.flatnonzero((topics >= first) & (topics < last))
            shape = (last - first, len(vocabulary))
            return SparseCounts.of_pairs(topics[drawn] - first, words[drawn], shape)

        # A few topics at a time, as counting takes several copies of their tokens.
        step = -(-k // _PASSES)
        counts = SparseCounts.stacked(count(t, min(t + step, k)) for t in range(0, k, step))
        background = count(-1, 0).column_totals() if has_background else None
        return cls(vocabulary, counts, background)

    @cached_property
    def tokens(self) -> NDArray[np.int64]:
        """How many tokens each topic drew."""
        return self.counts.row_totals()

    @cached_property
    def word_totals(self) -> NDArray[np.int64]:
        """How many tokens of each word were trained on."""
        in_topics = self.counts.column_totals()
        return in_topics if self.background is None else in_topics + self.background

    def top_words(self, n: int = 10, *, relevance: float = 1.0) -> list[list[str]]:
        """Each topic's `n` best words, among those it drew. Ties are broken by the word.

        Words rank by `ln p(w | k) - (1 - relevance) ln p(w)`, with unsmoothed counts.
        """
        n = whole_number("the number of top words", n, 1)
        relevance = number_within("relevance", relevance, 0, 1)
        frequencies = self.word_totals[self.counts.columns]
        return self._best(self.counts.values / frequencies ** (1 - relevance), n)

    @cached_property
    def salient_words(self) -> list[str | None]:
        """Each topic's word with the largest `p(w | k) ln(p(w | k) / p(w))`; None if empty."""
        in_topic = self.counts.values / self.tokens[self.counts.rows()]
        overall = self.word_totals[self.counts.columns] / self.word_totals.sum()
        best = self._best(in_topic * np.log(in_topic / overall), 1)
        return [words[0] if words else None for words in best]

    def _best(self, scores: NDArray[Any], n: int) -> list[list[str]]:
        return [
            best_words(self.vocabulary, self.counts.columns[start:end], scores[start:end], n)
            for start, end in pairwise(self.counts.offsets.tolist())
        ]


def best_words(
    vocabulary: list[str], words: NDArray[Any], scores: NDArray[Any], n: int
) -> list[str]:
    """The `n` of `words` with the highest scores. Ties are broken by the word."""
    if len(scores) > n:
        contenders = scores >= np.partition(scores, -n)[-n]
        words, scores = words[contenders], scores[contenders]
    ranked = sorted(zip((-scores).tolist(), (vocabulary[w] for w in words.tolist()), strict=True))
    return [word for _, word in ranked[:n]]
