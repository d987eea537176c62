"""Feeding a background to the pair counter, a part at a time."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from .. import progress
from .._core import cooccurrence
from ..corpus import Corpus
from ..corpus.numbered import Numbered
from ..corpus.retweets import is_retweet
from ..errors import InputError
from ..machine import thread_count
from ..models.settings import whole_number
from ..readers import as_tweets, stream_tweets
from ..text import Tokenizer

PART_ROWS = 200_000


@dataclass(frozen=True)
class Counting:
    """The settings of `PmiTable.build` that reach the counter."""

    min_df: int
    min_terms: int
    memory_mb: int
    threads: int | None

    def __post_init__(self) -> None:
        whole_number("min_df", self.min_df, 1, 2**32 - 1)
        whole_number("min_terms", self.min_terms, 1, 2**32 - 1)
        whole_number("memory_mb", self.memory_mb, 1, 2**24)
        thread_count(self.threads)

    def count(self, parts: Iterable[Numbered], file: Path | None) -> cooccurrence.Table:
        """The counts of `parts`, in `file` or else in a temporary file."""
        scratch = file.parent if file else tempfile.gettempdir()
        counter = cooccurrence.Counter(
            self.min_df, self.min_terms, self.memory_mb << 20, scratch, thread_count(self.threads)
        )
        for part in parts:
            counter.add(*part)
        with progress.task("Counting pairs", cooccurrence.STEPS) as report:
            return counter.finish(file, report)


def tokens_of(corpus: Corpus) -> Numbered:
    return Numbered(corpus.vocabulary, corpus.words, corpus.offsets)


def without_retweets(corpus: Corpus) -> Numbered:
    """The documents that some row holds as an original."""
    is_original = corpus.rows.select(~is_retweet()).to_series().to_numpy()
    if is_original.all():
        return tokens_of(corpus)
    return tokens_of(corpus).take(np.unique(corpus.document_of_row[is_original]))


def original_tweets(source: Any, reading: dict[str, Any]) -> Iterator[pl.DataFrame]:
    """The tweets of files, of a table or of an iterator of tables, without their retweets."""
    if _names_files(source):
        tables: Iterable[pl.DataFrame] = stream_tweets(source, **reading)
    elif isinstance(source, Iterator):
        tables = (as_tweets(table, **reading) for table in source)
    else:
        tables = [as_tweets(source, **reading)]
    n_tweets = n_originals = 0
    for table in tables:
        for part in table.iter_slices(PART_ROWS):
            originals = part.filter(~is_retweet())
            n_tweets += part.height
            n_originals += originals.height
            if originals.height:
                yield originals
    if not n_originals:
        holds = f"only retweets ({n_tweets:,}), which are left out" if n_tweets else "no tweets"
        raise InputError(f"the background holds {holds}; give original tweets")


def tokenized(
    tweets: Iterable[pl.DataFrame], tokenizer: Tokenizer, threads: int | None
) -> Iterator[Numbered]:
    for part in tweets:
        yield Numbered(*tokenizer.encode(part, threads=threads))


def _names_files(source: Any) -> bool:
    items = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(item, str | os.PathLike) for item in items)
