"""The tweets that show a topic best."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..corpus import Corpus
from ..forks import require_polars
from ..models import TopicModel
from ..models.counts import spread
from ..models.settings import whole_number

MAX_EXAMPLES = 200
_TOP_WORDS = 10
# Two tweets are near-copies if they have this share of their words in common.
_ALIKE = 0.7
_NEAR_COPIES_SKIPPED = 200
_COLUMNS = ("topic", "label", "id", "author", "time", "probability", "retweets", "text")


def typical_tweets(model: TopicModel, n: int = 3) -> pl.DataFrame:
    """Each topic's `n` most typical tweets, best first.

    They have the largest product of their probability for the topic and the number of its top 10
    words that they hold. Probability alone will not do, as it is 1 for many tweets.
    """
    require_polars("choosing examples")
    score = pl.col("probability") * pl.Series(_top_words_held(model))
    return _best_tweets(model, score, n)


def most_retweeted(model: TopicModel, n: int = 3) -> pl.DataFrame:
    """Each topic's `n` most retweeted tweets, by the file's counts or by its copies of them."""
    require_polars("choosing examples")
    return _best_tweets(model, pl.when(pl.col("retweets") > 0).then("retweets"), n)


def _best_tweets(model: TopicModel, score: pl.Expr, n: int) -> pl.DataFrame:
    """Each topic's tweets of the highest score, without near-copies of better ones."""
    n = whole_number("the number of examples", n, 0, MAX_EXAMPLES)
    corpus = model.corpus_
    retweets = pl.max_horizontal("retweet_count", pl.col("copies") - 1).alias("retweets")
    tweets = model.document_topics().hstack(
        corpus.documents.select("author", "time", "text", retweets)
    )
    has_text = pl.col("text").is_not_null()
    best_first = pl.col("document").sort_by("score", descending=True, maintain_order=True)
    candidates = (
        tweets.select("topic", score=pl.when(has_text).then(score), document=pl.int_range(pl.len()))
        .drop_nulls()
        .group_by("topic")
        .agg(best_first.head(n + _NEAR_COPIES_SKIPPED))
        .sort("topic")
    )
    chosen = [d for documents in candidates["document"] for d in _unalike(corpus, documents, n)]
    return tweets.select(pl.col(_COLUMNS).gather(pl.Series(chosen, dtype=pl.Int64)))


def _unalike(corpus: Corpus, documents: Iterable[int], n: int) -> list[int]:
    """The first `n` documents that are no near-copy of an earlier one."""
    chosen: dict[int, set[int]] = {}
    for document in documents:
        if len(chosen) == n:
            break
        words = set(corpus.words[corpus.offsets[document] : corpus.offsets[document + 1]].tolist())
        if all(len(words & other) < _ALIKE * len(words | other) for other in chosen.values()):
            chosen[document] = words
    return list(chosen)


def _top_words_held(model: TopicModel) -> NDArray[np.int64]:
    """How many of its topic's top words each document holds."""
    corpus, n_words = model.corpus_, len(model.vocabulary_)
    number_of = {word: number for number, word in enumerate(corpus.vocabulary)}
    # The last row, which matches no word, is that of documents with no topic.
    top = np.full((model.k + 1, _TOP_WORDS), n_words, np.uint32)
    for topic, words in enumerate(model.top_words(_TOP_WORDS)):
        top[topic, : len(words)] = [number_of[word] for word in words]
    topics = model.document_topics()["topic"].fill_null(model.k).to_numpy()
    held = np.zeros(corpus.n_documents, np.int64)
    for run, (_, tokens, offsets) in corpus.numbered.batches():
        documents = spread(np.arange(len(offsets) - 1, dtype=np.uint32), offsets)
        for words_of_rank in top.T:
            is_held = np.zeros(len(offsets) - 1, np.bool_)
            is_held[documents[spread(words_of_rank[topics[run]], offsets) == tokens]] = True
            held[run] += is_held
    return held
