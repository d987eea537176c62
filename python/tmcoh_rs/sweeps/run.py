"""The result of a sweep."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from ..corpus import Corpus
from ..errors import InputError, notice
from ..models import SparseCounts, TopicModel, load_model
from ..models.settings import whole_number
from ..scoring import METRICS, PmiTable
from ..storage import PathLike
from . import measures
from .folder import MODELS, RunFolder
from .grid import FitKey, baseline_fits, in_order
from .job import packed_counts, unpacked_counts
from .likeness import recurrence
from .measures import FIT
from .recommendation import Recommendation, by_setting, recommend
from .scorer import Scorer, checked_table

DEFAULT_N = 10


class Run:
    """The fits that a run's folder held when it was opened. `sweep` and `open_run` give one.

    A fit is named by its model ("lda", "plda" or "tlda"), K and repeat, which counts from 0.

    Attributes:
        fits: The finished fits.
        baseline_fits: The finished fits to shuffled tokens.
        missing: The fits that the latest sweep asked for and that are not finished.
        failures: The error of each fit that failed in the call to `sweep` that gave this run.
    """

    def __init__(self, folder: RunFolder, scorer: Scorer) -> None:
        self.folder = folder
        self.scorer = scorer
        stored, planned = folder.stored(), folder.plan()
        self.fits = [fit for fit in stored if not fit.is_shuffled]
        # A smaller grid may have left other baseline fits, which an unbroken run would not have.
        baseline = set(baseline_fits(self.fits + planned))
        self.missing = in_order({*planned, *baseline} - {*stored})
        self.baseline_fits = [
            fit for fit in stored if fit.is_shuffled and (self.missing or fit in baseline)
        ]
        self.failures: dict[FitKey, BaseException] = {}

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def corpus(self) -> Corpus:
        return self.folder.corpus

    @property
    def settings(self) -> dict[str, Any]:
        return dict(vars(self.folder.settings))

    @property
    def metric(self) -> str:
        return self.scorer.metric

    @property
    def metric_name(self) -> str:
        return METRICS[self.metric].title

    def background(self) -> PmiTable | None:
        """The table that the run is scored against; None if that is the modelled tweets."""
        return self.scorer.table()

    def ks(self, model: str) -> list[int]:
        return sorted({fit.k for fit in self.fits if fit.model == model})

    def repeats(self, model: str, k: int) -> list[int]:
        """The finished repeats of a setting. One that the run lacks is refused."""
        if found := [fit.repeat for fit in self.fits if fit[:2] == (model, k)]:
            return found
        if ks := self.ks(model):
            raise InputError(f"{self.path} has {model} at K = {_listed(ks)}, and not at {k}")
        models = _listed(list(dict.fromkeys(fit.model for fit in self.fits))) or "no finished fit"
        raise InputError(f"{self.path} has no model {model!r}; it has {models}")

    # Scores.

    @cached_property
    def ranked(self) -> pl.DataFrame:
        """A row per topic of every fit, best first within a fit. Repeat -1 is a shuffled fit."""
        return self.scorer.ranked(self.fits + self.baseline_fits)

    @cached_property
    def scores(self) -> pl.DataFrame:
        """A row per fit: model, k, repeat, seed, average, at_5 to at_40, and the cautions."""
        cautions = self.distinct_scores().select(
            *FIT,
            distinct_10="score",
            coverage_10="coverage",
            shuffled_10="baseline",
            above_shuffled="beating",
        )
        table = measures.paper_scores(self.ranked).join(cautions, FIT, maintain_order="left")
        return table.join(self.chains, FIT, maintain_order="left").select(
            *FIT,
            "seed",
            *table.columns[len(FIT) :],
            "sweeps",
            "log_likelihood",
            metric=pl.lit(self.metric),
            reference=pl.lit("background" if self.scorer.background else "modelled tweets"),
        )

    @property
    def shuffled_scores(self) -> pl.DataFrame:
        """A row per fit to shuffled tokens: model, k, average, at_5 to at_40, top_tenth."""
        return measures.paper_scores(self.ranked.filter(pl.col("repeat") < 0)).drop("repeat")

    @cached_property
    def chains(self) -> pl.DataFrame:
        """A row per fit: its seed, sweeps, whether it had settled, likelihood and priors."""
        schema = {
            "model": pl.String,
            **dict.fromkeys(("k", "repeat", "seed", "sweeps"), pl.Int64),
            "settled": pl.Boolean,
            **dict.fromkeys(("log_likelihood", "alpha_sum", "beta"), pl.Float64),
        }
        records = (self.folder.record(fit) | fit._asdict() for fit in self.fits)
        rows = [[record[name] for name in schema] for record in records]
        return pl.DataFrame(rows, schema, orient="row")

    @property
    def bins(self) -> pl.DataFrame:
        """Per model and K, the mean number of topics in each of ten bins of coherence."""
        return measures.coherence_bins(self.ranked)

    def distinct_scores(self, n: int = DEFAULT_N) -> pl.DataFrame:
        """A row per fit, on its `n` best distinct topics; see `measures.distinct_scores`."""
        return measures.distinct_scores(self.ranked, checked_n(n))

    def summary(self, n: int = DEFAULT_N) -> pl.DataFrame:
        """A row per model and K: the means of the paper's scores and of `distinct_scores(n)`."""
        means = (
            self.scores.select(*measures.SETTING, "average", cs.starts_with("at_"), "top_tenth")
            .group_by(measures.SETTING, maintain_order=True)
            .mean()
        )
        distinct = by_setting(self.distinct_scores(n))
        return means.join(distinct, measures.SETTING, maintain_order="left")

    def recommend(self, n: int = DEFAULT_N) -> Recommendation:
        """The model and smallest K that give `n` coherent topics, or why there are none."""
        fitted = {fit[:2] for fit in self.fits}
        has_gaps = any(fit.is_shuffled or fit[:2] not in fitted for fit in self.missing)
        return recommend(self.distinct_scores(n), n, has_gaps=has_gaps)

    def leaders(self, n: int = DEFAULT_N) -> pl.DataFrame:
        """The rows of `summary(n)` for each model's best K and the recommendation, best first."""
        answer = self.recommend(n)
        is_chosen = pl.col("model").eq_missing(answer.model) & pl.col("k").eq_missing(answer.k)
        return (
            self.summary(n)
            .sort("score", "average", descending=True, nulls_last=True, maintain_order=True)
            .filter(pl.col("model").is_first_distinct() | is_chosen)
        )

    def charts(self, n: int = DEFAULT_N) -> dict[str, Any]:
        """The report's figures by name, as Altair charts."""
        from ..reports import make_figures

        return {name: figure.chart for name, figure in make_figures(self, n).items()}

    def rescore(self, table: PmiTable | PathLike | None, metric: str | None = None) -> "Run":
        """The same fits against another background or metric. `report` stores the result."""
        metric = metric or self.metric
        opened = checked_table(table, self.corpus, metric)
        return Run(self.folder, Scorer.against(self.folder, opened, metric))

    # Single fits.

    def topics(self, model: str, k: int, repeat: int = 0) -> pl.DataFrame:
        """A fit's topics, best first. `recurs` counts the repeats that have a topic like it."""
        fit = self._key(model, k, repeat)
        stored = {
            r: self.folder.table(fit._replace(repeat=r), "topics") for r in self.repeats(model, k)
        }
        table = self.scorer.ranked([fit]).join(
            stored[repeat].drop("share"), "topic", maintain_order="left"
        )
        repeats = (topics["words"].to_list() for topics in stored.values())
        return table.select(
            "topic",
            pl.int_range(1, pl.len() + 1).alias("rank"),
            *("label", "coherence", "coverage", "words", "tweets", "share"),
            *("top_author", "author_share", "duplicate_of"),
            recurs=pl.Series(recurrence(table["words"].to_list(), repeats)),
        )

    def examples(self, model: str, k: int, repeat: int = 0) -> pl.DataFrame:
        """Up to three texts for each topic of a fit: topic, typical, most_retweeted."""
        topics = self.folder.table(self._key(model, k, repeat), "topics")
        texts = self.corpus.documents["text"]
        return topics.select(
            "topic",
            *(
                pl.Series(
                    name, [texts.gather(d).to_list() for d in topics[name]], pl.List(pl.String)
                )
                for name in ("typical", "most_retweeted")
            ),
        )

    def topic_word(self, model: str, k: int, repeat: int = 0) -> Any:
        """A fit's K x V counts of tokens, over `corpus.vocabulary`, as a scipy CSR array."""
        counts = unpacked_counts(self.folder.table(self._key(model, k, repeat), "counts"))
        return SparseCounts.from_frame(counts, (k, len(self.corpus.vocabulary))).to_scipy()

    def model(self, model: str, k: int, repeat: int = 0) -> TopicModel:
        """A fit's whole model. It is fitted again from its seed, once, and kept in the run."""
        fit = self._key(model, k, repeat)
        path, counts = self.path / MODELS / fit.name, self.folder.table(fit, "counts")
        with suppress(InputError):
            if packed_counts(kept := load_model(path)).equals(counts):
                return kept
        self.folder.check_sampler()
        notice(f"Fitting {fit.name} again from its seed, to keep in {path}.")
        fitted = self.folder.job.fit(fit, None)
        if not packed_counts(fitted).equals(counts):
            raise InputError(
                f"fitting {fit.name} again gave other topics than {self.path} holds; install "
                f"tmcoh-rs {self.folder.manifest['package_version']}, which made the run"
            )
        # A run that is read-only, or on a full disk, still gives its models.
        with suppress(InputError, OSError):
            fitted.save(path, overwrite=True)
        return fitted

    def merge(self, *others: "Run | PathLike") -> "Run":
        """Copy in the fits of runs with the same data and settings, such as a job array's parts."""
        folders = [other.folder if isinstance(other, Run) else RunFolder(other) for other in others]
        for folder in folders:
            if difference := folder.difference(self.folder.job):
                raise InputError(f"cannot merge {folder.path}: it has {difference}")
            if folder.identity != self.folder.identity:
                raise InputError(f"cannot merge {folder.path}: it has another sampler version")
        self.folder.check_writable()
        for folder in folders:
            new = in_order({*folder.stored()} - {*self.folder.stored()})
            for fit in new:
                folder.verify(fit)
                self.folder.store(fit, folder.fit_path(fit).read_bytes())
            notice(f"Took {len(new):,} fits from {folder.path}.")
        return Run(self.folder, self.scorer)

    def _key(self, model: str, k: int, repeat: int) -> FitKey:
        if repeat not in (repeats := self.repeats(model, k)):
            raise InputError(
                f"{self.path} has {model} at K = {k} in repeats {_listed(repeats)}, not {repeat}"
            )
        return FitKey(model, int(k), int(repeat))

    def __repr__(self) -> str:
        missing = f", {len(self.missing):,} to go" if self.missing else ""
        return f"<Run in {self.path}: {len(self.fits):,} fits{missing}>"


def open_run(path: PathLike) -> Run:
    """The run that `sweep` left in the folder `path`, finished or not."""
    folder = RunFolder(path)
    return Run(folder, Scorer.stored(folder))


def checked_n(n: int) -> int:
    return whole_number("n, the number of coherent topics wanted,", n, 1, 10_000)


def _listed(values: list[Any]) -> str:
    shown = values if len(values) <= 12 else [*values[:3], "...", values[-1]]
    return ", ".join(map(str, shown))
