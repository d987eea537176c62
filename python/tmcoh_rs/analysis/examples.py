"""The tweets that show a topic best."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..corpus.numbered import Numbered
from ..models import TopicModel
from ..models.counts import SparseCounts, spread
from ..models.settings import whole_number

_TOP_WORDS = 10
# Near-copies are looked for among this many candidates for each example wanted.
_CANDIDATES_PER_EXAMPLE = 50
_COLUMNS = ("topic", "label", "id", "author", "time", "probability", "retweets", "text")


def typical_tweets(model: TopicModel, n: int = 3) -> pl.DataFrame:
    """Each topic's `n` most typical tweets, best first.

    They have the largest product of their probability for the topic and the number of its top 10
    words that they hold. Probability alone will not do, as it is 1 for many tweets.
    """
    score = pl.col("probability") * pl.Series(_top_words_held(model))
    return _best_tweets(model, score, n)


def most_retweeted(model: TopicModel, n: int = 3) -> pl.DataFrame:
    """Each topic's `n` most retweeted tweets, by the file's counts or by its copies of them."""
    return _best_tweets(model, pl.when(pl.col("retweets") > 0).then("retweets"), n)


def _best_tweets(model: TopicModel, score: pl.Expr, n: int) -> pl.DataFrame:
    """Each topic's tweets of the highest score, no two with the same set of words."""
    n = whole_number("the number of examples", n, 0, 1_000_000)
    corpus = model.corpus_
    about = corpus.documents.select(
        "author", "time", "text", retweets=pl.max_horizontal("retweet_count", pl.col("copies") - 1)
    )
    place = pl.int_range(pl.len()).over("topic")
    candidates = (
        model.document_topics()
        .hstack(about)
        .with_row_index("document")
        .with_columns(score=score)
        .drop_nulls(["topic", "score"])
    )
    ranked = candidates.select("topic", "score", "document", row=pl.int_range(pl.len()))
    ranked = ranked.sort("topic", "score", "document", descending=[False, True, False])
    candidates = candidates[ranked.filter(place < n * _CANDIDATES_PER_EXAMPLE)["row"]]
    documents = candidates["document"].to_numpy().astype(np.int64)
    word_sets = _word_set_keys(corpus.numbered.take(documents))
    return (
        candidates.with_columns(words=word_sets)
        .unique(["topic", "words"], keep="first", maintain_order=True)
        .filter(place < n)
        .select(_COLUMNS)
    )


def _word_set_keys(documents: Numbered) -> pl.Series:
    """A number for each document, the same for documents with the same set of words."""
    n_documents = len(documents.offsets) - 1
    rows = spread(np.arange(n_documents, dtype=np.uint32), documents.offsets)
    sets = SparseCounts.of_pairs(rows, documents.words, (n_documents, len(documents.vocabulary)))
    keys = np.zeros(n_documents, np.uint64)
    np.add.at(keys, sets.rows(), pl.Series(sets.columns).hash().to_numpy())
    return pl.Series(keys)


def _top_words_held(model: TopicModel) -> NDArray[np.int64]:
    """How many of its topic's top words each document holds."""
    corpus, n_words = model.corpus_, len(model.vocabulary_)
    number_of = {word: number for number, word in enumerate(corpus.vocabulary)}
    # The last row, which matches no word, is that of documents with no topic.
    top = np.full((model.k + 1, _TOP_WORDS), n_words, np.uint32)
    for topic, words in enumerate(model.top_words(_TOP_WORDS)):
        top[topic, : len(words)] = [number_of[word] for word in words]
    topics = model.document_topics()["topic"].fill_null(model.k).to_numpy()
    documents = spread(np.arange(corpus.n_documents, dtype=np.uint32), corpus.offsets)
    held = np.zeros(corpus.n_documents, np.int64)
    for words_of_rank in top.T:
        is_held = np.zeros(corpus.n_documents, np.bool_)
        is_held[documents[spread(words_of_rank[topics], corpus.offsets) == corpus.words]] = True
        held += is_held
    return held
