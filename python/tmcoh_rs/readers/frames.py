"""From a table under any names and types to a table of tweets."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl
import polars.selectors as cs

from ..errors import InputError, notice
from ..tables import flatten
from .columns import (
    SCHEMA,
    UNREAD_TIME,
    ambiguous_dates,
    check_roles,
    choose_columns,
    no_text_column,
    plain_name,
)
from .exports import from_flattened_export
from .source import LINE, NO_TEXT, Options, Source, optional, quoted
from .times import read_times

_ID_ROLES = ("id", "author", "retweet_of", "reply_to", "conversation")
_RETWEET_PREFIX = r"^\s*RT @\w"
# What R, pandas and databases write for a missing value. An author or a text may be called so.
_MISSING = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n", "-"]
_ROUNDED = r"^\d(?:[.,]\d+)?[eE]\+\d\d$|^\d\.\d+[eE]\d\d$"
_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"], False),
}
_OLD_LANGUAGE_CODES = {"in": "id", "iw": "he", "ji": "yi"}


def as_tweets(
    data: Any, *, columns: Mapping[str, str | None] | None = None, date_order: str | None = None
) -> pl.DataFrame:
    """A polars or pandas frame, or a list of texts, as a table of tweets with the same rows."""
    source = Source("the table", Options(columns, date_order), unit="row")
    check_roles(source)
    table = _as_frame(data).with_row_index(LINE, 1)
    tweets = settle_dates(standardise(table, source), source)
    for remark in source.remarks.values():
        notice(remark)
    return tweets


def standardise(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    """The columns of `SCHEMA`, then the table's others. `table` has the column `LINE`."""
    if not source.has_roles:
        export = from_flattened_export(table, source)
        table = _name_roles(table, source) if export is None else export
    table = table.with_columns(NO_TEXT.alias(role) for role in SCHEMA if role not in table)
    table = _with_times(table, source)
    original = table["retweet_of"]
    has_original = (
        original if _are_whole_numbers(original) else _present(as_text(original))
    ).is_not_null()
    table = table.with_columns(
        *(_checked_ids(table, role, source) for role in _ID_ROLES),
        _counts(table["retweet_count"], source),
        _languages(as_text(table["lang"])),
        as_text(table["text"]),
    )
    is_retweet = _flags(table["is_retweet"])
    if is_retweet.has_nulls():
        by_text = table["text"].str.contains(_RETWEET_PREFIX)
        is_retweet = is_retweet.fill_null(has_original | by_text).fill_null(False)
    others = [name for name in table.columns if name not in SCHEMA and name != LINE]
    return compacted(table.with_columns(is_retweet=is_retweet).select(cs.by_name(*SCHEMA, *others)))


