"""`tmcoh trends`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import notice
from . import options
from .model_argument import model_argument, open_background, open_model
from .printing import format_option, print_frame
from .topics import count_retweets_option, top_option, topic_option

if TYPE_CHECKING:
    import polars as pl

    from ..models import TopicModel

_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS = 24
_MOST_GROUPS = 4
_LEADERS = 3


@click.command("trends")
@model_argument
@click.option(
    "--out",
    "targets",
    multiple=True,
    metavar="FILE",
    help="A table (.csv, .tsv, .jsonl, .parquet, .xlsx) or a chart (.png, .svg, .pdf, .html). "
    "Give it twice for both.  [default: print]",
)
@options.bundle(
    "settings",
    by=click.option("--by", metavar="COLUMN", help="Group by a column, such as party or author."),
    every=click.option(
        "--every",
        metavar="PERIOD",
        help="minute, hour, day, week, month, quarter, year, or a length such as 10m or 6h.  "
        "[default: by the time that the tweets span]",
    ),
    time_zone=click.option(
        "--time-zone", metavar="NAME", help="Such as America/New_York.  [default: UTC]"
    ),
    retweets=count_retweets_option,
)
@topic_option
@top_option
@options.background
@format_option
@options.overwrite
def command(
    model_path: str,
    targets: tuple[str, ...],
    settings: dict[str, Any],
    topics: list[int] | None,
    top: int | None,
    background: str | None,
    output_format: str,
    overwrite: bool,
) -> None:
    """Show each topic's share over time or by group.

    A table holds every topic. A chart shows 12, the named ones and then the largest, unless --topic
    or --top chooses. --by and --every together follow each group over time.

    \b
      tmcoh trends model --every month --out trends.csv --out trends.png
      tmcoh trends model --every minute --top 10 --out clearest.png
      tmcoh trends model --by party --topic 3,7
    """
    from ..analysis import topics_table, trends, trends_chart, what_is_counted
    from ..analysis.shares import checked_topics
    from ..tables import SUFFIXES, check_table_target, write_table

    tables = [target for target in targets if Path(target).suffix.lower() in SUFFIXES]
    if charts := [target for target in targets if target not in tables]:
        from ..pictures import CHART_SUFFIXES, check_chart_target, save_chart

        for target in charts:
            if Path(target).suffix.lower() not in CHART_SUFFIXES:
                endings = ", ".join(SUFFIXES + CHART_SUFFIXES)
                raise click.BadParameter(f"end {target} in one of {endings}", param_hint="--out")
            check_chart_target(target, overwrite=overwrite)
    for target in tables:
        check_table_target(target, overwrite=overwrite)

    model = open_model(model_path)
    if top:
        reference = open_background(model_path, background)
        ranked = topics_table(model, reference, examples=0)["topic"]
        topics = [topic for topic in ranked if not topics or topic in topics][:top]
    elif background:
        raise click.UsageError("--background only ranks the topics for --top N")
    table = trends(model, **settings)
    note = what_is_counted(model, retweets=settings.get("retweets", False))
    for target in charts:
        save_chart(trends_chart(model, table, topics, note=note), target, overwrite=overwrite)
    chosen = table.filter(table["topic"].is_in(checked_topics(model, topics or range(model.k))))
    for target in tables:
        write_table(chosen, target, overwrite=overwrite)
    if not targets and output_format == "table":
        _print_in_brief(model, table, topics)
        note += " --out FILE or --format csv gives every figure."
    elif not targets:
        print_frame(chosen, output_format)
    notice(f"Wrote {' and '.join(targets)}. {note}" if targets else note)


def _print_in_brief(model: "TopicModel", table: "pl.DataFrame", topics: list[int] | None) -> None:
    """A line for each topic, with its course over time or its share of each group."""
    import numpy as np
    import polars as pl

    from ..analysis.prevalence import leading_groups, without_thin_periods
    from ..analysis.trend_charts import NO_GROUP, short_titles

    keys = table.columns[: table.columns.index("topic")]
    if len(keys) > 1:
        print_frame(table.filter(table["topic"].is_in(topics or range(model.k))))
        return
    totals = table["tweets"].to_numpy().reshape(-1, model.k).sum(axis=0)
    left_out = ""
    if keys == ["time"]:
        table, left_out = without_thin_periods(table)
    cells = table[keys[0]].gather_every(model.k)
    counts = table["tweets"].to_numpy().reshape(len(cells), model.k)
    sizes = counts.sum(axis=1)
    shown = topics or np.argsort(-totals, kind="stable").tolist()
    shares = counts[:, shown] / sizes[:, None]

    def percent(values: Any) -> list[str]:
        return [f"{value:6.1%}" for value in values]

    columns = {
        "topic": short_titles(model, shown),
        "overall": percent(totals[shown] / totals.sum()),
    }
    if keys == ["time"]:
        is_daily = (cells == cells.dt.truncate("1d")).all()
        starts = cells.dt.to_string("%Y-%m-%d" if is_daily else "%Y-%m-%d %H:%M")
        firsts = np.arange(0, len(cells), -(-len(cells) // _MOST_BARS))
        bars = np.add.reduceat(counts[:, shown], firsts) / np.add.reduceat(sizes, firsts)[:, None]
        heights = np.rint(bars / np.maximum(bars.max(axis=0), 1e-12) * (len(_BARS) - 1))
        columns["trend"] = ["".join(_BARS[h] for h in line) for line in heights.astype(int).T]
        columns["peak"] = percent(shares.max(axis=0))
        columns["at"] = starts.gather(shares.argmax(axis=0)).to_list()
        title = f"Share of tweets in {len(cells):,} periods, from {starts[0]} to {starts[-1]}"
    elif len(cells) <= _MOST_GROUPS:
        for cell, size, of_cell in zip(cells, sizes, shares, strict=True):
            columns[f"{NO_GROUP if cell is None else cell} ({size:,})"] = percent(of_cell)
        title = f"Share of tweets by {keys[0]}"
    else:
        leaders: dict[int, list[str]] = {topic: [] for topic in range(model.k)}
        for cell, topic, *_, share in leading_groups(table, _LEADERS).iter_rows():
            leaders[topic].append(f"{NO_GROUP if cell is None else cell} {share:.0%}")
        columns["largest in"] = [", ".join(leaders[topic]) for topic in shown]
        title = f"Share of tweets by {keys[0]}, in {len(cells):,} groups"
    print_frame(pl.DataFrame(columns), title=title)
    if left_out:
        click.echo(left_out)
