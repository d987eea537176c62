import polars as pl
import pytest

import tmcoh_rs as tm


@pytest.fixture(scope="package")
def tweets():
    """Planted tweets, among them one with no word and one with awkward words and a spaced id."""
    table = tm.planted_tweets(400, retweet_share=0)
    row = pl.int_range(pl.len())
    odd = '=école "東京" #tax $ACME ' + pl.col("text")
    return table.with_columns(
        text=pl.when(row == 3).then(pl.lit("the")).when(row % 50 == 0).then(odd).otherwise("text"),
        id=pl.when(row == 0).then(pl.lit("first one")).otherwise("id"),
    )


@pytest.fixture(scope="package")
def models(tweets):
    corpus = tm.Corpus.from_tweets(tweets)
    return {
        "lda": tm.LDA(k=8, iterations=60).fit(corpus, quiet=True),
        "plda": tm.PooledLDA(k=8, iterations=60, pooling="hashtag").fit(corpus, quiet=True),
        "tlda": tm.TwitterLDA(k=8, iterations=60).fit(corpus, quiet=True),
    }
