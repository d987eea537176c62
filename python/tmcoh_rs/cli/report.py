"""`tmcoh report`, and the printing of a run."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import options
from .printing import print_frame, printable

if TYPE_CHECKING:
    from ..sweeps import Run

n_option = click.option(
    "-n",
    type=int,
    default=10,
    show_default=True,
    help="How many coherent topics the recommendation is for.",
)


@click.command("report")
@click.argument("run_path", metavar="RUN")
@n_option
@click.option("--background", metavar="DIR", help="Score against this table, without refitting.")
@click.option("--no-background", is_flag=True, help="Score against the modelled tweets themselves.")
@options.metric("as last scored")
@click.option("--tweets/--no-tweets", default=True, help="Put example tweets in the page.")
@click.option(
    "--merge",
    multiple=True,
    metavar="RUN",
    help="First copy in the fits of this run, such as a part of a job array. May be repeated.",
)
@click.option("--out", metavar="DIR", help="Write here, and leave RUN's scores as they are.")
@click.option("--overwrite", is_flag=True, help="Replace an earlier report in --out.")
def command(
    run_path: str,
    n: int,
    background: str | None,
    no_background: bool,
    metric: str | None,
    tweets: bool,
    merge: tuple[str, ...],
    out: str | None,
    overwrite: bool,
) -> None:
    """Write RUN/report.html, the scores and the figures again, also for an unfinished run."""
    from ..reports import report
    from ..sweeps import open_run

    if background and no_background:
        raise click.UsageError("give --background or --no-background, not both")
    run = open_run(run_path)
    if merge:
        run = run.merge(*merge)
    if background or no_background or metric:
        run = run.rescore(background or (None if no_background else run.background()), metric)
    print_run(run, n, report(run, out, n=n, tweets=tweets, overwrite=overwrite))


def _print_top_topics(run: "Run", model: str, k: int, repeat: int) -> None:
    """Print the five best topics of one fit."""
    from ..sweeps.recommendation import MODEL_NAMES

    topics = run.topics(model, k, repeat).select("rank", "topic", "coherence", "share", "words")
    print_frame(topics.head(5), title=f"{MODEL_NAMES[model]}, K = {k}: the most coherent topics")
    click.echo()


def print_run(run: "Run", n: int, page: Path | None = None) -> None:
    """Print each model's best topics, the coherence@n table and the recommendation."""
    import polars as pl

    from ..reports.page import topics_command
    from ..scoring import LEVELS
    from ..sweeps.folder import REPORT
    from ..sweeps.recommendation import best_fit

    answer, leaders = run.recommend(n), run.leaders(n)
    for row in leaders.unique("model", keep="last", maintain_order=True).iter_rows(named=True):
        _print_top_topics(run, *best_fit(row))
    table = run.summary().select(
        "model",
        pl.col("k").alias("K"),
        "average",
        *(pl.col(f"at_{level}").alias(f"@{level}") for level in LEVELS),
        pl.col("top_tenth").alias("top tenth"),
        pl.col("baseline").alias("shuffled"),
    )
    if run.fits:
        filled = table.select(column for column in table if column.is_not_null().any())
        print_frame(filled, title=f"{run.metric_name} against {run.scorer.reference}")
    lines = ["", f"{answer.headline}.", answer.reason]
    if answer.best:
        lines.append(f"    {topics_command(run, answer.best)}")
    if run.missing:
        lines.append(f"The run is unfinished, with {len(run.missing):,} fits to go.")
    for line in [*lines, f"Report: {page or run.path / REPORT}"]:
        click.echo(printable(line))
