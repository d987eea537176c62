"""Pictures of `trends`: a small panel for each topic."""

from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import polars as pl

from ..errors import InputError
from ..models import TopicModel
from ..models.settings import whole_number
from .prevalence import leading_groups, without_thin_periods
from .shares import checked_topics

NO_GROUP = "(none)"
MOST_PANELS = 100
MOST_POINTS = 200_000
_PANELS = 12
_MOST_LINES = 6
_MOST_BARS = 8
_COLUMNS = 3
_WIDTH = 280
_SHARE_AXIS: dict[str, Any] = {"format": ".1~%", "tickCount": 4}
_TITLE_CHARACTERS = 44
_NOTE_CHARACTERS = 140


def trends_chart(
    model: TopicModel,
    table: pl.DataFrame,
    topics: Sequence[int] | None = None,
    *,
    note: str | None = None,
) -> Any:
    """An Altair chart of the `table` that `trends` gave for `model`.

    It shows `topics`, or else 12: the named ones and then the largest. `note` goes under the title.
    """
    import altair as alt

    from ..pictures import styled

    keys = table.columns[: table.columns.index("topic")]
    group = next((key for key in keys if key != "time"), None)
    shown = _shown_topics(model, table, topics)
    titles = short_titles(model, shown)
    notes = [note] if note else []
    if len(shown) < model.k:
        notes.append(f"{len(shown)} of the {model.k:,} topics are shown.")
    # Vega reads dots and brackets in a field's name as a path, so the user's is not used.
    points = table.select(
        (pl.col(group).cast(pl.String).fill_null(NO_GROUP) if group else pl.lit("")).alias("group"),
        pl.exclude("label", *([group] if group else [])),
        panel=pl.col("topic").replace_strict(shown, titles, default=None),
    )
    panel, own_scales = _lines(points, group, notes) if "time" in keys else _bars(points, notes)
    tips = ["panel:N", "tweets:Q", alt.Tooltip("share:Q", format=".1%")]
    header = alt.Header(labelAnchor="start", labelFontSize=12, labelPadding=2)
    subtitle = wrap(" ".join(notes), _NOTE_CHARACTERS)
    chart = panel.encode(tooltip=tips).facet(
        alt.Facet("panel:N", title=None, sort=titles, header=header),
        columns=_COLUMNS,
        title=alt.Title("Share of tweets by " + " and ".join(keys), subtitle=subtitle),
    )
    chart = chart.resolve_scale(y="independent" if own_scales else "shared")
    return styled(chart.resolve_axis(x="independent"))


def _lines(points: pl.DataFrame, group: str | None, notes: list[str]) -> tuple[Any, bool]:
    """A panel over time, and whether each has its own y scale. It adds to `notes`."""
    import altair as alt

    from ..pictures import palette

    points, left_out = without_thin_periods(points)
    first, last = points["time"].sort().gather([0, -1])
    notes.append(f"Periods begin from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M %Z}.")
    notes.append(f"Each panel has its own scale. {left_out}".strip())
    groups = _groups_by_size(points)
    if len(groups) > _MOST_LINES:
        notes.append(f"The {_MOST_LINES} largest of {len(groups):,} groups are shown.")
        groups = groups[:_MOST_LINES]
    points = points.drop_nulls("panel").filter(pl.col("group").is_in(groups))
    if points.height > MOST_POINTS:
        raise InputError(f"{points.height:,} points are too many to draw; use longer periods")
    # The zone's clock times are passed off as UTC, so that every viewer sees the same.
    points = points.with_columns(pl.col("time").dt.to_string("%Y-%m-%dT%H:%M:%SZ"))
    lines = alt.Chart(points, width=_WIDTH, height=110).mark_line(
        color=palette()[0], strokeWidth=1.5, point=first == last
    )
    lines = lines.encode(
        x=alt.X("time:T", title=None, scale=alt.Scale(type="utc"), axis=_time_axis()),
        y=alt.Y("share:Q", title=None, axis=_SHARE_AXIS),
    )
    if group:
        lines = lines.encode(color=alt.Color("group:N", title=group, sort=groups))
    return lines, True


def _bars(points: pl.DataFrame, notes: list[str]) -> tuple[Any, bool]:
    """As `_lines`, by group."""
    import altair as alt

    from ..pictures import palette

    groups = _groups_by_size(points)
    if are_many := len(groups) > _MOST_BARS:
        notes.append(f"Of {len(groups):,} groups, those where each topic is largest are shown.")
        points = leading_groups(points, _MOST_BARS)
    bars = alt.Chart(points.drop_nulls("panel"), width=_WIDTH - 80).mark_bar(color=palette()[0])
    return bars.encode(
        x=alt.X("share:Q", title=None, axis=_SHARE_AXIS),
        y=alt.Y("group:N", title=None, sort="-x" if are_many else groups),
    ), are_many


def _groups_by_size(points: pl.DataFrame) -> list[str]:
    sizes = points.group_by("group").agg(pl.col("tweets").sum())
    return sizes.sort("tweets", "group", descending=[True, False])["group"].to_list()


def _time_axis() -> dict[str, Any]:
    clock, day = "%H:%M", "%d %b"
    formats = {"minutes": clock, "hours": clock, "date": day, "week": day, "month": "%b"}
    return {"tickCount": 5, "format": {**formats, "quarter": "%b"}, "grid": False}


def _shown_topics(
    model: TopicModel, table: pl.DataFrame, topics: Sequence[int] | None
) -> list[int]:
    if topics is None:
        sizes = table.group_by("topic").agg(pl.col("tweets").sum())
        is_named = pl.col("topic").is_in(list(model.names))
        ranked = sizes.sort(is_named, "tweets", "topic", descending=[True, True, False])
        return ranked["topic"].head(_PANELS).to_list()
    shown = checked_topics(model, topics)
    whole_number("the number of topics in a chart", len(shown), 1, MOST_PANELS)
    return shown


def short_titles(model: TopicModel, shown: list[int]) -> list[str]:
    """Each topic's id, with its name or else its first words."""
    names, words = model.names, model.top_words(5)
    titles = [f"{topic}: {names.get(topic) or ' '.join(words[topic])}" for topic in shown]
    return [t if len(t) <= _TITLE_CHARACTERS else t[: _TITLE_CHARACTERS - 1] + "…" for t in titles]
