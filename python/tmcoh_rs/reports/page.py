"""What the report's page says."""

import shlex
from base64 import b64encode
from typing import Any

import polars as pl

from ..analysis.overview import MOSTLY
from ..pictures import excerpt, render_page
from ..scoring import LEVELS
from ..scoring.scores import LOW_COVERAGE
from ..sweeps import FitKey, Run
from ..sweeps.recommendation import MODEL_NAMES, best_fit, percent
from .methods import grid_in_words, methods_paragraph

_EXAMPLES = 2
_MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "csv": "text/csv"}


def topics_command(run: Run, fit: FitKey) -> str:
    """The command that lists a fit's topics."""
    name = f"{run.path}:{fit.model}:{fit.k}" + (f":{fit.repeat}" if fit.repeat else "")
    return f"tmcoh topics {shlex.quote(name)}" + f" --metric {run.metric}" * (run.metric != "pmi")


def report_page(run: Run, n: int, files: dict[str, dict[str, bytes]], tweets: bool) -> str:
    """The page, with the figures' `files` (by name and ending) inside it."""
    answer, summary = run.recommend(n), run.summary(n)
    counts = sorted({*LEVELS, n})
    fits = [best_fit(row) for row in summary.iter_rows(named=True)]
    leaders = run.leaders(n).to_dicts()
    first = answer.best or (best_fit(leaders[0]) if leaders else None)
    has_accounts = run.corpus.documents["author"].drop_nulls().n_unique() > 1
    repeats = max(summary["repeats"], default=0)
    return render_page(
        __package__,
        "report.html",
        title=answer.headline,
        overview=_overview(run),
        answer=answer,
        command=answer.best and topics_command(run, answer.best),
        notes=_notes(run),
        n=n,
        percent=percent,
        counts=counts,
        metric=run.metric_name,
        model_names=MODEL_NAMES,
        counted=_counted(run),
        spread="Lines are means over repeats, and bands run from the lowest repeat to the highest."
        if repeats > 1
        else "Each point is a single fit.",
        leaders=leaders,
        figures={
            name: {ending: _data_url(ending, content) for ending, content in versions.items()}
            for name, versions in files.items()
        },
        first=first and first._asdict(),
        settings=[
            _setting(
                run,
                fit,
                counts[-1],
                with_examples=tweets and fit == first,
                has_accounts=has_accounts,
            )
            for fit in fits
        ],
        methods=run.fits and methods_paragraph(run, n),
    )


def _overview(run: Run) -> str:
    tweets = f"{run.corpus.rows.height:,} tweets"
    if not run.fits:
        return tweets
    return f"{tweets} · {len(run.fits):,} fits: {grid_in_words(run)} · scored by {run.metric_name}"


def _counted(run: Run) -> str:
    keeps = run.corpus.settings.get("retweets", "keep") == "keep"
    return "all tweets (retweets included)" if keeps else "original tweets"


def _notes(run: Run) -> list[str]:
    notes = []
    if run.missing:
        notes.append(
            f"This run is unfinished, with {len(run.missing):,} fits to go, so the answer may "
            "change."
        )
    if run.ks("plda") and (pools := run.folder.job.pools(quiet=True)).summary()["median"] == 1:
        notes.append(
            f"Most pools by {pools.scheme} hold one tweet, so pooled LDA is nearly plain LDA here. "
            "A wider --pooling, such as author or hashtag, would test it better."
        )
    if run.scorer.background is None:
        notes.append(
            "There is no background: topics were scored against the modelled tweets themselves, "
            "which flatters small topics. Other tweets of the same kind are the sterner test."
        )
    if run.fits and all(fit.repeat == 0 for fit in run.fits):
        notes.append("Each setting was fitted once, so small differences may be chance.")
    if unsettled := run.chains.filter(~pl.col("settled")).height:
        notes.append(
            f"In {unsettled:,} of {len(run.fits):,} fits the likelihood had not yet levelled off. "
            "More sweeps (--iterations) may change their scores a little."
        )
    return notes


def _setting(
    run: Run, fit: FitKey, count: int, *, with_examples: bool, has_accounts: bool
) -> dict[str, Any]:
    topics = run.topics(*fit).head(count)
    setting = {
        "model": fit.model,
        "k": fit.k,
        "repeats": len(run.repeats(fit.model, fit.k)),
        "command": topics_command(run, fit),
        "topics": [_topic(row, has_accounts) for row in topics.iter_rows(named=True)],
    }
    if with_examples:
        examples = run.examples(*fit).join(topics, "topic", how="semi").sort("topic")
        setting["examples"] = {
            topic: [excerpt(text) for text in texts[:_EXAMPLES]]
            for topic, texts in examples.select("topic", "typical").iter_rows()
        }
    return setting


def _topic(row: dict[str, Any], has_accounts: bool) -> list[Any]:
    """A row of the page's table of topics, as `report.js` reads it."""
    author_share = row["author_share"]
    flags = {
        "no tweets": not row["tweets"],
        f"near-duplicate of topic {row['duplicate_of']}": row["duplicate_of"] is not None,
        "mostly one account": has_accounts and (author_share or 0) > MOSTLY,
        f"{row['coverage']:.0%} of pairs covered": row["words"] and row["coverage"] < LOW_COVERAGE,
    }
    return [
        row["topic"],
        round(row["coherence"], 3),
        " ".join(row["words"]),
        round(row["share"], 6),
        author_share and round(author_share, 3),
        row["recurs"],
        [flag for flag, applies in flags.items() if applies],
    ]


def _data_url(ending: str, content: bytes) -> str:
    return f"data:{_MEDIA_TYPES[ending]};base64,{b64encode(content).decode()}"
