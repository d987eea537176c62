"""The MODEL argument: a saved model's folder, or one model of a sweep."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import InputError

if TYPE_CHECKING:
    from ..models import TopicModel
    from ..scoring import PmiTable

model_argument = click.argument("model_path", metavar="MODEL")

MODEL_OF_RUN = re.compile(r"(.+):([A-Za-z]+):([0-9]{1,9})(?::([0-9]{1,9}))?")


def open_model(model_path: str) -> "tuple[TopicModel, PmiTable | None]":
    """The model that MODEL names, and the background that its run was scored against, if any."""
    from ..models import load_model
    from ..storage import stored_kind

    match = MODEL_OF_RUN.fullmatch(model_path)
    if match and not Path(model_path).exists():
        from ..sweeps import open_run

        run = open_run(match[1])
        return run.model(match[2], int(match[3]), int(match[4] or 0)), run.background()
    if stored_kind(model_path) == "run":
        from ..sweeps import open_run

        model, k, _ = next(iter(open_run(model_path).fits), ("tlda", 50, 0))
        raise InputError(
            f"{model_path} holds a whole sweep; name one of its models as RUN:MODEL:K, "
            f"such as {model_path}:{model}:{k}"
        )
    return load_model(model_path), None
