"""Models that the tests of maps share."""

from functools import cache

import numpy as np
import polars as pl

import tmcoh_rs as tm


@cache
def planted_corpus(n_topics=12, n_authors=60):
    tweets = tm.planted_tweets(150 * n_topics, n_topics, n_authors=n_authors, retweet_share=0)
    return tm.Corpus.from_tweets(tweets, min_df=1)


def true_model(corpus, k=None, merged=1):
    """An LDA in which each token has its tweet's planted topic, with every `merged` fused."""
    planted = corpus.documents["planted"].to_numpy() // merged
    topics = np.repeat(planted, np.diff(corpus.offsets).astype(np.int64))
    alpha = np.full(k or planted.max() + 1, 0.1)
    return tm.LDA.from_assignments(corpus, topics, alpha, 0.01)


def with_columns(corpus, **columns):
    return tm.Corpus.from_tweets(pl.DataFrame(corpus.rows).with_columns(**columns), min_df=1)
