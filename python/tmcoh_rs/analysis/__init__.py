"""What a fitted model says about the tweets."""

from .duplicates import near_duplicates
from .shares import author_topics, topic_shares, what_is_counted

__all__ = ["author_topics", "near_duplicates", "topic_shares", "what_is_counted"]
