"""Which model and K to use: the smallest K that gives n coherent topics."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from ..models import MODELS
from ..scoring.scores import LOW_COVERAGE
from .grid import FitKey
from .measures import SETTING

MODEL_NAMES = {name: model.title for name, model in MODELS.items()}

TOLERANCE = 0.05
"""Scores count as level within this share of the best score's lead over the baseline."""
SMALL_SHARE = 0.1
"""Top topics that hold less of the tweets than this describe little of them."""
REACH = 1.25
"""A curve is seen to level off only if the sweep goes on to this multiple of K."""

_CARRY_ON = "Run the same sweep command to carry on."

Status = Literal["recommended", "rising", "too few", "baseline", "coverage", "unfinished"]


@dataclass(frozen=True)
class Recommendation:
    """The answer of a sweep.

    Attributes:
        status: "recommended", or why nothing is: the curve is still "rising"; "too few" topics
            are good; none clears the "baseline"; low "coverage"; the run is "unfinished".
        reason: The grounds, and what to do next, in words.
        n: How many coherent topics were asked for.
        best: The best fit of the recommended setting, or of the most promising one so far.
    """

    status: Status
    reason: str
    n: int
    best: FitKey | None = None

    @property
    def model(self) -> str | None:
        """The recommended model's name, if there is one."""
        return self.best.model if self.best and self.status == "recommended" else None

    @property
    def k(self) -> int | None:
        """The recommended K, if there is one."""
        return self.best.k if self.best and self.status == "recommended" else None

    @property
    def headline(self) -> str:
        if self.model:
            return f"Use {MODEL_NAMES[self.model]} with K = {self.k}"
        return f"No recommendation: {self.obstacle}"

    @property
    def obstacle(self) -> str | None:
        """Why nothing is recommended, in a few words."""
        return _OBSTACLES[self.status].format(n=self.n) if self.model is None else None

    def __str__(self) -> str:
        return f"{self.headline}. {self.reason}"


_OBSTACLES = {
    "rising": "coherence has not clearly levelled off",
    "too few": "no setting gives {n} distinct coherent topics",
    "baseline": "the topics do not clear the shuffled baseline",
    "coverage": "the background covers too few of the topics' word pairs",
    "unfinished": "the sweep is unfinished",
}


def by_setting(fits: pl.DataFrame) -> pl.DataFrame:
    """The mean over repeats of `measures.distinct_scores`, and each setting's best repeat."""
    return fits.group_by(SETTING, maintain_order=True).agg(
        pl.when(pl.col("score").is_not_null().all()).then(pl.col("score").mean()),
        (pl.col("score").std() / pl.len().sqrt()).fill_null(0).alias("error"),
        pl.col("weakest", "strongest", "coverage", "share", "baseline", "bar", "beating").mean(),
        best_repeat=pl.col("repeat")
        .sort_by("score", "beating", descending=True, nulls_last=True, maintain_order=True)
        .first(),
        repeats=pl.len(),
    )


def recommend(fits: pl.DataFrame, n: int, *, has_gaps: bool = False) -> Recommendation:
    """Choose a model and K from the rows of `measures.distinct_scores`.

    With `has_gaps`, some model, K or baseline has no fit yet. The largest K are fitted first, so
    the smallest K so far is no answer.
    """
    answer = _choose(fits, n)
    if not has_gaps or answer.status == "unfinished":
        return answer
    so_far = f"On the fits so far, {answer.obstacle}."
    if answer.model:
        so_far = f"The fits so far point to {MODEL_NAMES[answer.model]} at K = {answer.k}."
    return Recommendation("unfinished", f"{so_far} {_CARRY_ON}", n, answer.best)


