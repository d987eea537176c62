"""`tmcoh read`."""

from typing import Any

import click

from ..errors import notice
from . import options, reading, words
from .printing import print_frame, printable

SHOWN_ROWS = 5
SHOWN_CHARACTERS = 70


@click.command("read")
@reading.files
@click.option("--out", metavar="FILE", help="Write the table: .csv, .tsv, .jsonl, .parquet, .xlsx.")
@click.option("--tokens", is_flag=True, help="Show how tweets are split, and the commonest words.")
@reading.options
@words.tokenizer_options
@options.overwrite
def command(
    files: tuple[str, ...], out: str | None, tokens: bool, overwrite: bool, **given: dict[str, Any]
) -> None:
    """Show what is understood of your files."""
    import polars as pl

    from ..readers import inspect_tweets
    from ..tables import check_table_target, write_table

    if given["words"] and not tokens:
        raise click.UsageError("the options about words need --tokens")
    if out is not None:
        check_table_target(out, overwrite=overwrite)
    tokenizer = words.make_tokenizer(given["words"]) if tokens else None
    found = inspect_tweets(list(files), **given["reading"])
    for heading, value in found.summary().items():
        click.echo(f"{heading:<11}{printable(value)}")
    click.echo()
    if tokenizer is None:
        start = pl.col("text").str.replace(rf"(?s)^(.{{{SHOWN_CHARACTERS}}}).+", "${1}…")
        print_frame(found.tweets.head(SHOWN_ROWS).select("id", "author", "time", start))
    else:
        found = found.with_tokens(tokenizer)
        for text, tweet_tokens in found.sample().select("text", "tokens").iter_rows():
            click.echo(f"{printable(text or '')}\n  -> {printable(' '.join(tweet_tokens))}")
        click.echo()
        print_frame(found.commonest_words(), title="Commonest words")
    if out is not None:
        write_table(found.tweets, out, overwrite=overwrite)
        notice(f"Wrote {found.tweets.height:,} rows to {out}.")
