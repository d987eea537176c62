"""`tmcoh fit`."""

import shlex
from contextlib import nullcontext
from dataclasses import fields
from typing import Any

import click

from ..errors import notice
from . import fitting, options, reading
from .allocators import return_freed_memory
from .topics import print_topics
from .words import corpus_options, load_corpus

TOPICS_SHOWN = 20


@click.command("fit")
@reading.files
@click.option(
    "--model",
    "name",
    type=click.Choice(["lda", "plda", "tlda"]),
    default="tlda",
    show_default=True,
    help="LDA, pooled LDA, or Twitter-LDA, which gives each tweet one topic.",
)
@click.option("-k", "k", type=int, default=20, show_default=True, help="The number of topics.")
@click.option("--out", metavar="DIR", help="Where to save the model.")
@click.option("--without-tweets", is_flag=True, help="Save none of the tweets' text, for sharing.")
@options.background
@fitting.options
@corpus_options
@reading.options
@options.overwrite
def command(
    files: tuple[str, ...],
    name: str,
    k: int,
    out: str | None,
    without_tweets: bool,
    background: str | None,
    settings: dict[str, Any],
    words: dict[str, Any],
    reading: dict[str, Any],
    overwrite: bool,
) -> None:
    """Fit one topic model, and show its most coherent topics.

    \b
      tmcoh fit tweets.csv --model tlda -k 50 --out model
    """
    return_freed_memory()

    from ..models import MODELS
    from ..models.model import FORMAT_VERSION
    from ..scoring import PmiTable
    from ..storage import check_new_folder, new_folder

    if stray := settings.keys() - {field.name for field in fields(MODELS[name])}:
        raise click.UsageError(f"--{min(stray)} is not a setting of --model {name}")
    model = MODELS[name](k, **settings)
    if out:
        check_new_folder(out, "model", overwrite=overwrite)
    else:
        notice("The model will not be saved, as there is no --out DIR.")
    table = PmiTable.open(background) if background else None
    corpus = load_corpus(files, reading, words, model.threads)
    if table is not None:
        table.check_tokenizer(corpus.tokenizer)
    saving = new_folder(out, "model", FORMAT_VERSION, overwrite=overwrite) if out else nullcontext()
    with saving as writer:
        # The texts take more memory than the sampler, so they are saved first and let go.
        if writer and not without_tweets:
            corpus.write(writer)
        if "text" not in settings.get("pooling", ""):  # as in --pooling column:text
            corpus = corpus.without_texts()
        model.fit(corpus)
        if writer:
            model.write(writer, tweets=not without_tweets)
    print_topics(model, table, top=TOPICS_SHOWN)
    if out:
        same_ranks = ["--background", background] if background else []
        command_line = shlex.join(["tmcoh", "topics", out, *same_ranks])
        notice(
            f"Saved {out}. See every topic with `{command_line}`; then try name, infer or trends."
        )
