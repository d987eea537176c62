"""`tmcoh trends`."""

from pathlib import Path
from typing import Any

import click

from ..errors import notice
from . import options
from .model_argument import model_argument, open_model
from .printing import format_option, print_frame
from .topics import count_retweets_option, topic_option


@click.command("trends")
@model_argument
@click.option(
    "--out",
    "targets",
    multiple=True,
    metavar="FILE",
    help="A table (.csv, .tsv, .jsonl, .parquet, .xlsx) or a chart (.png, .svg, .pdf, .html). "
    "Give it twice for both.  [default: print the table]",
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
@format_option
@options.overwrite
def command(
    model_path: str,
    targets: tuple[str, ...],
    settings: dict[str, Any],
    topics: list[int] | None,
    output_format: str,
    overwrite: bool,
) -> None:
    """Show each topic's share over time or by group.

    A table holds every topic. A chart shows 12, the named ones and then the largest, unless --topic
    chooses. --by and --every together follow each group over time.

    \b
      tmcoh trends model --every month --out trends.csv --out trends.png
      tmcoh trends model --by party --topic 3,7
    """
    import polars as pl

    from ..analysis import trends, trends_chart, what_is_counted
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

    model, _ = open_model(model_path)
    table = trends(model, **settings)
    note = f"Shares count {what_is_counted(model, retweets=settings.get('retweets', False))}."
    for target in charts:
        save_chart(trends_chart(model, table, topics, note=note), target, overwrite=overwrite)
    if topics:
        table = table.filter(pl.col("topic").is_in(checked_topics(model, topics)))
    for target in tables:
        write_table(table, target, overwrite=overwrite)
    if not targets:
        print_frame(table, output_format)
    notice(f"Wrote {' and '.join(targets)}. {note}" if targets else note)
