"""Generated tweets with a Zipf vocabulary, for benchmarks."""

import numpy as np
import polars as pl

_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
_START_MICROSECONDS = 1_600_000_000 * 10**6
_MONTH_MICROSECONDS = 30 * 86_400 * 10**6


def zipf_tweets(
    n_tweets: int = 100_000,
    words_per_tweet: int = 15,
    *,
    n_words: int = 30_000,
    n_topics: int = 100,
    n_authors: int = 1_000,
    seed: int = 0,
) -> pl.DataFrame:
    """Tweets whose words follow Zipf's law, with the planted topic of each as `label`.

    Each word belongs to one topic. Half of a tweet's words come from its topic, a fifth from a
    second one and the rest from the whole vocabulary. Authors favour five topics each.
    """
    random = np.random.default_rng(seed)
    authors = _zipf(random, n_authors, n_tweets)
    favourites = (authors * 7 + random.integers(5, size=n_tweets)) % n_topics
    topics, second_topics = np.where(
        random.random((2, n_tweets)) < 0.6,
        favourites,
        random.integers(n_topics, size=(2, n_tweets)),
    )
    lengths = 1 + random.poisson(words_per_tweet - 1, n_tweets)
    tweet = np.repeat(np.arange(n_tweets), lengths)
    source = random.random(len(tweet))
    topic = np.where(source < 0.5, topics[tweet], second_topics[tweet])
    of_topic = _zipf(random, n_words // n_topics, len(tweet)) * n_topics + topic
    words = np.where(source < 0.7, of_topic, _zipf(random, n_words, len(tweet)))
    tokens = pl.DataFrame({"tweet": tweet, "word": _spellings(n_words).gather(words)})
    texts = tokens.set_sorted("tweet").group_by("tweet", maintain_order=True).agg("word")["word"]
    times = _START_MICROSECONDS + np.sort(random.integers(_MONTH_MICROSECONDS, size=n_tweets))
    return pl.DataFrame(
        {
            "id": pl.Series(np.arange(n_tweets) + seed * n_tweets).cast(pl.String),
            "author": "user" + pl.Series(authors).cast(pl.String),
            "time": pl.Series(times).cast(pl.Datetime("us", "UTC")),
            "text": texts.list.join(" "),
            "label": topics,
        }
    )


def _zipf(random: np.random.Generator, n_values: int, size: int) -> np.ndarray:
    """Ranks below `n_values`, rank r about as often as 1 / (r + 4)."""
    ranks = 4 * ((n_values + 4) / 4) ** random.random(size) - 4
    return np.minimum(ranks.astype(np.int64), n_values - 1)


def _spellings(n_words: int) -> pl.Series:
    syllables, base, numbers = pl.Series(_SYLLABLES), len(_SYLLABLES), np.arange(n_words)
    places = 3 if n_words <= base**3 else 4
    parts = [syllables.gather(numbers // base**place % base) for place in range(places)]
    return pl.select(pl.concat_str(parts) + "x").to_series()
