"""`tmcoh demo`."""

import tempfile
from pathlib import Path
from typing import Any

import click

from .report import print_run

_PLANTED = 12
_KS = (6, 9, 12, 15, 18, 24)
_WANTED = 10


@click.command("demo")
@click.option(
    "--out",
    metavar="DIR",
    help="A folder for the tweets, the background and the run.  [default: a temporary one]",
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier demo in DIR.")
def command(out: str | None, overwrite: bool) -> None:
    """Sweep invented tweets with all three models. Nothing is downloaded."""
    from ..corpus import Corpus
    from ..errors import notice
    from ..scoring import PmiTable
    from ..scoring.table import KIND as TABLE
    from ..storage import check_new_file, check_new_folder
    from ..sweeps import sweep
    from ..sweeps.folder import KIND as RUN
    from ..synthetic import planted_tweets
    from ..tables import write_table

    folder = Path(out or tempfile.mkdtemp(prefix="tmcoh-demo-"))
    check_new_file(folder / "tweets.csv", overwrite=overwrite)
    check_new_folder(folder / "bg", TABLE, overwrite=overwrite)
    check_new_folder(folder / "run", RUN, overwrite=overwrite)

    tweets = planted_tweets(3000, _PLANTED, seed=1)
    notice(f"Invented {tweets.height:,} tweets on {_PLANTED} subjects, in {folder / 'tweets.csv'}.")
    write_table(tweets, folder / "tweets.csv", overwrite=overwrite)
    others = planted_tweets(20_000, _PLANTED, seed=2)
    table = PmiTable.build(others, out=folder / "bg", overwrite=overwrite)
    corpus = Corpus.from_tweets(tweets)
    grid: dict[str, Any] = {"k": _KS, "repeats": 2, "pooling": "author:7d"}
    run = sweep(corpus, table, n=_WANTED, out=folder / "run", overwrite=overwrite, **grid)
    print_run(run, _WANTED)