def _choose(fits: pl.DataFrame, n: int) -> Recommendation:
    settings = by_setting(fits)
    judged = settings.drop_nulls("bar")
    if judged.is_empty():
        return Recommendation(
            "unfinished", f"The shuffled baseline has not been fitted yet. {_CARRY_ON}", n
        )
    covered = judged.filter(pl.col("coverage") >= LOW_COVERAGE)
    if covered.is_empty():
        return Recommendation(
            "coverage",
            f"At best {_top(judged, 'coverage')['coverage']:.0%} of the top topics' pairs occur "
            "in it, so their scores say little. Score the run against a larger background, in "
            "the language and from the period of these tweets.",
            n,
        )
    # Of many fits to noise, some have a few topics just above the bar, but none far above it.
    clear = covered.filter(pl.col("strongest") > 2 * pl.col("bar") - pl.col("baseline"))
    if clear.is_empty():
        return Recommendation(
            "baseline",
            "Fits to the same tokens dealt out at random give topics about as coherent, so a "
            "rising curve here is no sign of structure. More tweets or a larger background "
            "may help.",
            n,
        )
    eligible = covered.filter(pl.col("beating") >= n).drop_nulls("score")
    if eligible.is_empty():
        return _too_few(_top(covered, "beating"), n)

    leader = _top(eligible, "score")
    margin = TOLERANCE * (leader["score"] - leader["baseline"])
    near_best = eligible.filter(
        pl.col("score") >= leader["score"] - margin - leader["error"],
        # A mean of n can hide one topic that still mixes two subjects.
        pl.col("weakest") >= leader["weakest"] - 2 * margin - leader["error"],
    )
    for row in near_best.sort("k", "score", descending=[False, True]).iter_rows(named=True):
        if _is_level(fits.filter(pl.col("k") >= row["k"], model=row["model"]), margin):
            return _recommended(row, leader, settings.filter(model=row["model"])["k"].sort()[0], n)
    own = pl.col("model") == leader["model"]
    first = eligible.filter(own).sort("k").row(0, named=True)
    return _rising(leader, first, _top(settings.filter(own), "k")["k"], n)


def _rising(leader: dict[str, Any], first: dict[str, Any], largest: int, n: int) -> Recommendation:
    reason = (
        f"The best so far is {_name(leader)}, where the top {n} distinct topics score "
        f"{leader['score']:.2f} against {leader['baseline']:.2f} for shuffled tokens and hold "
        f"{percent(leader['share'])} of the tweets. "
    )
    if first != leader:
        reason += (
            f"Its top {n} first beat that baseline at K = {first['k']}, where they score "
            f"{first['score']:.2f} and hold {percent(first['share'])}. "
        )
    reason += f"Extend the sweep beyond K = {largest}, or add repeats, to see where it levels off."
    return Recommendation("rising", reason + _if_narrow(leader), n, best_fit(leader))


def _if_narrow(row: dict[str, Any]) -> str:
    if row["share"] >= SMALL_SHARE:
        return ""
    return (
        " At that K the top topics are narrow: to describe more of the tweets, ask for more topics "
        "with -n, or take a smaller K."
    )


def _is_level(fits: pl.DataFrame, margin: float) -> bool:
    """Whether doubling K gains less than `margin` over `fits`, by a standard error to spare."""
    ks, scores = fits.drop_nulls("score").select("k", "score").to_numpy().T
    if ks.max() < REACH * ks.min():
        return False
    doublings, gains = np.log2(ks) - np.log2(ks).mean(), scores - scores.mean()
    slope = doublings @ gains / (doublings @ doublings)
    variance = np.square(gains - slope * doublings).sum() / max(len(ks) - 2, 1)
    return bool(slope + np.sqrt(variance / (doublings @ doublings)) <= margin)


def _recommended(
    row: dict[str, Any], leader: dict[str, Any], smallest: int, n: int
) -> Recommendation:
    standing = "the best of the sweep"
    if round(row["score"], 2) != round(leader["score"], 2):
        standing = f"close to the best of the sweep ({leader['score']:.2f}, {_name(leader)})"
    elif row != leader:
        standing = "as good as any in the sweep"
    untried = " No smaller K was tried, and one may do as well." * (n < row["k"] == smallest)
    return Recommendation(
        "recommended",
        f"This is the smallest K at which the coherence of the top {n} distinct topics levels "
        f"off: they score {row['score']:.2f}, {standing}, against {row['baseline']:.2f} for "
        f"shuffled tokens. They hold {percent(row['share'])} of the tweets, and "
        f"{int(row['beating'])} distinct topics in all beat the shuffled baseline."
        f"{untried}{_if_narrow(row)}",
        n,
        best_fit(row),
    )


def _too_few(most: dict[str, Any], n: int) -> Recommendation:
    count = max(int(most["beating"]), 1)
    return Recommendation(
        "too few",
        f"The most that beat the shuffled baseline is {count}, for {_name(most)}. Add larger "
        f"values of K, or ask for fewer topics with -n {count}.",
        n,
        best_fit(most),
    )


def percent(share: float) -> str:
    """A share of tweets, in which a small one does not read as none."""
    return f"{share:.0%}" if share >= 0.1 or not share else f"{100 * share:.2g}%"


def _top(settings: pl.DataFrame, column: str) -> dict[str, Any]:
    ordered = settings.sort(column, "k", descending=[True, False], maintain_order=True)
    return ordered.row(0, named=True)


def _name(row: dict[str, Any]) -> str:
    return f"{MODEL_NAMES[row['model']]} at K = {row['k']}"


def best_fit(row: dict[str, Any]) -> FitKey:
    """The best repeat of a row of `by_setting`."""
    return FitKey(row["model"], row["k"], row["best_repeat"])
