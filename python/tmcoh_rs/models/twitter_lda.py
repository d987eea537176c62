"""Twitter-LDA (Zhao et al., ECIR 2011)."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .._core import inference, tlda
from ..corpus import Corpus
from ..corpus.retweets import original_authors
from ..errors import notice
from ..progress import Report
from .fit import Sample
from .model import TopicModel
from .settings import checked_prior, whole_number
from .topic_words import best_words

if TYPE_CHECKING:
    from .._core.chain import Job, State
    from .._core.inference import Query, _Inferred


@dataclass(eq=False, repr=False)
class TwitterLDA(TopicModel):
    """Each author has a mixture of topics and each tweet one topic. A token comes from that topic
    or from a background that all tweets share.

    The other arguments are those of `Settings`.

    Attributes:
        gamma: The prior on a token's choice between topic and background; 20 by default.
    """

    name: ClassVar[str] = "tlda"
    title: ClassVar[str] = "Twitter-LDA"
    has_background: ClassVar[bool] = True

    gamma: float | None = field(default=None, kw_only=True)

    def _check(self) -> None:
        super()._check()
        self.gamma = checked_prior("gamma", self.gamma)

    @property
    def background_beta_(self) -> float:
        return self._fit.state["background_beta"]

    @property
    def gamma_(self) -> float:
        return self._fit.state["gamma"]

    @property
    def background_word_(self) -> NDArray[np.float64]:
        """V, p(word | background)."""
        weights = self._background_counts + self.background_beta_
        return weights / float(weights.sum())

    @property
    def background_share_(self) -> float:
        """The share of tokens that the background drew."""
        return float(self._background_counts.sum() / self.topic_words_.word_totals.sum())

    def background_words(self, n: int = 10) -> list[str]:
        """The `n` most probable words of the background."""
        drawn = np.flatnonzero(self._background_counts)
        n = whole_number("the number of top words", n, 1)
        return best_words(self.vocabulary_, drawn, self._background_counts[drawn], n)

    @property
    def _background_counts(self) -> NDArray[np.int64]:
        assert self.topic_words_.background is not None
        return self.topic_words_.background

    def _sample(self, corpus: Corpus, *, quiet: bool) -> Sample:
        authors = corpus.documents["author"]
        n_anonymous = authors.null_count()
        if n_anonymous == corpus.n_documents and not quiet:
            notice("The tweets have no authors, so Twitter-LDA treats them all as one author's.")
        elif n_anonymous and not quiet:
            notice(
                f"Twitter-LDA treats the tweets with no author ({n_anonymous:,}) as one author's."
            )
        return Sample(corpus, _author_numbers(authors, authors))

    def _run_sampler(self, job: Job, report: Report) -> State:
        return tlda.fit(job, report)

    def _infer_fitted(self, query: Query) -> _Inferred:
        fit = self._fit
        drawn = (fit.state["assignments"], fit.state["document_topics"])
        return inference.tlda_fitted(query, fit.sample.groups, fit.author_topics, *drawn)

    def _infer_unseen(self, query: Query, corpus: Corpus, *, likelihood: bool) -> _Inferred:
        n_background, n_tokens = self._background_counts.sum(), self.topic_words_.word_totals.sum()
        chance = (n_background + self.gamma_) / (n_tokens + 2 * self.gamma_)
        authors, fitted = corpus.documents["author"], self.documents_["author"]
        if self.corpus_settings_.get("retweets") == "collapse":
            authors = original_authors(corpus.documents, fitted)
        return inference.tlda_unseen(
            query,
            _author_numbers(authors, fitted),
            self._fit.author_topics,
            chance * self.background_word_,
        )


def _author_numbers(authors: pl.Series, fitted: pl.Series) -> NDArray[np.uint32]:
    """The `fitted` authors are numbered in order of name; then come no author, and strangers.

    This runs no polars query, so that a model can be fitted after a fork.
    """
    known = sorted(fitted.drop_nulls().unique().to_list())
    if not known:
        return np.zeros(len(authors), np.uint32)
    numbers = authors.cast(pl.Enum(known), strict=False).to_physical().cast(pl.UInt32)
    others = np.where(authors.is_null().to_numpy(), len(known), len(known) + 1)
    return np.where(numbers.is_null().to_numpy(), others, numbers.to_numpy()).astype(np.uint32)
