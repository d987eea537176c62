"""`sweep`: from a grid to a finished run."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from .. import progress
from ..corpus import Corpus
from ..errors import InputError, notice
from ..forks import require_polars
from ..machine import available_memory, thread_count
from ..models import MODELS
from ..models.settings import number_within
from ..scoring import PmiTable
from ..storage import PathLike
from . import costs, grid
from .archive import DamagedArchive
from .crew import FitProgress, Outcomes, run_here
from .folder import RunFolder
from .grid import FitKey
from .job import Job, Settings
from .run import DEFAULT_N, Run, checked_n
from .scorer import Scorer, checked_table

DEFAULT_REPEATS = 5
_USABLE_MEMORY = 0.8
_LONG_SWEEP_FITS = 50


def sweep(
    corpus: Corpus,
    table: PmiTable | PathLike | None = None,
    *,
    models: Iterable[str] | None = None,
    k: int | str | Iterable[int] = grid.DEFAULT_K,
    repeats: int = DEFAULT_REPEATS,
    out: PathLike | None = None,
    metric: str = "pmi",
    n: int = DEFAULT_N,
    threads: int | None = None,
    memory: float | None = None,
    client: Any = None,
    part: str | tuple[int, int] | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Run:
    """Fit each model at each K several times, and score every topic.

    Each fit is stored as it finishes, and the same call carries on a run that was stopped.

    Args:
        corpus: A corpus, or anything that `Corpus.from_tweets` takes.
        table: The background, or its folder. Without one, the tweets are their own reference.
        models: Some of "lda", "plda" and "tlda". By default, all that suit the data.
        k: Numbers of topics, or a text such as "10:100:2" or "20,50,100".
        repeats: Fits of each model and K, each with its own seed.
        out: The run's folder. Without one, the run is temporary and has no report.
        metric: "pmi", "npmi" or "umass".
        n: How many coherent topics the report's recommendation is for.
        threads: How many fits run at once; by default one per core.
        memory: The gigabytes that running fits may use; by default most of what is free.
        client: A `dask.distributed.Client`, or a scheduler's address, to run the fits on.
        part: (I, N) or "I/N", to make only the I-th of N equal shares of the grid.
        overwrite: Replace the run in `out`, rather than carry it on.
        settings: Any of seed, iterations, priors, alpha, beta, gamma, pooling and shards.
    """
    require_polars("a sweep")
    checked_n(n)
    share = grid.parse_part(part) if part is not None else None
    if share and overwrite:
        raise InputError("parts would overwrite each other; delete the run's folder instead")
    machine = thread_count(threads), _budget(memory)
    job, planned = _plan(corpus, models, k, repeats, settings)
    background = checked_table(table, job.corpus, metric)

    with ExitStack() as stack:
        if client is None:
            _check_memory(job, planned, machine[1])
        else:
            from .cluster import connected

            client = stack.enter_context(connected(client))
        folder = (
            _temporary(job) if out is None else RunFolder.prepare(out, job, overwrite=overwrite)
        )
        folder.check_writable()
        scorer = _choose_scoring(folder, background, metric)
        folder.write_plan(planned)
        failures = {}
        if fits := _still_to_do(folder, job, planned, share):
            start = _announce(job, fits, client, *machine)
            failures = _make(scorer, fits, start, has_report=out is not None)
    run = Run(folder, scorer) if out is None else _finish(folder, scorer, n)
    run.failures = failures
    return run


def estimate_sweep(
    corpus: Corpus,
    *,
    models: Iterable[str] | None = None,
    k: int | str | Iterable[int] = grid.DEFAULT_K,
    repeats: int = DEFAULT_REPEATS,
    threads: int | None = None,
    memory: float | None = None,
    **settings: Any,
) -> costs.Estimate:
    """The rough time and memory of a whole `sweep` with these arguments, on this machine."""
    job, planned = _plan(corpus, models, k, repeats, settings)
    fits = planned + grid.baseline_fits(planned)
    return costs.estimate(job, fits, thread_count(threads), _budget(memory))


def _budget(memory: float | None) -> float:
    if memory is None:
        return available_memory() * _USABLE_MEMORY
    return number_within("memory, in gigabytes,", memory, 0.001, 1e6) * 1e9


def _plan(
    corpus: Corpus,
    models: Iterable[str] | None,
    k: int | str | Iterable[int],
    repeats: int,
    given: dict[str, Any],
) -> tuple[Job, list[FitKey]]:
    settings = Settings.checked(given)
    planned = grid.make_grid(MODELS if models is None else models, k, repeats)
    job = Job(corpus if isinstance(corpus, Corpus) else Corpus.from_tweets(corpus), settings)
    if any(fit.model == "plda" for fit in planned):
        try:
            job.pools(quiet=False)
        except InputError as error:
            if models is not None or "pooling" in given:
                raise
            notice(f"Leaving out pooled LDA: {error}")
            planned = [fit for fit in planned if fit.model != "plda"]
    if any(fit.model == "tlda" for fit in planned) and not job.has_authors:
        notice("The tweets have no authors, so Twitter-LDA treats them all as one author's.")
    return job, planned


def _check_memory(job: Job, fits: list[FitKey], budget: float) -> None:
    largest = max(fits, key=lambda fit: costs.memory(job, fit))
    if (needed := costs.memory(job, largest)) > budget:
        raise InputError(
            f"one fit at K = {largest.k} needs about {costs.gigabytes(needed)} of memory, and the "
            f"sweep may use {costs.gigabytes(budget)}; use fewer topics or a larger --min-df, "
            "or allow more with --memory"
        )


def _temporary(job: Job) -> RunFolder:
    scratch = tempfile.mkdtemp(prefix="tmcoh-")
    with ExitStack() as undo:
        undo.callback(shutil.rmtree, scratch, ignore_errors=True)
        folder = RunFolder.prepare(Path(scratch, "run"), job, overwrite=False)
        weakref.finalize(folder, undo.pop_all().close)
    return folder


def _choose_scoring(folder: RunFolder, table: PmiTable | None, metric: str) -> Scorer:
    scorer = Scorer.against(folder, table, metric)
    if scorer.replaces_another and folder.stored():
        notice(f"{folder.path} had another background or metric; its fits will be scored again.")
    if table is None:
        notice("No background was given, so topics are scored against the modelled tweets.")
    scorer.store()
    return scorer


def _still_to_do(
    folder: RunFolder, job: Job, planned: list[FitKey], share: tuple[int, int] | None
) -> list[FitKey]:
    done = set()
    stored = folder.stored()
    for fit in stored:
        try:
            folder.verify(fit)
            done.add(fit)
        except DamagedArchive:
            notice(f"{folder.fit_path(fit)} is damaged, and will be made again.")
            folder.fit_path(fit).unlink(missing_ok=True)
    wanted = grid.in_order(planned + [fit for fit in stored if not fit.is_shuffled])
    fits = wanted + grid.baseline_fits(wanted)
    if share:
        # Shares of the plan must not depend on what other parts have stored so far.
        fixed = planned + grid.baseline_fits(planned)
        groups = (fixed, [fit for fit in grid.baseline_fits(wanted) if fit not in fixed])
        shares = (
            costs.share_out(job, group, share[1])[share[0] - 1 : share[0]] for group in groups
        )
        fits = [fit for found in shares for mine in found for fit in mine]
    if finished := len(done.intersection(fits)):
        notice(f"{finished:,} of {len(fits):,} fits are already in {folder.path}.")
    ordered = costs.longest_first(job, set(fits) - done)
    # A long sweep begins with the baseline, which the report of an unfinished run needs.
    is_long = len(ordered) > _LONG_SWEEP_FITS
    return sorted(ordered, key=lambda fit: is_long and not fit.is_shuffled)


def _announce(
    job: Job, fits: list[FitKey], client: Any, threads: int, budget: float
) -> Callable[[FitProgress], Outcomes]:
    """Say what the fits will take, and give the way to start them."""
    if client is None:
        notice(f"{costs.estimate(job, fits, threads, budget)}.")
        return lambda report: run_here(job, fits, threads, budget, report)
    from .cluster import cluster_threads, run_on_cluster

    if remote := cluster_threads(client):
        notice(f"On the cluster, {costs.estimate(job, fits, remote, float('inf'))}.")
    else:
        notice(f"{len(fits):,} fits are waiting for the cluster's first worker.")
    return lambda _: run_on_cluster(job, fits, client)


def _make(
    scorer: Scorer,
    fits: list[FitKey],
    start: Callable[[FitProgress], Outcomes],
    *,
    has_report: bool,
) -> dict[FitKey, BaseException]:
    """Store each fit as it finishes, and return the errors of those that failed.

    Scoring, and loading what draws the report, would leave cores idle if they waited for the end.
    """
    folder, job, failures = scorer.folder, scorer.folder.job, {}
    with (
        progress.task(f"Sweep of {len(fits):,} fits", 1) as report,
        closing(start((tally := costs.Tally(job, fits, report)).advance)) as outcomes,
    ):
        for fit, outcome in outcomes:
            tally.advance(fit, 1)
            if isinstance(outcome, bytes):
                folder.store(fit, outcome)
                scorer.ranked([fit])
                if has_report:
                    from ..reports import warm_up

                    warm_up()
            else:
                failures[fit] = outcome
                cause = str(outcome) or type(outcome).__name__
                notice(f"{fit.name} failed: {cause}")
    if failures and not folder.stored():
        raise InputError(f"every fit failed, the last with: {cause}") from failures[fit]
    return failures


def _finish(folder: RunFolder, scorer: Scorer, n: int) -> Run:
    from ..reports import report

    run = Run(folder, scorer)
    report(run, n=n)
    # Another process may have finished the run, and its report, while this one was writing.
    if run.missing and not (later := Run(folder, scorer)).missing:
        report(later, n=n)
        return later
    return run
