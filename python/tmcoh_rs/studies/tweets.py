"""Example tweets for a topic that has too few of its own."""

from dataclasses import replace
from functools import cached_property

import polars as pl

from .pairs import Topic

TWEETS = 3


class TweetFinder:
    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts.drop_nulls()

    @cached_property
    def _lowered(self) -> pl.Series:
        return self.texts.str.to_lowercase()

    def filled(self, topic: Topic) -> Topic:
        """The topic with `TWEETS` tweets, adding those that hold the most of its words."""
        if len(topic.tweets) >= TWEETS:
            return topic
        hits = self._lowered.str.extract_many([w.lower() for w in topic.words]).list.n_unique()
        # Some of the best may be copies of one another.
        best = self.texts.gather(
            (-hits.cast(pl.Int32)).rank("ordinal").arg_sort().head(20 * TWEETS)
        )
        return replace(topic, tweets=list(dict.fromkeys([*topic.tweets, *best]))[:TWEETS])
