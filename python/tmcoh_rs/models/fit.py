"""What a fitted model holds, and its parts on disk."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..corpus import Corpus
from ..corpus.numbered import Numbered, offsets_of, runs
from ..storage import Folder, FolderWriter
from .counts import SparseCounts, lengths, spread
from .topic_words import TopicWords

if TYPE_CHECKING:
    from .._core.chain import State


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """The documents that a chain runs over.

    Attributes:
        corpus: Where they come from.
        groups: Each member's pool or author.
        members: Each member's document, in corpus order; None if each is there exactly once.
    """

    corpus: Corpus
    groups: NDArray[np.uint32]
    members: NDArray[np.int64] | None = None

    @cached_property
    def tokens(self) -> Numbered:
        """The members' words."""
        documents = self.corpus.numbered
        return documents if self.members is None else documents.take(self.members)

    def documents(self) -> NDArray[np.int64]:
        """Each member's document."""
        return np.arange(self.corpus.n_documents) if self.members is None else self.members

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1


class Best(NamedTuple):
    """Each document's most probable topic (-1 if it has no words), and that probability (NaN)."""

    topics: NDArray[np.int16]
    probabilities: NDArray[np.float64]


@dataclass(eq=False, repr=False)
class Fit:
    """A chain's last state, and the counts that follow from it.

    Without its tweets, the sample's documents are empty and the state has no assignments.
    """

    sample: Sample
    state: State
    shards: int
    sampler_version: int
    topic_words: TopicWords
    best: Best | None = None
    """Worked out on first use."""
    kept_document_counts: SparseCounts | None = None
    """Stands in for the assignments of a model without its tweets."""
    kept_fingerprint: str | None = None
    """That of the corpus before it was emptied."""

    @property
    def fingerprint(self) -> str:
        return self.kept_fingerprint or self.sample.corpus.fingerprint

    @property
    def has_tweets(self) -> bool:
        return self.kept_document_counts is None

    @property
    def k(self) -> int:
        return len(self.state["alpha"])

    def document_counts(self) -> SparseCounts:
        if self.kept_document_counts is not None:
            return self.kept_document_counts
        return self.tokens_by(self.sample.documents(), self.sample.corpus.n_documents)

    def tokens_by(self, owners: NDArray[np.integer], n_owners: int) -> SparseCounts:
        """Owners x topics, counting the topic tokens of each member for its owner."""
        tokens = self.sample.tokens
        by_owner = np.argsort(owners, kind="stable")
        bounds = offsets_of(np.bincount(owners, minlength=n_owners))

        def count(run: slice) -> SparseCounts:
            members = by_owner[bounds[run.start] : bounds[run.stop]]
            places, offsets = tokens.places(members)
            rows = spread((owners[members] - run.start).astype(np.uint32), offsets)
            topics = self.state["assignments"][places]
            if (topics < 0).any():
                rows, topics = rows[topics >= 0], topics[topics >= 0]
            return SparseCounts.of_pairs(rows, topics, (run.stop - run.start, self.k))

        sizes = np.bincount(owners, lengths(tokens.offsets), n_owners)
        return SparseCounts.stacked(map(count, runs(offsets_of(sizes))))

    @cached_property
    def author_topics(self) -> SparseCounts:
        """Twitter-LDA's authors x topics, counting the documents that have words."""
        if self.best is None:
            has_words = lengths(self.sample.corpus.offsets) > 0
        else:
            has_words = self.best.topics >= 0
        return SparseCounts.of_pairs(
            self.sample.groups[has_words],
            self.state["document_topics"][has_words],
            (self.sample.n_groups, self.k),
        )

    def without_tweets(self) -> Self:
        """A copy with no text, and no word numbers that the text could be read from."""
        corpus = self.sample.corpus.without_tweets()
        emptied = replace(corpus, words=corpus.words[:0], offsets=np.zeros_like(corpus.offsets))
        return replace(
            self,
            sample=replace(self.sample, corpus=emptied),
            state={**self.state, "assignments": self.state["assignments"][:0]},
            kept_document_counts=self.document_counts(),
            kept_fingerprint=self.fingerprint,
        )

    def write(self, writer: FolderWriter) -> None:
        """Add this fit, whose `best` is known, to a stored result that holds its corpus."""
        assert self.best is not None
        state = self.state
        writer.manifest["fit"] = {
            "has_tweets": self.has_tweets,
            "fingerprint": self.fingerprint,
            "sampler_version": self.sampler_version,
            "shards": self.shards,
            "sweeps": state["sweeps"],
            "beta": state["beta"],
            "background_beta": state["background_beta"],
            "gamma": state["gamma"],
            "log_likelihood": state["log_likelihood"],
        }
        writer.array("alpha", state["alpha"])
        writer.array("trace", state["trace"])
        writer.array("assignments", state["assignments"])
        writer.array("drawn_topics", state["document_topics"])
        writer.array("groups", self.sample.groups)
        writer.array("best_topics", self.best.topics)
        writer.array("best_probabilities", self.best.probabilities)
        writer.table("topic_words", self.topic_words.counts.to_frame())
        if self.sample.members is not None:
            writer.array("members", self.sample.members)
        if self.topic_words.background is not None:
            writer.array("background_words", self.topic_words.background)
        if self.kept_document_counts is not None:
            writer.table("document_topics", self.kept_document_counts.to_frame())

    @classmethod
    def read(cls, folder: Folder, k: int, *, has_background: bool) -> Self:
        """The fit that `write` put in a stored result."""
        stored = folder.manifest["fit"]
        sample = _read_sample(folder)
        vocabulary, n_documents = sample.corpus.vocabulary, sample.corpus.n_documents
        n_drawn = n_documents if has_background else 0
        state: State = {
            "sweeps": stored["sweeps"],
            "assignments": folder.array("assignments", np.int16, len(sample.tokens.words)),
            "document_topics": folder.array("drawn_topics", np.uint16, n_drawn),
            "alpha": folder.array("alpha", np.float64, k),
            "beta": stored["beta"],
            "background_beta": stored["background_beta"],
            "gamma": stored["gamma"],
            "trace": folder.array("trace", np.float64, None),
            "log_likelihood": stored["log_likelihood"],
        }
        best = Best(
            folder.array("best_topics", np.int16, n_documents),
            folder.array("best_probabilities", np.float64, n_documents),
        )
        for topics in (state["assignments"], state["document_topics"], best.topics):
            if len(topics) and not -1 <= int(topics.min()) <= topics.max() < k:
                raise folder.damaged(f"a topic lies outside 0 to {k - 1}")
        priors = np.append(
            state["alpha"], [state["beta"], state["background_beta"], state["gamma"]]
        )
        if not (np.isfinite(priors) & (priors > 0)).all():
            raise folder.damaged("a prior is not a positive number")
        topic_words = TopicWords(
            vocabulary,
            SparseCounts.read(folder, "topic_words", (k, len(vocabulary))),
            folder.array("background_words", np.int64, len(vocabulary)) if has_background else None,
        )
        kept = None
        if not stored["has_tweets"]:
            kept = SparseCounts.read(folder, "document_topics", (n_documents, k))
        about = (stored["shards"], stored["sampler_version"])
        return cls(sample, state, *about, topic_words, best, kept, stored["fingerprint"])


def _read_sample(folder: Folder) -> Sample:
    corpus = Corpus.read(folder)
    members = folder.array("members", np.int64, None) if folder.has("members.npy") else None
    if members is not None and not (
        pl.Series(members).is_sorted() and 0 <= members[0] <= members[-1] < corpus.n_documents
    ):
        raise folder.damaged("a pool's member is not a document")
    n_members = corpus.n_documents if members is None else len(members)
    groups = folder.array("groups", np.uint32, n_members)
    if (groups >= n_members).any():
        raise folder.damaged("there are more pools or authors than documents")
    return Sample(corpus, groups, members)
