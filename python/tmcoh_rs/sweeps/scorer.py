"""Ranking the stored topics of a run against a background, without refitting."""

import os
from typing import Any, Self

import polars as pl

from .. import progress
from ..corpus import Corpus
from ..errors import InputError
from ..scoring import PmiTable, check_metric, coherence, reference_table
from ..scoring.scores import TOP_N
from ..storage import PathLike, stored_kind
from . import archive
from .folder import BACKGROUND, KIND, SCORING, RunFolder
from .grid import FitKey
from .likeness import duplicate_of
from .measures import FIT

RANKED = pl.Schema(
    {
        "model": pl.String,
        "k": pl.Int64,
        "repeat": pl.Int64,
        "topic": pl.Int64,
        "coherence": pl.Float64,
        "coverage": pl.Float64,
        "share": pl.Float64,
        "duplicate_of": pl.Int64,
    }
)


class Scorer:
    """A metric and a background, which is None for the modelled tweets themselves.

    The run keeps its latest scores, so the background is opened only for fits that lack them.
    """

    def __init__(self, folder: RunFolder, metric: str, background: dict[str, Any] | None) -> None:
        self.folder = folder
        self.metric = metric
        self.background = background
        self.replaces_another = False
        self._table: PmiTable | None = None
        self._known: dict[FitKey, pl.DataFrame] = {}

    @classmethod
    def stored(cls, folder: RunFolder) -> Self:
        """The way that the run was last scored."""
        if not (folder.path / SCORING).exists() and not folder.stored():
            return cls(folder, "pmi", None)
        record = archive.read_record(folder.path / SCORING)
        if record["run"] != folder.identity:
            raise archive.DamagedArchive(folder.path / SCORING, "it belongs to another run")
        scorer = cls(folder, record["metric"], record["background"])
        tables = archive.read_table(folder.path / SCORING, "ranked").partition_by(FIT, as_dict=True)
        scorer._known = {FitKey(*key): table for key, table in tables.items()}
        return scorer

    @classmethod
    def against(cls, folder: RunFolder, table: PmiTable | None, metric: str) -> Self:
        """A scorer that starts from the run's scores if they were made in the same way."""
        background = None
        if table is not None:
            background = {
                "path": str(table.path) if _has_a_home(table) else _copy_name(table),
                "fingerprint": table.fingerprint,
                "documents": table.n_documents,
                "words": table.n_words,
                "settings": table.settings,
            }
        scorer = cls(folder, metric, background)
        scorer._table = table
        try:
            earlier = cls.stored(folder)
        except archive.DamagedArchive:
            return scorer
        before, now = (
            (s.metric, (s.background or {}).get("fingerprint")) for s in (earlier, scorer)
        )
        if before == now:
            scorer._known = earlier._known
        scorer.replaces_another = before != now
        return scorer

    @property
    def reference(self) -> str:
        """What the topics are scored against, in words."""
        if self.background is None:
            return "the modelled tweets themselves"
        return f"a background of {self.background['documents']:,} tweets"

    def table(self) -> PmiTable | None:
        if self._table is None and self.background is not None:
            self._table = self._find_table(self.background)
        return self._table

    def ranked(self, fits: list[FitKey]) -> pl.DataFrame:
        """The topics of `fits`, best first within each."""
        if new := [fit for fit in fits if fit not in self._known]:
            with progress.task("Scoring", len(new)) as report:
                for done, fit in enumerate(new, start=1):
                    self._known[fit] = self._rank(fit)
                    report(done)
        return pl.concat([RANKED.to_frame(), *(self._known[fit] for fit in fits)], rechunk=True)

    def store(self) -> None:
        """Make this the way that the run is scored, and keep the scores made so far."""
        if self._table and self.background and self.background["path"] == _copy_name(self._table):
            self._keep_copy(self._table)
        record = {"run": self.folder.identity, "metric": self.metric, "background": self.background}
        packed = archive.pack(record, ranked=self.ranked(list(self._known)))
        archive.store(self.folder.path / SCORING, packed)

    def _keep_copy(self, table: PmiTable) -> None:
        path = self.folder.path / _copy_name(table)
        try:
            table.save(path)
        except (InputError, OSError):
            # It is there from an earlier sweep, or from one that runs beside this one.
            if stored_kind(path) is None:
                raise

    def _rank(self, fit: FitKey) -> pl.DataFrame:
        table = self.table()
        if table is None:
            # Noise is its own reference too, or the baseline would miss what that flatters.
            job = self.folder.job
            table = reference_table(job.shuffled() if fit.is_shuffled else job.corpus)
        topics = self.folder.table(fit, "topics").select("topic", "share", "words")
        scores = coherence(topics["words"].to_list(), table, self.metric, TOP_N, quiet=True)
        ranked = topics.join(scores.select("topic", "coherence", "coverage"), "topic").sort(
            "coherence", "topic", descending=[True, False]
        )
        twins = duplicate_of(ranked.select("topic", "words").iter_rows())
        return ranked.with_columns(
            duplicate_of=pl.Series(twins, dtype=pl.Int64),
            **{name: pl.lit(value, RANKED[name]) for name, value in fit._asdict().items()},
        ).select(*RANKED)

    def _find_table(self, background: dict[str, Any]) -> PmiTable:
        run = self.folder.path
        path = run / background["path"]
        # The two are often copied to another machine together.
        for place in (path, run.resolve().parent / path.name):
            if (
                place.exists()
                and (found := PmiTable.open(place)).fingerprint == background["fingerprint"]
            ):
                return found
        raise InputError(
            f"the background of {run} is no longer at {path}; say where it is with "
            f"`tmcoh report {run} --background DIR`"
        )


def _has_a_home(table: PmiTable) -> bool:
    """Whether the user has saved `table`. A copy in some run goes when that run does."""
    return bool(
        table.path and table.path.exists() and stored_kind(table.path.parent.parent) != KIND
    )


def _copy_name(table: PmiTable) -> str:
    return f"{BACKGROUND}/{table.fingerprint}"


def checked_table(
    table: PmiTable | PathLike | None, corpus: Corpus, metric: str
) -> PmiTable | None:
    """The background opened, once it is known that `corpus` can be scored against it."""
    check_metric(metric)
    if table is None:
        return None
    if not isinstance(table, PmiTable | str | os.PathLike):
        raise InputError(f"table is a {type(table).__name__}; use PmiTable.open or PmiTable.build")
    opened = table if isinstance(table, PmiTable) else PmiTable.open(table)
    opened.check_tokenizer(corpus.tokenizer)
    is_own = opened.is_own_reference and opened.fingerprint == reference_table(corpus).fingerprint
    return None if is_own else opened