def compacted(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """A table of the columns, with each in one piece and no memory spent on empty ones.

    polars would otherwise join the pieces anew, in a copy, for many a later query.
    """
    compact = []
    for column in columns:
        is_empty = column.dtype == pl.String and column.null_count() == len(column)
        compact.append(column.clear(len(column)) if is_empty else column.rechunk())
    return pl.DataFrame(compact)


def settle_dates(tweets: pl.DataFrame, source: Source) -> pl.DataFrame:
    """Read the dates that came before the one that showed the file's date order."""
    if UNREAD_TIME not in tweets or "date order" not in source.remarks:
        return tweets
    times, is_ambiguous = read_times(tweets[UNREAD_TIME], source)
    if is_ambiguous.any():
        return tweets
    del source.remarks["date order"]
    return tweets.with_columns(pl.col("time").fill_null(times)).drop(UNREAD_TIME)


def _as_frame(data: Any) -> pl.DataFrame:
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    if isinstance(data, pl.DataFrame):
        return data
    if isinstance(data, str | bytes | os.PathLike) or not hasattr(data, "__iter__"):
        raise InputError(
            f"give a table or a list of texts, not {quoted(data)}; read_tweets reads files"
        )
    if type(data).__module__.startswith("pandas") and hasattr(data, "columns"):
        return pl.DataFrame(
            [_from_pandas(column).alias(str(name)) for name, column in data.items()]
        )
    if isinstance(data, Mapping):
        return pl.DataFrame(data, strict=False)
    items = _from_pandas(data).to_list() if hasattr(data, "notna") else list(data)
    if items and all(isinstance(item, Mapping) for item in items):
        return pl.DataFrame(items, infer_schema_length=None, strict=False)
    if wrong := [item for item in items if not (item is None or isinstance(item, str))][:1]:
        raise InputError(
            f"a tweet must be a string, not {quoted(wrong[0])}; Corpus.from_tokens takes word lists"
        )
    try:
        return pl.DataFrame({"text": items}, schema={"text": pl.String})
    except UnicodeEncodeError as error:
        raise InputError(f"the text {quoted(error.object)} holds half a character") from error


def _from_pandas(column: Any) -> pl.Series:
    try:
        return pl.Series(column)
    except (ImportError, TypeError, ValueError):
        # polars needs pyarrow for most of pandas' types, and one type in a column.
        return pl.Series(column.astype(object).where(column.notna(), None).tolist(), strict=False)


def _name_roles(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    """Rename the chosen columns to their roles, and move aside others that have a role's name."""
    names = [name for name in table.columns if name != LINE]
    chosen = choose_columns(names, source)
    if "text" not in chosen:
        raise no_text_column(names, source)
    source.columns = {role: chosen[role] for role in SCHEMA if role in chosen} | source.columns
    roles = {role: table[name] for role, name in chosen.items()}
    used = set(chosen.values())
    spare = {plain_name(name): name for name in names if name not in used}
    if plain_name(chosen["text"]).endswith("fulltext") and "text" not in source.options.named:
        # Only the tweets that were too long for `text` have a full text.
        shorter = [spare[name] for name in ("fulltext", "text") if name in spare]
        roles["text"] = table.select(optional(table, chosen["text"], *shorter)).to_series()
        used.update(shorter)
    if plain_name(chosen.get("time", "")) == "date" and "time" in spare:
        roles["time"] = _joined_time(roles["time"], table[spare["time"]])
    others = []
    for name in names:
        if name not in used:
            free_name = name
            while free_name in SCHEMA or (free_name != name and free_name in names):
                free_name += "_original"
            others.append(table[name].alias(free_name))
    return pl.DataFrame([table[LINE], *(c.alias(role) for role, c in roles.items()), *others])


def _joined_time(date: pl.Series, time: pl.Series) -> pl.Series:
    """A date column with the time of day from a column beside it."""
    day = as_text(date).str.replace(r" 00:00:00(\.0+)?$", "")
    # A workbook puts a bare time of day on its first day.
    clock = as_text(time).str.replace(r"^1899-12-3\d ", "").str.strip_chars()
    is_bare = clock.str.contains(r"^\d\d?:\d\d") & ~day.str.contains(":")
    return (day + " " + clock).zip_with(is_bare.fill_null(False), as_text(date)).alias(date.name)


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Binary:
        return column.cast(pl.String, strict=False)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
        column = flatten(column.to_frame()).to_series()
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)


def _present(text: pl.Series) -> pl.Series:
    """`text` with null for each spelling of a missing value."""
    short = (text.str.len_bytes() < 8).fill_null(False).arg_true()
    is_missing = text.gather(short).str.strip_chars().str.to_lowercase().is_in(_MISSING)
    return text.clone().scatter(short.filter(is_missing), None) if is_missing.any() else text


def _flags(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Boolean:
        return column
    written = as_text(column).str.strip_chars().str.to_lowercase()
    return written.replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)


def _identifiers(column: pl.Series) -> pl.Series:
    text = as_text(column).str.strip_chars()
    if column.dtype.is_float():
        # A float that long has lost digits, however it is printed.
        is_long = (column.abs() >= (1e15 if column.dtype == pl.Float64 else 2**24)).fill_null(False)
        text = text.zip_with(~is_long, text.str.replace(r"^(\d)(\d{0,5})\d*\.0$", "${1}.${2}e+15"))
    if not text.str.contains_any(['="', ".0"]).any():
        return text.replace("", None)
    # Spreadsheets guard digits as ="007", and pandas writes 7.0 in a column that has gaps.
    return text.str.replace(r'^(?:="(.*)"|(\d{1,15})\.0)$', "${1}${2}").replace("", None)


def _are_whole_numbers(column: pl.Series) -> bool:
    """Whether the column holds only whole numbers, as most do, and so needs no cleaning."""
    if column.dtype == pl.String and column.null_count() < len(column):
        return column.cast(pl.UInt64, strict=False).null_count() == column.null_count()
    return column.dtype.is_integer() or column.dtype in (pl.String, pl.Null)


def _checked_ids(table: pl.DataFrame, role: str, source: Source) -> pl.Series:
    if role == "author" and table[role].dtype == pl.String:
        # Authors repeat, so it is quicker to look at each once.
        names = table[role].unique()
        if _identifiers(names).equals(names) and not names.str.contains(_ROUNDED).any():
            return table[role]
    if _are_whole_numbers(table[role]):
        return table[role].cast(pl.String)
    ids = _identifiers(table[role])
    ids = ids if role == "author" else _present(ids)
    is_rounded = ids.str.contains(_ROUNDED).fill_null(False)
    if not is_rounded.any():
        return ids
    row = is_rounded.arg_true()[0]
    fault = (
        f"the {role} {quoted(table[role][row])} has been rounded, as spreadsheets do to long "
        "numbers, so different ones would be merged"
    )
    if role in ("id", "author"):
        raise source.error(
            f"{fault}; export the column as text, name another with --column {role}=NAME, "
            f"or leave it out with --column {role}=",
            table[LINE][row],
        )
    source.remarks.setdefault(role, f"{fault}; such values are left empty")
    return ids.set(is_rounded, None)


def _counts(column: pl.Series, source: Source) -> pl.Series:
    if _are_whole_numbers(column):
        return column.cast(pl.Int64, strict=False)
    text = _present(as_text(column))
    written = (
        pl.first().str.normalize("NFKC").str.strip_chars().str.to_lowercase().str.strip_suffix("+")
    )
    digits = (
        pl.when(written.str.contains(r"^\d{1,3}([,.'’\s]\d{3})+$"))
        .then(written.str.replace_all(r"\D", ""))
        .otherwise(written.str.replace(",", ".").str.strip_chars_end("km "))
    )
    scale = written.str.slice(-1).replace_strict({"k": 1e3, "m": 1e6}, default=1.0)
    number = (digits.cast(pl.Float64, strict=False) * scale).round().cast(pl.Int64, strict=False)
    counts = text.to_frame().select(number).to_series().alias(column.name)
    if len(unread := text.filter(counts.is_null()).drop_nulls()):
        remark = f"retweet counts such as {quoted(unread[0])} are not numbers, and are left empty"
        source.remarks.setdefault(column.name, remark)
    return counts


def _languages(column: pl.Series) -> pl.Series:
    written = column.drop_nulls().unique()
    if written.is_empty():
        return column
    codes = (
        _present(written.str.strip_chars().str.to_lowercase())
        .str.replace(r"^([a-z]{2,3})[-_].*", "${1}")
        .replace(_OLD_LANGUAGE_CODES)
    )
    # X marks a tweet of only links, tags or mentions with a code that starts with q.
    codes = codes.set(codes.str.contains("^(und|zxx|art|q[a-z]{2})$").fill_null(False), None)
    return column.replace_strict(written, codes, default=None, return_dtype=pl.String)


def _with_times(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    written = table["time"]
    if written.dtype not in (pl.Datetime, pl.Date):
        written = _present(as_text(written))
        # Databases and Go write a missing time as the year 0 or 1.
        written = written.set(written.str.starts_with("000").fill_null(False), None)
    times, is_ambiguous = read_times(written, source)
    table = table.with_columns(time=times)
    if is_ambiguous.any():
        example = written.filter(is_ambiguous)[0]
        source.remarks.setdefault("date order", f"times are left empty: {ambiguous_dates(example)}")
        table = table.with_columns(written.set(~is_ambiguous, None).alias(UNREAD_TIME))
    is_unread = times.is_null() & written.is_not_null() & ~is_ambiguous
    if not is_unread.any():
        return table
    row = is_unread.arg_true()[0]
    order = f" in the order {next(iter(source.date_orders))}" * (len(source.date_orders) == 1)
    source.damage(
        table[LINE][row],
        f"{quoted(written[row])} is not a time{order}",
        count=int(is_unread.sum()),
        remedy="write it like 2024-12-25 18:30, leave times out with --column time=",
    )
    return table.filter(~is_unread)
