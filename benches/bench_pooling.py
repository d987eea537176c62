"""Each pooling scheme on a tenth of the tweets and on all: a ratio near 10 is linear."""

from dataclasses import replace

import polars as pl
import pytest

import tmcoh_rs as tm

SCHEMES = [
    "author",
    "author:6h",
    "time",
    "hashtag",
    "hashtag:0.5",
    "burst",
    "conversation",
    "column:group",
]


@pytest.fixture(scope="module")
def corpora(tweets):
    """A tenth of the tweets and all of them, with hashtags, replies and a group added."""
    row = pl.int_range(pl.len())
    tagged = pl.format("{} #tag{}", "text", row.hash(1) % 200)
    # Added after thinning, so that both sizes have the same shares of tags and replies.
    added = {
        "id": row.cast(pl.String),
        "text": pl.when(row % 5 == 0).then(tagged).otherwise("text"),
        "reply_to": pl.when(row % 4 != 0).then((row - 1).cast(pl.String)),
        "group": row.hash(2) % 50,
    }
    parts = (tweets.gather_every(10), tweets)
    return [tm.Corpus.from_tweets(part.with_columns(**added), retweets="keep") for part in parts]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_pooling(corpora, race, scheme):
    tenth, whole = corpora
    # A corpus remembers its pools, so each round gets a copy.
    race(
        lambda: tm.pool(replace(tenth), scheme),
        {"ten times": lambda: tm.pool(replace(whole), scheme)},
    )
