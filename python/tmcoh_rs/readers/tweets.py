"""Files to one table of tweets, whole or a part at a time."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from .. import progress
from ..errors import InputError, notice
from .columns import check_roles
from .containers import read_tables
from .exports import link_replies
from .files import Paths, find_sources
from .frames import as_text, settle_dates, standardise
from .source import REPEAT, Options, Source
from .summary import Reading, notices

# How many tweets back a stream looks for a repeat.
REPEAT_WINDOW = 1_000_000
_KEY, _FILE = "#key", "#file"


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


def stream_tweets(paths: Paths, **options: Any) -> Iterator[pl.DataFrame]:
    """The table of `read_tweets`, a part at a time, in memory that does not grow with the files.

    Nothing is looked up in other parts, but for repeats among the last `REPEAT_WINDOW` tweets.
    """
    sources = _sources(paths, Options(**options))
    recent: deque[pl.Series] = deque()
    for source in sources:
        for part in _parts(source):
            key = pl.col(_KEY)
            is_new = key.is_first_distinct()
            if recent and part[_KEY].null_count() < part.height:
                # The few keys of this part are hashed, rather than the many before it.
                earlier = pl.concat(recent)
                is_new &= ~key.is_in(earlier.filter(earlier.is_in(part[_KEY].implode())).implode())
            new = part.filter(key.is_null() | is_new)
            source.rows += new.height
            source.skipped[REPEAT] += part.height - new.height
            recent.append(new[_KEY].drop_nulls())
            if len(recent) > 64:
                recent = deque([pl.concat(recent, rechunk=True)])
            while (excess := sum(map(len, recent)) - REPEAT_WINDOW) > 0:
                if len(oldest := recent.popleft()) > excess:
                    recent.appendleft(oldest.slice(excess))
            if new.height:
                yield link_replies(new.drop(_KEY))
    _require_tweets(sources)
    _tell(sources)


def _read(paths: Paths, options: Options) -> Reading:
    sources = _sources(paths, options)
    files = []
    with progress.task("Reading", len(sources)) as report:
        for number, source in enumerate(sources):
            parts = []
            for part in _parts(source):
                parts.append(part.with_columns(pl.lit(number, pl.UInt32).alias(_FILE)))
                source.rows += part.height
                report(number + source.done)
            if parts:
                files.append(settle_dates(_stacked(parts), source))
    _require_tweets(sources)
    tweets = _stacked(files)
    is_repeat = pl.col(_KEY).is_not_null() & ~pl.col(_KEY).is_first_distinct()
    for number, count in tweets.filter(is_repeat)[_FILE].value_counts().iter_rows():
        sources[number].rows -= count
        sources[number].skipped[REPEAT] = count
    return Reading(link_replies(tweets.filter(~is_repeat).drop(_KEY, _FILE)), sources)


def _sources(paths: Paths, options: Options) -> list[Source]:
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
            # A table's ids may be mere row numbers, so there the tweet must match as well.
            same = pl.col("id") if source.export else pl.struct("id", "author", "time", "text")
            key = pl.when(pl.col("id").is_not_null()).then(same.hash())
            yield tweets.with_columns(key.alias(_KEY))
    except OSError as error:
        raise source.error(f"cannot be read: {error.strerror or error}") from error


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
