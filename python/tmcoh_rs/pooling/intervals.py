"""Fixed bins of time in UTC, such as "10m" or "6h"."""

import re

import polars as pl

from ..errors import InputError

_MICROSECONDS = {"s": 10**6, "m": 60 * 10**6, "h": 3600 * 10**6, "d": 86_400 * 10**6}
_MICROSECONDS |= {"min": _MICROSECONDS["m"], "w": 7 * _MICROSECONDS["d"]}
_FIRST_MONDAY = 4 * _MICROSECONDS["d"]


def length(interval: str) -> int:
    """An interval's length in microseconds."""
    match = re.fullmatch(r"([1-9][0-9]{0,5})(s|m|min|h|d|w)", interval)
    if not match:
        raise InputError(
            f"{interval!r} is not an interval; write a whole number and s, m, h, d or w, "
            "such as 10m or 6h"
        )
    return int(match[1]) * _MICROSECONDS[match[2]]


def bins(times: pl.Series, interval: str) -> pl.Series:
    """Each time's bin. Bins count from 1970, and weeks from its first Monday."""
    start = _FIRST_MONDAY if interval.endswith("w") else 0
    return (times.dt.epoch("us") - start) // length(interval)


def span(times: pl.Series) -> int:
    """The microseconds from the first time to the last."""
    epochs = times.dt.epoch("us").drop_nulls().to_numpy()
    return int(epochs.max()) - int(epochs.min())


def default_interval(times: pl.Series) -> str:
    return "10m" if span(times) < length("1d") else "6h"
