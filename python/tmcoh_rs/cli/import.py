"""`tmcoh import`."""

from typing import Any

import click

from ..errors import notice
from . import options, reading


@click.command("import")
@click.argument("state")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--out", required=True, metavar="DIR", help="Where to save the model.")
@reading.options
@options.overwrite
def command(
    state: str, files: tuple[str, ...], out: str, reading: dict[str, Any], overwrite: bool
) -> None:
    """Turn a Mallet state into a model.

    STATE is what `mallet train-topics --output-state` wrote. FILE holds the tweets that Mallet
    imported, in the same order, and adds their ids, texts, authors and times.
    """
    from ..exchange import load_mallet_state
    from ..readers import read_tweets
    from ..storage import check_new_folder

    check_new_folder(out, "model", overwrite=overwrite)
    model = load_mallet_state(state, read_tweets(list(files), **reading) if files else None)
    model.save(out, overwrite=overwrite)
    notice(
        f"Saved {out}, with {model.k:,} topics. Next: `tmcoh topics`, `infer`, `map` or `train`."
    )
