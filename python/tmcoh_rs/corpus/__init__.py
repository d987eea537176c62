"""Tweets as numbered words, ready for a model."""

from .corpus import Corpus

__all__ = ["Corpus"]
