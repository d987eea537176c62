"""Reading tweets from the files that researchers have, into one table."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from ..errors import InputError

SCHEMA = pl.Schema(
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


def read_tweets(paths: Any, **options: Any) -> pl.DataFrame:
    """Read CSV or Parquet files into one table of tweets."""
    return pl.concat(stream_tweets(paths, **options), how="diagonal_relaxed")


def stream_tweets(paths: Any, **options: Any) -> Iterator[pl.DataFrame]:
    """The table of `read_tweets`, a part at a time."""
    for path in map(Path, paths if isinstance(paths, list | tuple) else [paths]):
        if path.suffix == ".parquet":
            table = pl.read_parquet(path, glob=False)
        else:
            table = pl.read_csv(path, infer_schema=False, glob=False)
        yield from as_tweets(table, **options).iter_slices(50_000)


def as_tweets(data: Any, *, columns: Mapping[str, str] | None = None) -> pl.DataFrame:
    """A polars or pandas frame, or a list of texts, as a table of tweets."""
    if isinstance(data, list | tuple):
        data = pl.DataFrame({"text": data}, schema={"text": pl.String})
    table = pl.DataFrame(data).rename({name: role for role, name in (columns or {}).items()})
    if "text" not in table.columns:
        raise InputError("no text column; name it with --column text=NAME")
    if table.schema.get("time") == pl.String:
        table = table.with_columns(pl.col("time").str.to_datetime(time_zone="UTC"))
    if table.schema.get("is_retweet") == pl.String:
        table = table.with_columns(pl.col("is_retweet") == "true")
    return table.with_columns(
        (pl.col(name) if name in table.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in SCHEMA.items()
    ).select(*SCHEMA, pl.exclude(*SCHEMA))


def require_column(tweets: pl.DataFrame, name: str, purpose: str) -> None:
    """Refuse a table whose column `name`, which `purpose` needs, is missing or empty."""
    if name not in tweets.columns or tweets[name].null_count() == tweets.height:
        raise InputError(f"{purpose} needs the column '{name}'; name it with --column {name}=NAME")
