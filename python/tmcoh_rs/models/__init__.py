"""The three topic models, and their files."""

from .counts import SparseCounts
from .lda import LDA, PooledLDA
from .loading import MODELS, load_model
from .model import TopicModel
from .settings import DEFAULT_ITERATIONS, DEFAULT_SEED
from .topic_words import TopicWords
from .twitter_lda import TwitterLDA

__all__ = [
    "DEFAULT_ITERATIONS",
    "DEFAULT_SEED",
    "LDA",
    "MODELS",
    "PooledLDA",
    "SparseCounts",
    "TopicModel",
    "TopicWords",
    "TwitterLDA",
    "load_model",
]
