"""Tweets as numbered words, ready for a model."""

from .corpus import Corpus
from .retweets import is_retweet

__all__ = ["Corpus", "is_retweet"]
