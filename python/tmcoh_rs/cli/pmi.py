"""`tmcoh pmi`."""

from typing import Any

import click

from . import options, reading
from .words import make_tokenizer, tokenizer_options


@click.command("pmi")
@reading.files
@click.option("--out", required=True, metavar="DIR", help="The folder to write the table to.")
@options.bundle(
    "counting",
    min_df=click.option(
        "--min-df", type=int, help="Keep words in at least this many tweets.  [default: 20]"
    ),
    min_terms=click.option(
        "--min-terms",
        type=int,
        help="Keep tweets of at least this many distinct words, besides stop words.  [default: 1]",
    ),
    memory_mb=click.option(
        "--memory-mb",
        type=int,
        help="About how much memory to count in; the rest waits on disk.  [default: 768]",
    ),
    threads=options.threads,
    overwrite=options.overwrite,
)
@tokenizer_options
@reading.options
def command(
    files: tuple[str, ...],
    out: str,
    counting: dict[str, Any],
    words: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Count which words occur together in a background of tweets.

    Other commands take the table as --background, to score topics against. The files are
    streamed, so they can be larger than memory. Retweets are left out.
    """
    from ..scoring import PmiTable

    tokenizer = make_tokenizer(words)
    table = PmiTable.build(list(files), tokenizer=tokenizer, out=out, **counting, **reading)
    click.echo(
        f"{out}: {table.n_documents:,} tweets, {table.n_words:,} words, {table.n_pairs:,} pairs"
    )
