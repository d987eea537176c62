"""One fit of a sweep, from the corpus to the bytes that are stored."""

import hashlib
import json
import threading
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, Self

import polars as pl

from .. import progress
from .._core import chain
from ..analysis import most_retweeted, topic_shares, typical_tweets
from ..corpus import Corpus
from ..errors import InputError
from ..models import DEFAULT_ITERATIONS, DEFAULT_SEED, MODELS, PooledLDA, TopicModel
from ..pooling import Pools, pool
from ..scoring.scores import TOP_N
from . import archive
from .grid import FitKey

EXAMPLES = 3
_EXAMPLE_FINDERS = {"typical": typical_tweets, "most_retweeted": most_retweeted}

# A fit to shuffled tokens gets this many token draws, but no fewer sweeps than the second figure.
_BASELINE_DRAWS = 300_000_000
_BASELINE_SWEEPS = 50

_SHUFFLING = threading.Lock()


@dataclass(frozen=True)
class Settings:
    """What all fits of a run share. Each model takes the settings that it has."""

    seed: int = DEFAULT_SEED
    iterations: int | Literal["auto"] = DEFAULT_ITERATIONS
    priors: str = "learned"
    alpha: float | None = None
    beta: float | None = None
    gamma: float | None = None
    pooling: str = PooledLDA.pooling
    shards: int = 1

    @classmethod
    def checked(cls, given: dict[str, Any]) -> Self:
        """The settings as the models read them, so that equal ones compare equal."""
        names = [field.name for field in fields(cls)]
        if unknown := given.keys() - names:
            raise InputError(f"a sweep has no setting {min(unknown)}; it has {', '.join(names)}")
        settings = cls(**{name: value for name, value in given.items() if value is not None})
        for model in MODELS:
            taken = settings.model(model, 1).settings
            settings = replace(settings, **{name: taken[name] for name in names if name in taken})
        return settings

    def model(self, name: str, k: int, **changes: Any) -> TopicModel:
        values = vars(self) | changes
        taken = {field.name for field in fields(MODELS[name])} & values.keys()
        return MODELS[name](k, **{setting: values[setting] for setting in taken})


class Job:
    """All that a thread or a remote worker needs to make any fit of a run."""

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self.corpus = corpus
        self.settings = settings
        self._shuffled: Corpus | None = None

    @cached_property
    def identity(self) -> str:
        """A digest of what decides the fits."""
        parts = [self.corpus.fingerprint, vars(self.settings), chain.SAMPLER_VERSION]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def has_authors(self) -> bool:
        return bool(self.corpus.documents["author"].is_not_null().any())

    def shuffled(self) -> Corpus:
        with _SHUFFLING:
            if self._shuffled is None:
                self._shuffled = self.corpus.shuffled(self.settings.seed)
            return self._shuffled

    def pools(self, *, quiet: bool) -> Pools:
        return pool(self.corpus, self.settings.pooling, quiet=quiet)

    def iterations(self, fit: FitKey) -> int | Literal["auto"]:
        """The sweeps of a fit. On a large corpus, the baseline's are few."""
        asked = self.settings.iterations
        if not fit.is_shuffled:
            return asked
        most = max(_BASELINE_SWEEPS, _BASELINE_DRAWS // self.corpus.n_tokens)
        # A long fit finds more in a small corpus's noise than a short baseline would.
        return asked if most >= (chain.MAX_AUTOMATIC_SWEEPS if asked == "auto" else asked) else most

    def fit(self, fit: FitKey, threads: int | None) -> TopicModel:
        seed, iterations = fit.seed(self.settings.seed), self.iterations(fit)
        model = self.settings.model(
            fit.model, fit.k, seed=seed, iterations=iterations, threads=threads
        )
        return model.fit(self.shuffled() if fit.is_shuffled else self.corpus, quiet=True)

    def make(self, fit: FitKey, threads: int) -> bytes:
        """Fit the model, and pack its topics."""
        model = self.fit(fit, threads)
        record = {
            "run": self.identity,
            "fit": fit.name,
            "seed": model.seed,
            "sweeps": model.sweeps_,
            "settled": model.settled_,
            "log_likelihood": model.log_likelihood_,
            "alpha_sum": float(model.alpha_.sum()),
            "beta": model.beta_,
        }
        topics = topic_shares(model).with_columns(
            words=pl.Series(model.top_words(TOP_N), dtype=pl.List(pl.String))
        )
        # Each report is a chance to stop.
        with progress.task("Finding examples", None) as report:
            for name, find in () if fit.is_shuffled else _EXAMPLE_FINDERS.items():
                report(0)
                topics = topics.with_columns(_documents(find(model, EXAMPLES), model).alias(name))
            report(0)
        return archive.pack(record, topics=topics, counts=packed_counts(model))


def _documents(examples: pl.DataFrame, model: TopicModel) -> pl.Series:
    """Each topic's examples as a list of document numbers, which take less room than texts."""
    texts = model.documents_.select("text").with_row_index("document")
    numbers = texts.join(examples, "text", how="semi").group_by("text").min()
    lists = examples.join(numbers, "text", maintain_order="left").group_by("topic").agg("document")
    topics = pl.DataFrame({"topic": range(model.k)})
    return topics.join(lists, "topic", how="left", maintain_order="left")["document"].fill_null([])


def packed_counts(model: TopicModel) -> pl.DataFrame:
    """The topic-word counts, with each word as its step from the topic's last, to pack well."""
    column = pl.col("column")
    return model.topic_words_.counts.to_frame().select(
        topic="row", step=column - column.shift(1, fill_value=0).over("row"), count="count"
    )


def unpacked_counts(packed: pl.DataFrame) -> pl.DataFrame:
    return packed.select(row="topic", column=pl.col("step").cum_sum().over("topic"), count="count")
