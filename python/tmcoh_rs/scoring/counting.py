"""Feeding a background to the pair counter, a part at a time."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from .. import progress
from .._core import cooccurrence
from ..corpus import Corpus
from ..corpus.numbered import Numbered, offsets_of
from ..corpus.retweets import is_retweet
from ..errors import InputError
from ..machine import thread_count
from ..models.settings import whole_number
from ..readers import as_tweets, stream_tweets
from ..text import Tokenizer

PART_ROWS = 200_000
PART_BYTES = 64 << 20


class Counted(NamedTuple):
    counts: cooccurrence.Table
    tokenizer: Tokenizer | None


@dataclass(frozen=True)
class Counting:
    """The settings of `PmiTable.build` that reach the counter."""

    min_df: int
    min_terms: int
    memory_mb: int
    threads: int | None
    reading: dict[str, Any]

    def __post_init__(self) -> None:
        whole_number("min_df", self.min_df, 1, 2**32 - 1)
        whole_number("min_terms", self.min_terms, 1, 2**32 - 1)
        whole_number("memory_mb", self.memory_mb, 1, 2**24)
        thread_count(self.threads)

    def count(self, source: Any, tokenizer: Tokenizer | None, file: Path | None) -> Counted:
        """Count numbered tokens, or else tweets, into `file` or a temporary file."""
        if file:
            return self._count(source, tokenizer, file, file.parent)
        scratch = Path(tempfile.gettempdir())
        try:
            return self._count(source, tokenizer, None, scratch)
        except OSError as error:
            # The core's errors have no number, and its scratch files no name.
            if error.errno:
                raise
            raise OSError(
                f"cannot count pairs in the temporary folder {scratch}: {error}; make room there, "
                "or set TMPDIR to another folder"
            ) from error

    def _count(
        self, source: Any, tokenizer: Tokenizer | None, file: Path | None, scratch: Path
    ) -> Counted:
        counter = cooccurrence.Counter(
            self.min_df, self.min_terms, self.memory_mb << 20, scratch, thread_count(self.threads)
        )
        if isinstance(source, Numbered):
            counter.add(*source)
        else:
            tokenizer = tokenizer or Tokenizer()
            with progress.task("Reading the background", 1) as report:
                for part in _original_tweets(source, self.reading, report):
                    # The first part settles the main language.
                    tokenizer = tokenizer.adapted_to(part.head(PART_ROWS))
                    counter.add(*tokenizer.encode(part, threads=self.threads))
        with progress.task("Counting pairs", cooccurrence.STEPS) as report:
            return Counted(counter.finish(file, report), tokenizer)


def without_retweets(corpus: Corpus) -> Numbered:
    """The documents that some row holds as an original."""
    if corpus.settings.get("retweets") == "drop":
        return corpus.numbered
    is_original = corpus.rows.select(~is_retweet()).to_series().to_numpy()
    is_held = np.zeros(corpus.n_documents, np.bool_)
    is_held[corpus.document_of_row[is_original]] = True
    if is_held.all():
        return corpus.numbered
    lengths = np.diff(corpus.offsets).astype(np.int64)
    return Numbered(
        corpus.vocabulary, corpus.words[np.repeat(is_held, lengths)], offsets_of(lengths[is_held])
    )


def _original_tweets(
    source: Any, reading: dict[str, Any], report: progress.Report
) -> Iterator[pl.DataFrame]:
    """The texts and languages of all but the retweets, with small tables joined up."""
    waiting = pl.DataFrame(schema={"text": pl.String, "lang": pl.String})
    n_tweets = n_originals = waiting_bytes = 0
    for table in _tables(source, reading, report):
        originals = table.select(pl.col("text", "lang").filter(~is_retweet()))
        n_tweets += table.height
        n_originals += originals.height
        waiting = waiting.vstack(originals)
        waiting_bytes += int(originals["text"].str.len_bytes().sum())
        if waiting.height >= PART_ROWS or waiting_bytes >= PART_BYTES:
            yield from waiting.iter_slices(2 * PART_ROWS)
            waiting, waiting_bytes = waiting.clear(), 0
    if not n_originals:
        holds = f"only retweets ({n_tweets:,}), which are left out" if n_tweets else "no tweets"
        raise InputError(f"the background holds {holds}; give original tweets")
    if waiting.height:
        yield waiting


def _tables(
    source: Any, reading: dict[str, Any], report: progress.Report
) -> Iterator[pl.DataFrame]:
    if _names_files(source):
        yield from stream_tweets(source, report=report, **reading)
    elif isinstance(source, Iterator):
        yield from (as_tweets(table, **reading) for table in source)
    else:
        tweets = as_tweets(source, **reading)
        for start in range(0, tweets.height, PART_ROWS):
            report(start / tweets.height)
            yield tweets.slice(start, PART_ROWS)


def _names_files(source: Any) -> bool:
    items = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(item, str | os.PathLike) for item in items)
