"""A model's results as plain tables."""

import polars as pl

from ..analysis import author_topics, topics_table, with_topics
from ..models import TopicModel
from ..scoring import PmiTable

TABLES = ("topics", "words", "tweets", "authors")


def result_table(model: TopicModel, name: str, background: PmiTable | None) -> pl.DataFrame:
    """The one of `TABLES` that is called `name`."""
    if name == "topics":
        return topics_table(model, background)
    return {"words": _topic_words, "tweets": with_topics, "authors": author_topics}[name](model)


def _topic_words(model: TopicModel) -> pl.DataFrame:
    """A row for each word that a topic drew: topic, label, word, count, probability."""
    counts = model.topic_words_.counts
    topics = counts.rows()
    totals = model.topic_words_.tokens + len(model.vocabulary_) * model.beta_
    columns = {
        "topic": pl.Series(topics).cast(pl.Int64),
        "label": pl.Series(model.labels).gather(topics),
        "word": pl.Series(model.vocabulary_).gather(counts.columns),
        "count": pl.Series(counts.values).cast(pl.Int64),
        "probability": (counts.values + model.beta_) / totals[topics],
    }
    return pl.DataFrame(columns).sort("topic", "count", "word", descending=[False, True, False])
