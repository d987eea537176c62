"""Writing the files that Mallet reads and writes.

A Mallet document is a pool for pooled LDA, and else a document of the corpus.
"""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .. import progress
from ..corpus.numbered import Numbered
from ..errors import InputError
from ..models import PooledLDA, SparseCounts, TopicModel
from ..models.counts import lengths, spread

STATE_HEADER = "#doc source pos typeindex type topic"
NO_STATE = "Mallet's state has no place for Twitter-LDA's background tokens"
TOP_WORDS = 20
CELLS_AT_ONCE = 1_000_000


class _Documents(NamedTuple):
    names: pl.Series
    labels: pl.Series
    numbered: Numbered
    topics: NDArray[np.int16]


def write_input(model: TopicModel, path: Path) -> None:
    """A line per document for `mallet import-file`: name, label and words."""
    documents = _documents(model)
    vocabulary, words, offsets = documents.numbered
    spellings = _fields(pl.Series(vocabulary))
    with path.open("wb") as file:
        for part in _parts(len(documents.names), CELLS_AT_ONCE // 20):
            bounds = offsets[part.start : part.stop + 1].astype(np.int64)
            tokens = pl.lit(spellings.gather(words[bounds[0] : bounds[-1]])).implode()
            spans = pl.DataFrame({"start": bounds[:-1] - bounds[0], "length": np.diff(bounds)})
            text = tokens.list.slice("start", "length").list.join(" ")
            _write(spans.select(documents.names[part], documents.labels[part], text=text), file)


def write_state(model: TopicModel, path: Path) -> None:
    """Every token's topic, gzipped, as `--output-state` writes and `--input-state` reads it."""
    if model.has_background:
        raise InputError(f"{NO_STATE}; export mallet-doc-topics, or fit --model lda or plda")
    documents = _documents(model)
    vocabulary, words, offsets = documents.numbered
    spellings = _fields(pl.Series(vocabulary))
    # Mallet numbers words by first appearance, and checks the state against that.
    appearance = spellings.gather(pl.Series(words).unique(maintain_order=True))
    types = spellings.cast(pl.Enum(appearance.unique(maintain_order=True)), strict=False)
    owners = spread(np.arange(len(documents.names), dtype=np.uint32), offsets)
    alpha = "".join(f"{value} " for value in model.alpha_.tolist())
    with path.open("wb") as raw, gzip.GzipFile("", "wb", 1, raw, mtime=0) as file:
        file.write(f"{STATE_HEADER}\n#alpha : {alpha}\n#beta : {model.beta_}\n".encode())
        for part in _parts(len(words), CELLS_AT_ONCE // 4):
            columns = {
                "doc": owners[part],
                "source": "NA",
                "pos": np.arange(part.start, part.stop, dtype=np.uint64) - offsets[owners[part]],
                "typeindex": types.to_physical().gather(words[part]),
                "type": spellings.gather(words[part]),
                "topic": documents.topics[part],
            }
            _write(pl.DataFrame(columns), file, " ")


def write_topic_keys(model: TopicModel, path: Path) -> None:
    """A line per topic: its number, its alpha and its top words."""
    words = pl.Series("words", model.top_words(TOP_WORDS), pl.List(pl.String))
    keys = pl.DataFrame({"topic": range(model.k), "alpha": model.alpha_, "words": words})
    spelt = pl.col("words").list.eval(_field(pl.element()) + " ").list.join("")
    with path.open("wb") as file:
        _write(keys.with_columns(spelt), file)


def write_doc_topics(model: TopicModel, path: Path) -> None:
    """A line per document: its number, its name and each topic's proportion."""
    documents = _documents(model)
    n_documents = len(documents.names)
    owners = spread(np.arange(n_documents), documents.numbered.offsets)
    is_topical = documents.topics >= 0
    counts = SparseCounts.of_pairs(
        owners[is_topical], documents.topics[is_topical], (n_documents, model.k)
    ).to_scipy()
    with path.open("wb") as file:
        for part in _parts(n_documents, CELLS_AT_ONCE // model.k + 1):
            weights = counts[part].toarray().astype(np.float64)
            # Twitter-LDA's alpha is a prior on authors; a tweet has one topic.
            is_smoothed = (weights.sum(axis=1, keepdims=True) == 0) | (not model.has_background)
            weights += is_smoothed * model.alpha_
            shares = pl.from_numpy(weights / weights.sum(axis=1, keepdims=True), orient="row")
            numbers = pl.Series("number", np.arange(part.start, part.stop))
            _write(pl.DataFrame([numbers, documents.names[part], *shares]), file)


def _documents(model: TopicModel) -> _Documents:
    corpus = model.corpus_
    if not isinstance(model, PooledLDA):
        names, labels = (
            _fields(corpus.documents[c].fill_null("NA")).alias(c) for c in ("id", "author")
        )
        return _Documents(names, labels, corpus.numbered, model.assignments_)
    pools = model.pools_
    vocabulary, words, offsets = corpus.numbered.take(pools.members)
    groups = spread(pools.groups, offsets)
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(pools.groups, lengths(offsets))
    numbered = Numbered(vocabulary, words[order], np.append(0, np.cumsum(sizes)).astype(np.uint64))
    names = "pool" + pl.Series("id", np.arange(len(sizes))).cast(pl.String)
    labels = pl.repeat("NA", len(sizes), eager=True).alias("author")
    return _Documents(names.alias("id"), labels, numbered, model.assignments_[order])


def _field(text: pl.Expr) -> pl.Expr:
    """Mallet ends a field at white space, and skips a comma before one."""
    return text.str.replace_all(r"[\s\x00-\x1f]|^,|^$", "_")


def _fields(texts: pl.Series) -> pl.Series:
    return pl.select(_field(pl.lit(texts))).to_series()


def _parts(total: int, size: int) -> Iterator[slice]:
    with progress.task("Writing", total) as report:
        for start in range(0, total, size):
            yield slice(start, min(start + size, total))
            report(start)


def _write(table: pl.DataFrame, file: BinaryIO | gzip.GzipFile, separator: str = "\t") -> None:
    file.write(
        table.write_csv(include_header=False, separator=separator, quote_style="never").encode()
    )
