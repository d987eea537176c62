"""Joining tweets into longer documents for pooled LDA."""

from .pools import Pools
from .schemes import pool

__all__ = ["Pools", "pool"]
