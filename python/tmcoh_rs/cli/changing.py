"""Where the commands that change a model put the result."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import InputError
from .model_argument import open_model

if TYPE_CHECKING:
    from ..models import TopicModel

out_option = click.option(
    "--out", metavar="DIR", help="Save the changed model here.  [default: in place of MODEL]"
)


@contextmanager
def changed_model(model_path: str, out: str | None, *, overwrite: bool) -> "Iterator[TopicModel]":
    """Yield the model that MODEL names, and save it if the block succeeds."""
    from ..storage import check_new_folder

    model = open_model(model_path)
    if out is None:
        if not Path(model_path).exists():
            raise InputError(f"{model_path} is part of a sweep; save a copy of it with --out DIR")
        out, overwrite = model_path, True
    check_new_folder(out, "model", overwrite=overwrite)
    yield model
    model.save(out, overwrite=overwrite)
