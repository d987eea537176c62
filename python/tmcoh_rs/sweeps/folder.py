"""A run on disk: its corpus and settings, written once, and a file for each finished fit."""

import json
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from .._core import chain
from ..corpus import Corpus
from ..errors import InputError
from ..storage import Folder, PathLike, new_file, new_folder, stored_kind
from . import archive
from .grid import FitKey, in_order
from .job import Job, Settings

KIND = "run"
FORMAT_VERSION = 1

FITS = "fits"
PLAN = "plan.json"
SCORING = "scoring.zip"
BACKGROUND = "background"
MODELS = "models"
SCORES = "scores.csv"
REPORT = "report.html"
FIGURES = "figures"


class RunFolder:
    """The files of one run. Any number of processes may use them at once."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._folder = Folder(path, KIND, FORMAT_VERSION)
        self.manifest = self._folder.manifest
        self.settings = Settings(**self.manifest["settings"])

    @classmethod
    def prepare(cls, path: PathLike, job: Job, *, overwrite: bool) -> Self:
        """The run of `job` at `path`, which is begun if it is not there."""
        is_new = overwrite or stored_kind(path) != KIND
        if is_new:
            try:
                _begin(path, job, overwrite)
            except (InputError, OSError):
                # Another process may have begun the run in the meantime.
                if overwrite or stored_kind(path) != KIND:
                    raise
                is_new = False
        folder = cls(path)
        folder.check_sampler()
        try:
            difference = None if is_new else folder.difference(job)
        except InputError as error:
            raise InputError(
                f"{error}. To keep its fits, start the sweep in another folder and copy "
                f"{folder.path / FITS} into that"
            ) from error
        if difference:
            raise InputError(
                f"{path} holds a run with {difference}; use the same data and settings to carry "
                "on, choose another folder, or pass --overwrite (overwrite=True) to replace it"
            )
        folder.job = job
        return folder

    @cached_property
    def job(self) -> Job:
        return Job(Corpus.read(self._folder), self.settings)

    @property
    def corpus(self) -> Corpus:
        return self.job.corpus

    @property
    def identity(self) -> str:
        return str(self.manifest["identity"])

    def check_sampler(self) -> None:
        if (version := self.manifest["sampler_version"]) != chain.SAMPLER_VERSION:
            raise InputError(
                f"{self.path} was fitted with sampler version {version}, and this is version "
                f"{chain.SAMPLER_VERSION}, whose models differ; use the build of tmcoh-rs "
                f"{self.manifest['package_version']} that made it, or sweep again into another "
                "folder"
            )

    def check_writable(self) -> None:
        for folder in (self.path, self.path / FITS):
            if folder.exists() and not os.access(folder, os.W_OK | os.X_OK):
                raise InputError(f"cannot write to {folder}; copy the run to a writable place")

    def difference(self, job: Job) -> str | None:
        """How this run differs from `job`, as in "seed 1, not 2"."""
        ours, theirs = self.corpus, job.corpus
        for kept, asked in (
            (vars(self.settings), vars(job.settings)),
            (ours.settings, json.loads(json.dumps(theirs.settings))),
        ):
            for name in kept | asked:
                if kept.get(name) != asked.get(name):
                    return f"{name} {kept.get(name)}, not {asked.get(name)}"
        if ours.tokenizer and theirs.tokenizer and ours.tokenizer != theirs.tokenizer:
            kept, asked = ours.tokenizer.to_json(), theirs.tokenizer.to_json()
            return "another tokenizer setting: " + ", ".join(n for n in kept if kept[n] != asked[n])
        if ours.rows.height != theirs.rows.height:
            return f"other data: {ours.rows.height:,} tweets, not {theirs.rows.height:,}"
        for name in dict.fromkeys(["text", *ours.rows.columns, *theirs.rows.columns]):
            columns = [corpus.rows.get_column(name, default=None) for corpus in (ours, theirs)]
            if columns[0] is None or columns[1] is None or not columns[0].equals(columns[1]):
                return f"other data: the column '{name}' differs"
        if ours.fingerprint != theirs.fingerprint:
            return "other data: the tweets were split into other words"
        return None

    def stored(self) -> list[FitKey]:
        """The fits that have a file."""
        names = (FitKey.named(path.stem) for path in (self.path / FITS).glob("*.zip"))
        return in_order(filter(None, names))

    def fit_path(self, fit: FitKey) -> Path:
        return self.path / FITS / f"{fit.name}.zip"

    def store(self, fit: FitKey, packed: bytes) -> None:
        archive.store(self.fit_path(fit), packed)

    def record(self, fit: FitKey) -> dict[str, Any]:
        record = archive.read_record(self.fit_path(fit))
        if (record["run"], record["fit"]) != (self.identity, fit.name):
            raise archive.DamagedArchive(self.fit_path(fit), "it belongs to another run or fit")
        return record

    def table(self, fit: FitKey, name: str) -> pl.DataFrame:
        self.record(fit)
        return archive.read_table(self.fit_path(fit), name)

    def verify(self, fit: FitKey) -> None:
        self.record(fit)
        archive.verify(self.fit_path(fit), "topics", "counts")

    def plan(self) -> list[FitKey]:
        """The fits that the latest sweep asked for."""
        path = self.path / PLAN
        if not path.exists():
            return []
        try:
            return in_order(map(FitKey.named, json.loads(path.read_bytes())))  # type: ignore[arg-type]
        except (AttributeError, TypeError, ValueError) as error:
            raise archive.DamagedArchive(path, "it is not a list of fits") from error

    def write_plan(self, fits: Iterable[FitKey]) -> None:
        with new_file(self.path / PLAN, overwrite=True) as draft:
            draft.write_text(json.dumps([fit.name for fit in fits], indent=0), encoding="utf-8")


def _begin(path: PathLike, job: Job, overwrite: bool) -> None:
    with new_folder(path, KIND, FORMAT_VERSION, overwrite=overwrite) as writer:
        writer.manifest.update(
            identity=job.identity,
            sampler_version=chain.SAMPLER_VERSION,
            settings=vars(job.settings),
            additions=[FITS, PLAN, SCORING, BACKGROUND, MODELS, SCORES, REPORT, FIGURES],
        )
        job.corpus.write(writer)
