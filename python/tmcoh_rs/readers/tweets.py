"""Files to one table of tweets, whole or a part at a time."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from .. import progress
from ..errors import InputError, notice
from ..forks import require_polars
from ..machine import available_memory
from .columns import check_roles
from .containers import read_tables
from .exports import link_replies
from .files import Paths, find_sources
from .frames import as_text, compacted, settle_dates, standardise
from .source import NOT_A_TWEET, REPEAT, Options, Source
from .summary import Reading, notices

# How many tweets back a stream looks for a repeat.
REPEAT_WINDOW = 1_000_000
_BYTES_BETWEEN_CHECKS = 1 << 27
_KEY = "#key"


def read_tweets(
    paths: Paths,
    *,
    columns: Mapping[str, str | None] | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    skip_bad_lines: bool = False,
) -> pl.DataFrame:
    """Read exports, tables or plain text into one table, whose first columns are `SCHEMA`'s.

    Args:
        paths: A file, a folder, a pattern such as `"day-*.jsonl.gz"`, or a list of them.
        columns: The file's name for a role, as in `{"text": "Message"}`. None leaves a role out.
        date_order: `"dmy"`, `"mdy"` or `"ymd"`, for dates such as 01/02/2024.
        encoding: The text encoding, where detection gets it wrong.
        sheet: The worksheet, where several hold tweets.
        skip_bad_lines: Skip and count damaged lines instead of raising `InputError`.
    """
    reading = _read(paths, Options(columns, date_order, encoding, sheet, skip_bad_lines))
    _tell(reading.sources)
    return reading.tweets


def inspect_tweets(paths: Paths, **options: Any) -> Reading:
    """What `read_tweets` returns, with an account of how each file was understood."""
    reading = _read(paths, Options(**options))
    _tell(reading.sources)
    return reading


def stream_tweets(
    paths: Paths, *, report: progress.Report | None = None, **options: Any
) -> Iterator[pl.DataFrame]:
    """The table of `read_tweets`, a part at a time, in memory that does not grow with the files.

    Nothing is looked up in other parts, but for repeats among the last `REPEAT_WINDOW` tweets.
    `report` is called with the share of the files' bytes that has been read.
    """
    sources = _sources(paths, Options(**options))
    recent = _RecentKeys()
    for source, part in _all_parts(sources, report or (lambda _: None)):
        new = part.filter(recent.admit(part[_KEY]))
        source.rows += new.height
        source.skipped[REPEAT] += part.height - new.height
        if new.height:
            yield link_replies(new.drop(_KEY))
    _require_tweets(sources)
    _tell(sources)


def _read(paths: Paths, options: Options) -> Reading:
    sources = _sources(paths, options)
    files = []
    with progress.task("Reading", 1) as report:
        found_parts = _within_memory(_all_parts(sources, report))
        for _, group in groupby(found_parts, key=lambda found: id(found[0])):
            (source, *_), parts = zip(*group, strict=True)
            source.rows = sum(part.height for part in parts)
            files.append(settle_dates(_stacked(list(parts)), source))
    _require_tweets(sources)
    tweets = _stacked(files)
    is_new = tweets[_KEY].is_null() | tweets[_KEY].is_first_distinct()
    start = 0
    for source in sources:
        kept = int(is_new.slice(start, source.rows).sum())
        start += source.rows
        source.rows, source.skipped[REPEAT] = kept, source.rows - kept
    return Reading(compacted(link_replies(tweets.filter(is_new).drop(_KEY))), sources)


def _within_memory(
    parts: Iterator[tuple[Source, pl.DataFrame]],
) -> Iterator[tuple[Source, pl.DataFrame]]:
    """Stop before the system kills the process. Room is left to join the parts."""
    n_rows = held = checked = 0
    for source, part in parts:
        n_rows += part.height
        held += int(part.estimated_size())
        if held - checked > _BYTES_BETWEEN_CHECKS:
            checked = held
            if available_memory() < held // 2 + _BYTES_BETWEEN_CHECKS:
                raise source.error(
                    f"memory runs out after {n_rows:,} tweets; give fewer files or a sample "
                    "(`tmcoh pmi` and stream_tweets read any number)"
                )
        yield source, part


class _RecentKeys:
    """The keys of a stream's last tweets, in a ring."""

    def __init__(self) -> None:
        self.ring = np.empty(REPEAT_WINDOW, np.uint64)
        self.count = 0

    def admit(self, keys: pl.Series) -> pl.Series:
        """Which rows are no repeats. Their keys are remembered."""
        # The few keys of this part are hashed, rather than the many before it.
        earlier = pl.Series(self.ring[: self.count])
        repeated = earlier.filter(earlier.is_in(keys.implode()))
        is_new = keys.is_null() | (keys.is_first_distinct() & ~keys.is_in(repeated.implode()))
        new = keys.filter(is_new).drop_nulls().to_numpy()
        self.ring.put(np.arange(len(new)) + self.count, new, mode="wrap")
        self.count += len(new)
        return is_new


