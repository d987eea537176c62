"""The argument and options of every command that reads tweets."""

import click

from .options import bundle


def _column_names(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write ROLE=NAME, such as text={wrong[0]}")
    return dict(pair.split("=", 1) for pair in pairs)


files = click.argument("files", nargs=-1, required=True, metavar="FILE...")

# The command gets `reading`, the keyword arguments of `read_tweets` and `stream_tweets`.
options = bundle(
    "reading",
    columns=click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="ROLE=NAME",
        callback=_column_names,
        help="Name a column, as in text=Message or author=Handle; time= leaves it out. "
        "May be repeated.",
    ),
    date_order=click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"]),
        help="How to read dates such as 01/02/2024.  [default: as the file's dates show]",
    ),
    encoding=click.option(
        "--encoding", metavar="NAME", help="The text encoding, such as cp1252.  [default: detected]"
    ),
    sheet=click.option(
        "--sheet", metavar="NAME", help="The worksheet to read.  [default: the one with tweets]"
    ),
    skip_bad_lines=click.option(
        "--skip-bad-lines", is_flag=True, help="Skip and count damaged lines instead of stopping."
    ),
)
