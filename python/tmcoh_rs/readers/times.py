"""Times in the spellings of platforms, scrapers and spreadsheets."""

import polars as pl

from .source import Source

UTC = pl.Datetime("us", "UTC")

_ISO_FORMATS = ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S")
_API_V1_TIME = r"^[A-Za-z]{3} [A-Za-z]{3} [0-9]{2} [0-9:]{8} \+0000 [12][0-9]{3}$"
_ZONE_HOURS = {
    **{"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3},
    **{"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "jst": 9},
}
# How the months begin in English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = (
    "jan jän ene gen",
    "feb fév fev",
    "mar mär mrz maa mrt",
    "apr avr abr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug aoû aou ago",
    "sep set",
    "oct okt out ott",
    "nov",
    "dec dez déc dic",
)
_MONTH_NUMBERS = {name: n for n, names in enumerate(_MONTHS, start=1) for name in names.split()}
_MONTH = rf"\b({'|'.join(_MONTH_NUMBERS)})\p{{L}}*"
_CLOCK = (
    r"(?:^|[\st,_-])(?<hour>\d{1,2})[:h](?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?<half>[ap])\.?\s?m\b\.?)?"
    rf"\s*(?<zone>(?:{'|'.join(_ZONE_HOURS)})\b)?"
    r"\s*(?:(?<sign>[+-])(?<zone_hours>\d\d?):?(?<zone_minutes>\d\d)?\b)?"
)
# Words that a date may hold without changing its meaning.
_FILLERS = (
    r"^(?:mon|tue|wed|thu|fri|sat|sun)\p{L}*|^\p{L}+(?:tag|woch|di|che|dag)\b"
    r"|\b(?:at|of|de|um|uhr|à)\b|\(.*\)$|[年月日]"
)
_NUMBER = r"^\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?$"
_ORDERS = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}
_SPREADSHEET_EPOCH_DAYS = 25_569


def read_times(column: pl.Series, source: Source) -> tuple[pl.Series, pl.Series]:
    """The times in UTC, null where unreadable, and which are null for want of a date order.

    A date such as 25/12/2024 settles the order for its whole file, which `source` remembers.
    """
    is_ambiguous = pl.repeat(False, len(column), eager=True)
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        return column.dt.convert_time_zone("UTC").cast(UTC), is_ambiguous
    if column.dtype in (pl.Datetime, pl.Date):
        return column.cast(pl.Datetime("us")).dt.replace_time_zone("UTC"), is_ambiguous
    text = column.cast(pl.String).str.strip_chars()
    if text.str.contains(_API_V1_TIME).all():
        # polars has a quick parser for formats of fixed width, which names and zones are not.
        fixed = "%b %d %H:%M:%S +0000 %Y"
        times = text.str.slice(4).str.to_datetime(fixed, time_unit="us", strict=False, cache=False)
        return times.dt.replace_time_zone("UTC"), is_ambiguous
    times = pl.repeat(None, len(text), dtype=UTC, eager=True)
    for spelling in (*_ISO_FORMATS, None):
        left = (times.is_null() & text.is_not_null()).arg_true()
        if left.is_empty():
            break
        rest = text.gather(left)
        if spelling is None:
            read, undecided = _written_times(rest, source)
            is_ambiguous = is_ambiguous.scatter(left, undecided)
        else:
            read = rest.str.to_datetime(spelling, time_unit="us", time_zone="UTC", strict=False)
            # The parser takes the 18 of 18-10-10 for a year.
            read = read.set((read.dt.year() < 1000).fill_null(False), None)
        times = times.scatter(left, read)
    return times, is_ambiguous


def _written_times(text: pl.Series, source: Source) -> tuple[pl.Series, pl.Series]:
    parts = _parts(text)
    dates = parts.select(**{order: _date(order) for order in _ORDERS})
    if source.options.date_order:
        source.date_orders = {source.options.date_order}
    else:
        # Unasked, a two-digit year is looked for at the front only of dates like 24-12-25.
        is_odd = (parts["between"] != "-") & (parts["n0"].str.len_chars() < 4)
        if (is_odd & parts["month"].is_null()).any():
            source.date_orders = source.date_orders - {"ymd"} or source.date_orders
        # A date that does not fit an order rules it out for the rest of the file.
        fits = dates.select(pl.all().is_not_null()).unique(maintain_order=True)
        for row in fits.iter_rows(named=True):
            source.date_orders = {o for o in source.date_orders if row[o]} or source.date_orders
    readings = sorted(source.date_orders)
    is_ambiguous = pl.min_horizontal(readings) != pl.max_horizontal(readings)
    day = pl.when(~is_ambiguous).then(pl.coalesce(readings))
    read = parts.hstack(dates).select(
        time=pl.coalesce("counted", day.cast(UTC) + pl.col("clock")),
        is_ambiguous=(is_ambiguous & pl.col("clock").is_not_null()).fill_null(False),
    )
    return read["time"], read["is_ambiguous"]


