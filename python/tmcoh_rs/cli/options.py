"""Options that many commands have, and a way to hand a group of them over as one argument."""

import functools
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

overwrite = click.option("--overwrite", is_flag=True, help="Replace an earlier result.")
threads = click.option("--threads", type=int, help="Threads to use.  [default: every core]")
background = click.option(
    "--background",
    metavar="DIR",
    help="A table made by `tmcoh pmi`.  [default: the modelled tweets themselves]",
)


def metric(default: str = "pmi") -> Decorator:
    """--metric, which is None unless it is given. `default` is what the help says of that."""
    return click.option(
        "--metric",
        type=click.Choice(["pmi", "npmi", "umass"]),
        help=f"How to score a pair of words.  [default: {default}]",
    )


def bundle(name: str, **options: Decorator) -> Decorator:
    """Add click options, keyed by their parameter names, to a command.

    The command gets the ones that the user gave as one dict called `name`, ready to pass on as
    keyword arguments, so each default stands once, in the Python API.
    """

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gather(*args: Any, **kwargs: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            values = {key: kwargs.pop(key) for key in options}
            default = click.core.ParameterSource.DEFAULT
            given = {key: value for key, value in values.items() if source(key) != default}
            return command(*args, **kwargs, **{name: given})

        decorated: Callable[..., Any] = gather
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate
