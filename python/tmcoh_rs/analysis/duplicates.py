"""Topics that say the same thing, and tweets that do."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from ..models import TopicModel

WORDS_COMPARED = 10
WORDS_SHARED = 7
_FEWEST_TWEETS = 20


def near_duplicates(topics: TopicModel | Sequence[Sequence[str]]) -> pl.DataFrame:
    """The topics that share at least 7 of their top 10 words with another: topic, twin, shared.

    `twin` is the topic that shares the most. `topics` is a model, or each topic's top words.
    """
    lists = topics.top_words(WORDS_COMPARED) if isinstance(topics, TopicModel) else topics
    sets = [set(words[:WORDS_COMPARED]) for words in lists]
    holders = defaultdict(list)
    for topic, words in enumerate(sets):
        for word in words:
            holders[word].append(topic)
    topics_of = {word: np.array(found) for word, found in holders.items()}
    rows = []
    for topic, words in enumerate(sets):
        if len(words) >= WORDS_SHARED:
            shared = np.bincount(np.concatenate([topics_of[word] for word in words]))
            shared[topic] = 0
            if shared.max() >= WORDS_SHARED:
                rows.append((topic, int(shared.argmax()), int(shared.max())))
    return pl.DataFrame(rows, dict.fromkeys(("topic", "twin", "shared"), pl.Int64), orient="row")


def repeated_texts(model: TopicModel) -> pl.DataFrame:
    """The share of a topic's tweets that only repeat another's words: topic, repeated.

    A headline that many accounts post is no retweet, yet makes a small and very coherent topic.
    Topics with under 20 tweets are left out.
    """
    corpus = model.corpus_
    # A sum of the words' hashes stands for a document, whatever their order.
    hashes = pl.Series(corpus.vocabulary).hash().to_numpy()
    bag = np.empty(corpus.n_documents, np.uint64)
    for documents, (_, words, offsets) in corpus.numbered.batches():
        sums = np.zeros(len(words) + 1, np.uint64)
        np.cumsum(hashes[words], out=sums[1:])
        bag[documents] = np.diff(sums[offsets])
    bags = model.document_topics().select("topic", bag=bag)
    bags = bags.drop_nulls().filter(pl.len().over("topic") >= _FEWEST_TWEETS)
    return bags.group_by("topic").agg(repeated=1 - pl.col("bag").n_unique() / pl.len())