def _parts(text: pl.Series) -> pl.DataFrame:
    written = pl.col("text")
    compact = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)"
    normal = (
        written.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(r"\s", " ")
        .str.replace(compact + r"[t_ ]?(\d\d)(\d\d)(\d\d)(z|[+-]\d+)?$", "$1-$2-$3 $4:$5:$6$7")
        .str.replace(compact + "$", "$1-$2-$3")
        .str.replace(r" (\d\d?)\.(\d\d)\.(\d\d)$", " $1:$2:$3")
    )
    date = (
        written.str.replace(_CLOCK, " ")
        .str.replace_all(_FILLERS, " ")
        .str.replace(r"(\d)(?:st|nd|rd|th|er)\b", "$1")
        .str.replace(r"(\d)(\p{L}{3,})(\d)", "$1 $2 $3")
    )
    numbers = r"^\W*(\d{1,4})(\W+)(\d{1,4})(?:\W+(\d{1,4}))?\W*$"
    return (
        pl.LazyFrame({"text": text})
        .with_columns(normal)
        .with_columns(
            date=date, clock=written.str.extract_groups(_CLOCK), counted=_counted(written)
        )
        .select(
            "counted",
            clock=_time_of_day(pl.col("clock").struct),
            month=pl.col("date").str.extract(_MONTH).replace_strict(_MONTH_NUMBERS, default=None),
            numbers=pl.col("date").str.replace(_MONTH, " ").str.extract_groups(numbers),
        )
        .unnest("numbers")
        .rename({"1": "n0", "2": "between", "3": "n1", "4": "n2"})
        .collect()
    )


def _counted(text: pl.Expr) -> pl.Expr:
    """Seconds, or their thousandths and so on, since 1970; or a spreadsheet's days since 1900."""
    # 1.54E+12 has lost the day, let alone the hour.
    is_rounded = text.str.contains(r"^\d[.,]?\d{0,7}e")
    digits = pl.when(text.str.contains(_NUMBER) & ~is_rounded).then(text.str.replace(",", "."))
    number = digits.cast(pl.Float64, strict=False)
    micros = pl.coalesce(
        pl.when(number.is_between(20_000, 80_000)).then(
            ((number - _SPREADSHEET_EPOCH_DAYS) * 86_400).round() * 1e6
        ),
        *(
            pl.when((number / scale).is_between(1e8, 1e10)).then(number * (1e6 / scale))
            for scale in (1, 1e3, 1e6, 1e9)
        ),
    )
    return micros.round().cast(pl.Int64).cast(UTC)


def _time_of_day(clock: "pl.expr.struct.ExprStructNameSpace") -> pl.Expr:
    def number(name: str) -> pl.Expr:
        return clock.field(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    half, hour, minute, second = clock.field("half"), *map(number, ("hour", "minute", "second"))
    hour_of_day = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    sign = pl.when(clock.field("sign") == "-").then(-1).otherwise(1)
    named_zone = clock.field("zone").replace_strict(_ZONE_HOURS, default=0)
    offset = named_zone * 60 + sign * (number("zone_hours") * 60 + number("zone_minutes"))
    micros = (((hour_of_day * 60 + minute - offset) * 60 + second) * 1e6).round().cast(pl.Int64)
    is_valid = (hour < 24) & (minute < 60) & (second < 61) & (offset.abs() <= 18 * 60)
    return pl.when(is_valid).then(micros.cast(pl.Duration("us")))


def _date(order: str) -> pl.Expr:
    """The date if its numbers are in `order`. A named month or a leading year overrules that."""
    numbers = [pl.col(f"n{place}") for place in range(3)]
    year_leads = numbers[0].str.len_chars() == 4
    year, month, day = (
        pl.when(year_leads).then(numbers[natural]).otherwise(numbers[place])
        for natural, place in enumerate(_ORDERS[order])
    )
    has_name = pl.col("month").is_not_null()
    year = pl.when(has_name).then(pl.when(year_leads).then("n0").otherwise("n1")).otherwise(year)
    day = pl.when(has_name).then(pl.when(year_leads).then("n1").otherwise("n0")).otherwise(day)
    month = pl.coalesce(pl.col("month").cast(pl.String), month)
    year = year.str.replace(r"^([0-6]\d)$", "20${1}").str.replace(r"^(\d\d)$", "19$1")
    date = pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)
    is_whole = (has_name != numbers[2].is_not_null()) & (year.str.len_chars() == 4)
    return pl.when(is_whole).then(date)
