"""The corpus: what a model trains on, and the way back to the input's rows."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..errors import InputError
from ..storage import Folder, FolderWriter
from .numbered import Numbered, TokenLists, token_lists

_KEPT_WITHOUT_TWEETS = ("id", "author", "time", "copies")
_COLUMNS = pl.Schema(
    {
        "id": pl.String,
        "author": pl.String,
        "time": pl.Datetime("us", "UTC"),
        "text": pl.String,
        "is_retweet": pl.Boolean,
        "retweet_of": pl.String,
        "retweet_count": pl.Int64,
        "reply_to": pl.String,
        "conversation": pl.String,
        "lang": pl.String,
    }
)


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Tweets as numbered words. Make one with `from_tweets` or `from_tokens`.

    A *row* is a row of the input. A *document* is a text that is trained on, and may be empty.

    Attributes:
        vocabulary: The V words, by falling count and then by word.
        words: Every token's word number, in document order.
        offsets: Document `d` is `words[offsets[d]:offsets[d + 1]]`.
        rows: The input table. A missing id is the row's number.
        document_of_row: Each row's document, or -1 for a dropped retweet.
        documents: A row per document, with the columns of `rows` and its number of `copies`.
        tokenizer: What split the texts; None for tokens that the user brought.
        settings: How retweets were treated and words were filtered.
    """

    vocabulary: list[str]
    words: NDArray[np.uint32]
    offsets: NDArray[np.uint64]
    rows: pl.DataFrame
    document_of_row: NDArray[np.int64]
    documents: pl.DataFrame
    tokenizer: Any
    settings: dict[str, Any]

    @classmethod
    def from_tokens(
        cls,
        docs: TokenLists,
        authors: Iterable[Any] | None = None,
        times: Iterable[Any] | None = None,
    ) -> Self:
        """A corpus of lists of words, taken as they are. Ids are row numbers."""
        lists = token_lists(docs)
        numbered = Numbered.from_lists(lists)
        if not numbered.vocabulary:
            raise InputError("the documents hold no word; give at least one that is not empty")
        return cls._one_per_row(numbered, _token_rows(lists, authors, times), None, {})

    @classmethod
    def with_vocabulary(cls, tweets: Any, vocabulary: list[str], tokenizer: Any) -> Self:
        """New tweets, or lists of tokens, in a model's vocabulary: one document per row."""
        lists = token_lists(tweets)
        numbered = Numbered.from_lists(lists).renumbered(vocabulary)
        return cls._one_per_row(numbered, _token_rows(lists), tokenizer, {})

    @classmethod
    def _one_per_row(
        cls, numbered: Numbered, rows: pl.DataFrame, tokenizer: Any, settings: dict[str, Any]
    ) -> Self:
        documents = rows.with_columns(copies=pl.lit(1, pl.UInt32))
        numbers = np.arange(rows.height, dtype=np.int64)
        return cls(*numbered, rows, numbers, documents, tokenizer, settings)

    @property
    def n_documents(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_tokens(self) -> int:
        return len(self.words)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the documents' words, authors and times."""
        digest = hashlib.sha256(json.dumps(self.vocabulary).encode())
        times = self.documents["time"].to_physical().fill_null(np.iinfo(np.int64).min).to_numpy()
        for values in (self.offsets, self.words, self.author_numbers(), times):
            digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()[:32]

    def author_numbers(self) -> NDArray[np.uint32]:
        """Each document's author, numbered in order of name. Those with none share the last."""
        ranks = self.documents["author"].rank("dense")
        return (ranks.fill_null(ranks.drop_nulls().n_unique() + 1) - 1).to_numpy().astype(np.uint32)

    def shuffled(self, seed: int) -> Self:
        """The same tokens dealt out at random over documents of the same lengths."""
        # Unlike Generator, RandomState gives the same stream in every version of numpy.
        random = np.random.RandomState(np.random.MT19937(seed))
        return replace(self, words=random.permutation(self.words))

    def originals(self) -> Self:
        """This corpus with its retweets collapsed, in the same vocabulary."""
        return self

    def without_tweets(self) -> Self:
        """A copy that keeps of the tweets only their word numbers, ids, authors and times."""
        return replace(self, rows=_blanked(self.rows), documents=_blanked(self.documents))

    def write(self, writer: FolderWriter) -> None:
        """Add this corpus to a stored result, as parts whose names begin with `corpus_`."""
        writer.manifest["corpus"] = {
            "fingerprint": self.fingerprint,
            "settings": self.settings,
            "tokenizer": self.tokenizer.to_json() if self.tokenizer else None,
        }
        writer.table("corpus_vocabulary", pl.DataFrame({"word": self.vocabulary}))
        writer.array("corpus_words", self.words)
        writer.array("corpus_offsets", self.offsets)
        writer.array("corpus_document_of_row", self.document_of_row)
        writer.table("corpus_documents", self.documents)
        if not self.rows.equals(self.documents.drop("copies")):
            writer.table("corpus_rows", self.rows)

    @classmethod
    def read(cls, folder: Folder) -> Self:
        """The corpus that `write` put in a stored result."""
        if (stored := folder.manifest.get("corpus")) is None:
            raise folder.damaged("it holds no corpus")
        vocabulary = folder.table("corpus_vocabulary")["word"].to_list()
        documents = folder.table("corpus_documents")
        has_rows = folder.has("corpus_rows.parquet")
        rows = folder.table("corpus_rows") if has_rows else documents.drop("copies")
        words = folder.array("corpus_words", np.uint32, None)
        offsets = folder.array("corpus_offsets", np.uint64, documents.height + 1)
        document_of_row = folder.array("corpus_document_of_row", np.int64, rows.height)
        if offsets[0] != 0 or offsets[-1] != len(words) or (offsets[1:] < offsets[:-1]).any():
            raise folder.damaged("the documents' offsets do not match their tokens")
        if (words >= len(vocabulary)).any():
            raise folder.damaged("a token lies outside the vocabulary")
        if ((document_of_row < -1) | (document_of_row >= documents.height)).any():
            raise folder.damaged("a row points to no document")
        tokenizer = stored["tokenizer"]
        settings = stored["settings"]
        return cls(
            vocabulary, words, offsets, rows, document_of_row, documents, tokenizer, settings
        )

    def __repr__(self) -> str:
        return (
            f"<Corpus of {self.n_documents:,} documents from {self.rows.height:,} rows: "
            f"{self.n_tokens:,} tokens, {len(self.vocabulary):,} words>"
        )


def _token_rows(
    lists: pl.Series, authors: Iterable[Any] | None = None, times: Iterable[Any] | None = None
) -> pl.DataFrame:
    columns = {"id": pl.int_range(len(lists), eager=True), "text": lists.list.join(" ")}
    for name, values in (("author", authors), ("time", times)):
        if values is not None:
            columns[name] = pl.Series(values, strict=False)
            if len(columns[name]) != len(lists):
                raise InputError(
                    f"there are {len(columns[name]):,} {name}s for {len(lists):,} documents; "
                    "give one for each"
                )
    return pl.DataFrame(columns).select(
        (pl.col(n) if n in columns else pl.lit(None)).cast(t).alias(n) for n, t in _COLUMNS.items()
    )


def _blanked(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(
        pl.col(name) if name in _KEPT_WITHOUT_TWEETS else pl.lit(None, dtype).alias(name)
        for name, dtype in table.schema.items()
        if name in _COLUMNS or name in _KEPT_WITHOUT_TWEETS
    )
