"""The MODEL argument: a saved model's folder, or one model of a sweep."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import InputError

if TYPE_CHECKING:
    from ..models import TopicModel
    from ..scoring import PmiTable
    from ..sweeps import FitKey, Run

model_argument = click.argument("model_path", metavar="MODEL")

_MODEL_OF_RUN = re.compile(r"(.+):([A-Za-z]+):([0-9]{1,9})(?::([0-9]{1,9}))?")


def fit_of_run(model_path: str) -> "tuple[Run, FitKey] | None":
    """The run and the fit that RUN:MODEL:K or RUN:MODEL:K:REPEAT names; None for a plain path."""
    match = _MODEL_OF_RUN.fullmatch(model_path)
    if not match or Path(model_path).exists():
        return None
    from ..sweeps import FitKey, open_run

    return open_run(match[1]), FitKey(match[2].lower(), int(match[3]), int(match[4] or 0))


def open_model(model_path: str) -> "TopicModel":
    """The model that MODEL names."""
    from ..models import load_model
    from ..storage import stored_kind

    if named := fit_of_run(model_path):
        run, fit = named
        return run.model(*fit)
    if stored_kind(model_path) == "run":
        from ..sweeps import open_run

        model, k, _ = next(iter(open_run(model_path).fits), ("tlda", 50, 0))
        raise InputError(
            f"{model_path} holds a whole sweep; name one of its models as RUN:MODEL:K, "
            f"such as {model_path}:{model}:{k}"
        )
    return load_model(model_path)


def open_background(model_path: str, background: str | None) -> "PmiTable | None":
    """The table that --background names, or else the one that MODEL's run is scored against."""
    from ..scoring import PmiTable

    if background:
        return PmiTable.open(background)
    named = fit_of_run(model_path)
    return named[0].background() if named else None