def _all_parts(
    sources: list[Source], report: progress.Report
) -> Iterator[tuple[Source, pl.DataFrame]]:
    sizes = [s.path.stat().st_size + 1 if s.path.exists() else 1 for s in sources]
    done, total = 0, sum(sizes)
    for source, size in zip(sources, sizes, strict=True):
        for part in _parts(source):
            yield source, part
            report((done + size * source.done) / total)
        done += size


def _sources(paths: Paths, options: Options) -> list[Source]:
    require_polars("reading tweets")
    sources = find_sources(paths, options)
    if not sources:
        raise InputError(f"{paths}: no file matches")
    check_roles(sources[0])
    return sources


def _parts(source: Source) -> Iterator[pl.DataFrame]:
    """The file's tweets, each with a key that its repeats share."""
    try:
        for table in read_tables(source):
            tweets = standardise(table, source)
            if {"author", "time"} & source.columns.keys():
                tweets = _without_footers(tweets, source)
            # A table's ids may be mere row numbers, so there the tweet must match as well.
            same = ["id"] if source.export else ["id", "author", "time", "text"]
            # Column by column, as hashing the rows would copy the texts.
            hashes = pl.struct(pl.col(same).hash()).hash()
            key = pl.when(pl.col("id").is_not_null()).then(hashes)
            yield tweets.with_columns(key.alias(_KEY))
    except OSError as error:
        raise source.error(f"cannot be read: {error.strerror or error}") from error


def _without_footers(tweets: pl.DataFrame, source: Source) -> pl.DataFrame:
    """Drop rows such as a spreadsheet's "Total", which have no text, author, time or number."""
    is_footer = pl.all_horizontal(pl.col("text", "author", "time").is_null())
    kept = tweets.filter(~is_footer | pl.col("id").str.contains(r"\d").fill_null(False))
    source.skipped[NOT_A_TWEET] += tweets.height - kept.height
    return kept


def _stacked(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """The parts as one table. A column whose type differs between them becomes text."""
    types: dict[str, set[pl.DataType]] = {}
    for part in parts:
        for name, dtype in part.schema.items():
            types.setdefault(name, set()).update({dtype} - {pl.Null()})
    mixed = {
        n for n, seen in types.items() if len(seen) > 1 and not all(t.is_numeric() for t in seen)
    }
    return pl.concat(
        (part.with_columns(as_text(c) for c in part if c.name in mixed) for part in parts),
        how="diagonal_relaxed",
    )


def _require_tweets(sources: list[Source]) -> None:
    if not any(source.rows for source in sources):
        others = f", nor do the {len(sources) - 1:,} files after it" * (len(sources) > 1)
        reasons = "".join(f"; {message}" for message in notices(sources, named=False))
        raise InputError(f"{sources[0].name} is empty or holds no tweets{others}{reasons}")


def _tell(sources: list[Source]) -> None:
    for message in notices(sources):
        notice(message)
