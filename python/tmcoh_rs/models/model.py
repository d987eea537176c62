"""What the three models have in common: fitting, reading the result, and saving."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .. import progress
from .._core import chain
from ..corpus import Corpus
from ..errors import InputError, notice
from ..forks import require_polars
from ..machine import thread_count
from ..storage import FolderWriter, PathLike, new_folder
from ..text import Tokenizer
from . import summary
from .counts import SparseCounts
from .fit import Best, Fit, Sample
from .memory import check_fit_memory, check_matrix_memory, check_memory
from .names import carried_names
from .settings import Settings, checked_iterations, default_shards, whole_number
from .topic_words import TopicWords

if TYPE_CHECKING:
    from .._core.chain import Job, State
    from .._core.inference import Query, _Inferred

FORMAT_VERSION = 1
MAX_NAME_LENGTH = 200
EMPTY_LABEL = "(empty)"


@dataclass(eq=False, repr=False)
class TopicModel(Settings, ABC):
    """The base of `LDA`, `PooledLDA` and `TwitterLDA`. What a fit learns ends in `_`."""

    name: ClassVar[str]
    """The model's name in commands and tables."""
    title: ClassVar[str]
    has_background: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self._check()
        self._result: Fit | None = None
        self._names: dict[int, str] = {}
        self._fitted_with = self.settings

    # What sets the models apart.

    @abstractmethod
    def _sample(self, corpus: Corpus, *, quiet: bool) -> Sample: ...

    @abstractmethod
    def _run_sampler(self, job: Job, report: progress.Report) -> State: ...

    @abstractmethod
    def _infer_fitted(self, query: Query) -> _Inferred: ...

    @abstractmethod
    def _infer_unseen(self, query: Query, corpus: Corpus, *, likelihood: bool) -> _Inferred: ...

    # Fitting.

    def fit(self, corpus: Corpus | Any, *, quiet: bool = False) -> Self:
        """Fit the model to a corpus, or to anything that `Corpus.from_tweets` takes.

        `quiet` leaves out the notices about the data and about a fit that has not settled.
        """
        self._check()
        if not isinstance(corpus, Corpus):
            corpus = Corpus.from_tweets(corpus, threads=self.threads)
        sample = self._sample(corpus, quiet=quiet)
        self._run(sample, self.shards or default_shards(corpus.n_tokens), self.iterations, None)
        if not quiet:
            self._notice_if_unsettled()
        return self

    def train(self, iterations: int | Literal["auto"] = "auto", *, quiet: bool = False) -> Self:
        """Run more sweeps. The result equals that of a fit that was never stopped.

        Topics can change their ids, so each name follows its topic's tokens.
        """
        more = checked_iterations(iterations)
        self._check_unchanged()
        fit = self._with_tweets("training it further")
        if fit.sampler_version != chain.SAMPLER_VERSION:
            raise InputError(
                f"this model was fitted by sampler version {fit.sampler_version}, and this is "
                f"version {chain.SAMPLER_VERSION}; fit it again to train it further"
            )
        names = self._names
        last = more if more == "auto" else self.sweeps_ + more
        self._run(fit.sample, fit.shards, last, fit.state)
        self.iterations = self.sweeps_
        if names:
            self._names = carried_names(names, fit, self._fit)
        if not quiet:
            self._notice_if_unsettled()
        return self

    def _run(
        self, sample: Sample, shards: int, last: int | Literal["auto"], start: State | None
    ) -> None:
        """Run a chain up to sweep `last`. Unless it gets there, the model stays as it was."""
        check_fit_memory(sample, self.k, has_background=self.has_background)
        vocabulary, words, offsets = sample.tokens
        job: Job = {
            "words": words,
            "offsets": offsets,
            "groups": sample.groups,
            "n_words": len(vocabulary),
            "k": self.k,
            "seed": self.seed,
            "shards": shards,
            "alpha": self.alpha,
            "beta": self.beta,
            "gamma": self.settings.get("gamma"),
            "learned": self.priors == "learned",
            "iterations": None if last == "auto" else last,
            "threads": thread_count(self.threads),
            "start": start,
        }
        most = chain.MAX_AUTOMATIC_SWEEPS if last == "auto" else last
        total = most - (start["sweeps"] if start else 0)
        with progress.task(f"Fitting {self.title}, K={self.k}", total) as report:
            state = self._run_sampler(job, report)
        topic_words = TopicWords.of_tokens(
            vocabulary, words, state["assignments"], self.k, has_background=self.has_background
        )
        self._result = Fit(sample, state, shards, chain.SAMPLER_VERSION, topic_words)
        self._names, self._fitted_with = {}, self.settings

    def _check_unchanged(self) -> None:
        """Refuse to pass a fit off as that of other settings."""
        for name, value in self.settings.items():
            if self.is_fitted and name != "iterations" and value != self._fitted_with[name]:
                raise InputError(
                    f"{name} was {self._fitted_with[name]!r} in the fit, and is now {value!r}; "
                    "set it back, or call fit again"
                )

    def _notice_if_unsettled(self) -> None:
        if not self.settled_:
            notice(summary.unsettled(self))

    @property
    def _fit(self) -> Fit:
        if self._result is None:
            raise InputError("this model is not fitted yet; call fit(corpus) first")
        return self._result

    def _with_tweets(self, purpose: str) -> Fit:
        if not self._fit.has_tweets:
            raise InputError(
                f"this model was saved without its tweets, which {purpose} needs; "
                "use a copy that has them"
            )
        return self._fit

    # The chain.

    @property
    def is_fitted(self) -> bool:
        return self._result is not None

    @property
    def assignments_(self) -> NDArray[np.int16]:
        """One topic per token trained on, in corpus order; -1 for a background token."""
        return _read_only(self._with_tweets("assignments_").state["assignments"])

    @property
    def alpha_(self) -> NDArray[np.float64]:
        """The prior on each of the K topics."""
        return _read_only(self._fit.state["alpha"])

    @property
    def beta_(self) -> float:
        return self._fit.state["beta"]

    @property
    def log_likelihood_(self) -> float:
        """log p(words, assignments) per token."""
        return self._fit.state["log_likelihood"]

    @property
    def sweeps_(self) -> int:
        return self._fit.state["sweeps"]

    @property
    def shards_(self) -> int:
        return self._fit.shards

    @property
    def trace_(self) -> pl.DataFrame:
        """The log-likelihood per token after every tenth sweep: sweep, log_likelihood."""
        trace = self._fit.state["trace"]
        sweeps = np.arange(1, len(trace) + 1) * chain.TRACE_INTERVAL
        return pl.DataFrame({"sweep": sweeps, "log_likelihood": trace})

    @property
    def settled_(self) -> bool:
        """Whether the likelihood had levelled off by the last sweep."""
        return chain.has_settled(self._fit.state["trace"].tolist())

    # The data.

    @property
    def has_tweets(self) -> bool:
        """False for a model that was saved without its tweets."""
        return self._fit.has_tweets

    @property
    def corpus_(self) -> Corpus:
        return self._with_tweets("reading their words").sample.corpus

    @property
    def documents_(self) -> pl.DataFrame:
        """`corpus_.documents`. Without the tweets, only ids, authors, times and copies remain."""
        return self._fit.sample.corpus.documents

    @property
    def rows_(self) -> pl.DataFrame:
        """`corpus_.rows`, the input table. Without the tweets, only ids, authors and times."""
        return self._fit.sample.corpus.rows

    @property
    def corpus_settings_(self) -> dict[str, Any]:
        """How retweets were treated and words were filtered."""
        return dict(self._fit.sample.corpus.settings)

    @property
    def vocabulary_(self) -> list[str]:
        return self._fit.topic_words.vocabulary

    @property
    def tokenizer_(self) -> Tokenizer | None:
        """What split the tweets; None if the user brought tokens."""
        return self._fit.sample.corpus.tokenizer

    # Topics.

    @property
    def topic_words_(self) -> TopicWords:
        """The sparse counts behind `topic_word_`."""
        return self._fit.topic_words

    @property
    def topic_word_(self) -> NDArray[np.float64]:
        """K x V, p(word | topic). Each access builds the dense matrix anew."""
        check_memory(8 * self.k * len(self.vocabulary_), "the topic-word matrix", "use top_words")
        matrix = self.topic_words_.counts.to_dense()
        matrix += self.beta_
        matrix /= matrix.sum(axis=1, keepdims=True)
        return matrix

    def top_words(self, n: int = 10, *, relevance: float = 1.0) -> list[list[str]]:
        """Each topic's `n` most probable words; fewer if it drew fewer.

        A `relevance` below 1, such as 0.6, favours words that are rare outside the topic.
        """
        return self.topic_words_.top_words(n, relevance=relevance)

    @property
    def names(self) -> dict[int, str]:
        """The names given with `name_topics`, by topic."""
        return dict(sorted(self._names.items()))

    @property
    def labels(self) -> list[str]:
        """Each topic's name, or else its most salient word."""
        words = self.topic_words_.salient_words
        return [self._names.get(topic) or word or EMPTY_LABEL for topic, word in enumerate(words)]

    def name_topics(self, names: Mapping[int, str | None]) -> Self:
        """Name topics, as in `{3: "Health care"}`. None or "" takes a name away."""
        if not isinstance(names, Mapping):
            raise InputError('give names by topic, such as {3: "Health care"}')
        updated = dict(self._names)
        for topic, name in names.items():
            if not isinstance(name, str | None) or len(name or "") > MAX_NAME_LENGTH:
                raise InputError(
                    f"the name of topic {topic} must be text of at most "
                    f"{MAX_NAME_LENGTH} characters"
                )
            # Bytes from a terminal in another encoding arrive as surrogates, which no table holds.
            name = (name or "").encode(errors="replace").decode().strip()
            updated[whole_number("a topic", topic, 0, self._fit.k - 1)] = name
        self._names = {topic: name for topic, name in updated.items() if name}
        return self

    # Tweets.

    def tweet_topics(self) -> pl.DataFrame:
        """A row per input row: id, topic (null if no word is left), probability, label."""
        return self._table(self.rows_, self._best(), self._fit.sample.corpus.document_of_row)

    def document_topics(self) -> pl.DataFrame:
        """As `tweet_topics`, with a row per row of `documents_`."""
        return self._table(self.documents_, self._best())

    def document_topic_counts(self) -> SparseCounts:
        """Documents x K, how many of each document's tokens each topic drew."""
        return self._fit.document_counts()

    def transform(self, tweets: Any) -> pl.DataFrame:
        """As `tweet_topics`, for new tweets: a table, texts, lists of tokens or a corpus.

        A tweet's result depends on that tweet alone. Unknown words are left out.
        """
        corpus = self.encode(tweets)
        best = Best(*self._infer(corpus)[:2])
        return self._table(corpus.rows, best, corpus.document_of_row)

    def topic_matrix(self, tweets: Any = None) -> NDArray[np.float32]:
        """Rows x K, p(topic | tweet), for the input rows or for new tweets.

        A row with no word left holds NaN.
        """
        if tweets is None:
            corpus = self._with_tweets("their topic matrix").sample.corpus
        else:
            corpus = self.encode(tweets)
        of_row = corpus.document_of_row
        is_in_order = np.array_equal(of_row, np.arange(corpus.n_documents))
        n_rows = corpus.n_documents + (0 if is_in_order else len(of_row))
        check_matrix_memory(n_rows, len(of_row), self.k)
        inferred = self._infer(None if tweets is None else corpus, with_matrix=True)
        matrix = inferred[3].reshape(corpus.n_documents, self.k)
        if not is_in_order:
            matrix = matrix[of_row]
            matrix[of_row < 0] = np.nan
        return matrix

    def perplexity(self, tweets: Any) -> float:
        """exp(-log p(words) / tokens) of held-out tweets, over their known words."""
        corpus = self.encode(tweets)
        if not corpus.n_tokens:
            raise InputError("these tweets hold none of the model's words, so have no perplexity")
        log_likelihoods = self._infer(corpus, likelihood=True)[2]
        return float(np.exp(-log_likelihoods.sum() / corpus.n_tokens))

    def encode(self, tweets: Any) -> Corpus:
        """New tweets as a corpus in this model's vocabulary, to use them several times."""
        require_polars("labelling new tweets")
        if not isinstance(tweets, Corpus):
            return Corpus.with_vocabulary(tweets, self.vocabulary_, self.tokenizer_)
        ours, theirs = self.tokenizer_, tweets.tokenizer
        if ours and theirs and (difference := ours.difference(theirs)):
            raise InputError(
                f"the corpus splits words differently from the model ({difference}); "
                "pass the tweets themselves"
            )
        if tweets.vocabulary == self.vocabulary_:
            return tweets
        return replace(tweets, **tweets.numbered.renumbered(self.vocabulary_)._asdict())

    def _best(self) -> Best:
        fit = self._fit
        if fit.best is None:
            fit.best = Best(*self._infer(None)[:2])
        return fit.best

    def _infer(
        self, unseen: Corpus | None, *, with_matrix: bool = False, likelihood: bool = False
    ) -> _Inferred:
        """The distributions of the documents of `unseen`, or else of those fitted."""
        fit = self._fit
        tokens = fit.sample.tokens if unseen is None else unseen
        n_documents = (unseen or fit.sample.corpus).n_documents
        with progress.task("Finding the tweets' topics", n_documents) as report:
            query: Query = {
                "topic_words": fit.topic_words.counts,
                "n_words": len(self.vocabulary_),
                "alpha": fit.state["alpha"],
                "beta": self.beta_,
                "words": tokens.words,
                "offsets": tokens.offsets,
                "with_matrix": with_matrix,
                "threads": thread_count(self.threads),
                "progress": report,
            }
            if unseen is None:
                return self._infer_fitted(query)
            return self._infer_unseen(query, unseen, likelihood=likelihood)

    def _table(
        self, rows: pl.DataFrame, best: Best, of_row: NDArray[np.int64] | None = None
    ) -> pl.DataFrame:
        topics, probabilities = best
        if of_row is not None:
            topics = topics[of_row]
            probabilities = np.where(of_row < 0, np.nan, probabilities[of_row])
        # No query is run here, so that this also works after a fork.
        numbers = np.where(np.isnan(probabilities), np.nan, topics.astype(np.float64))
        topic = pl.Series("topic", numbers, nan_to_null=True).cast(pl.Int64)
        probability = pl.Series("probability", probabilities, nan_to_null=True)
        label = pl.Series("label", self.labels).gather(topic)
        return pl.DataFrame([rows["id"], topic, probability, label])

    # Saving and showing.

    def save(self, path: PathLike, *, tweets: bool = True, overwrite: bool = False) -> None:
        """Save the model as a folder. With `tweets=False` it holds none of their text."""
        require_polars("saving a model")
        self._check_unchanged()
        with new_folder(path, "model", FORMAT_VERSION, overwrite=overwrite) as writer:
            self.write(writer, tweets=tweets)

    def write(self, writer: FolderWriter, *, tweets: bool) -> None:
        """Add this model to a stored result, with its corpus unless that is there already."""
        self._best()
        writer.manifest.update(model=self.name, settings=self.settings, names=self.names)
        fit = self._fit if tweets else self._fit.without_tweets()
        if "corpus" not in writer.manifest:
            fit.sample.corpus.write(writer)
        fit.write(writer)

    def __repr__(self) -> str:
        return summary.as_line(self)

    def __str__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        return summary.as_html(self)


def _read_only(values: NDArray[Any]) -> NDArray[Any]:
    view = values.view()
    view.flags.writeable = False
    return view
