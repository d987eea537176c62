"""From texts to a corpus, beside scikit-learn's CountVectorizer."""

import polars as pl
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import tmcoh_rs as tm


@pytest.mark.parametrize("threads", [1, 2])
def test_tokenizing(tweets, race, threads):
    texts = tweets["text"].fill_null("").to_list()
    race(
        lambda: tm.Corpus.from_tweets(tweets, retweets="keep", threads=threads),
        {
            "CountVectorizer": lambda: CountVectorizer(
                stop_words="english", min_df=5
            ).fit_transform(texts)
        },
    )


def test_collapsing_retweets(tweets, race):
    """Two cut-off retweets of each tweet, matched by text; the peer keeps all rows."""
    retweets = tweets.select(text="RT @someone: " + pl.col("text").str.head(60) + "…")
    rows = pl.concat([tweets.select("text"), retweets, retweets])
    race(
        lambda: tm.Corpus.from_tweets(rows),
        {"keep": lambda: tm.Corpus.from_tweets(rows, retweets="keep")},
    )
