"""What the votes say. The pair is the unit of every mean, interval and test."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ..storage import PathLike, check_new_file, new_file
from ..tables import SUFFIXES, write_table
from .ledger import Records

CONFIDENCE = 0.95
VOTE_FRACTION = "vote fraction"
AGREEMENT = "agreement between two judges"
KAPPA = "Fleiss' kappa"

_TABLE = {
    **dict.fromkeys(("measure", "setting"), pl.String),
    **dict.fromkeys(("value", "low", "high"), pl.Float64),
    "pairs": pl.Int64,
    **dict.fromkeys(("wilcoxon", "p"), pl.Float64),
}


@dataclass(frozen=True)
class Analysis:
    """The result of a study.

    Attributes:
        table: A row per measure and setting, with its 95% interval (`low`, `high`) and the
            Wilcoxon signed-rank test of the difference between the settings.
        pairs: A row per real pair: its words, coherence and trusted votes on sides a and b.
        judges: A row per judge, with their `status`.
    """

    settings: Mapping[str, Any]
    table: pl.DataFrame
    pairs: pl.DataFrame
    judges: pl.DataFrame

    @property
    def left_out(self) -> pl.DataFrame:
        return self.judges.filter(status="left out").select("judge", "tests", "correct", "votes")

    @property
    def preferred(self) -> str | None:
        """The setting whose topics the judges preferred, if the test finds a preference."""
        fractions = self.table.filter(measure=VOTE_FRACTION).sort("value")
        is_found = fractions.height and fractions["p"][0] < 1 - CONFIDENCE
        return fractions["setting"][-1] if is_found else None

    @property
    def finding(self) -> str:
        fractions = self.table.filter(measure=VOTE_FRACTION).sort("value")
        if fractions.is_empty():
            return "No trusted judge has voted on a pair yet."
        other, ahead = fractions.iter_rows(named=True)
        evidence = f"{ahead['value']:.0%} of the votes, {p_text(ahead['p'], 'p ')}"
        if self.preferred:
            return f"Judges preferred {ahead['setting']} to {other['setting']} ({evidence})."
        return f"The votes show no clear preference ({ahead['setting']} has {evidence})."

    @property
    def notes(self) -> list[str]:
        """How far the study is, who judged, and how topics were scored."""
        needed = self.settings["judges"]
        short = self.pairs.filter(pl.col("votes_a") + pl.col("votes_b") < needed).height
        statuses = self.judges["status"].value_counts().sort("status", descending=True)
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.iter_rows())
        return [
            f"Unfinished: {short:,} of {self.pairs.height:,} pairs have fewer than {needed} votes."
            if short
            else f"All {self.pairs.height:,} pairs have their {needed} votes.",
            f"Judges: {counts or 'none'}.",
            f"{self.settings['metric']} is measured against {self.settings['reference']}.",
        ]

    def chart(self) -> Any:
        """The two settings' means and each pair's votes, as an Altair chart."""
        from .results import results_chart

        return results_chart(self)

    def page(self) -> str:
        """The result as a page of HTML that needs no other file."""
        from .results import results_page

        return results_page(self)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the page (.html), the chart (.svg, .png, .pdf) or the table (.csv and others)."""
        from ..pictures import save_chart

        check_result_target(path, overwrite=overwrite)
        suffix = Path(path).suffix.lower()
        if suffix in SUFFIXES:
            write_table(self.table, path, overwrite=overwrite)
        elif suffix == ".html":
            with new_file(path, overwrite=overwrite) as draft:
                draft.write_text(self.page(), encoding="utf-8")
        else:
            save_chart(self.chart(), path, overwrite=overwrite)


def check_result_target(path: PathLike, *, overwrite: bool) -> None:
    """Refuse a target that `Analysis.save` would refuse."""
    from ..pictures import CHART_SUFFIXES

    check_new_file(path, overwrite=overwrite, endings=(*SUFFIXES, *CHART_SUFFIXES))


def p_text(p: float, name: str = "") -> str:
    return f"{name}< 0.001" if p < 0.001 else f"{name}{'= ' * bool(name)}{p:.3f}"


def analyse(pairs: pl.DataFrame, records: Records, settings: Mapping[str, Any]) -> Analysis:
    by_side = _by_side(pairs, records.votes, settings["a"])
    judged = by_side.filter(pl.col("votes_a") + pl.col("votes_b") > 0)
    rows = []
    if judged.height:
        a, b = judged["votes_a"], judged["votes_b"]
        coherences = judged["coherence_a"], judged["coherence_b"]
        gap = coherences[0] - coherences[1]
        rows = [
            # From whole numbers, so that 3:2 and 2:3 tie exactly in the test's ranks.
            *_sides(VOTE_FRACTION, (a / (a + b), b / (a + b)), (a - b) / (a + b), settings),
            *_sides(settings["metric"], coherences, gap, settings),
            *_agreement(a, b),
            *_with_majority(f"{settings['metric']} agrees with the majority", (a - b) * gap),
        ]
    return Analysis(settings, pl.DataFrame(rows, _TABLE), by_side, records.judges)


def _by_side(pairs: pl.DataFrame, votes: pl.DataFrame, setting_a: str) -> pl.DataFrame:
    counts = (
        votes.filter("is_trusted")
        .group_by("pair")
        .agg(**{f"votes_{n}": (pl.col("choice") == n).sum().cast(pl.Int64) for n in (1, 2)})
    )
    table = pairs.join(counts, "pair", how="left", maintain_order="left").with_columns(
        pl.col("votes_1", "votes_2").fill_null(0)
    )
    a_is_first = pl.col("setting_1") == setting_a
    return table.select(
        "pair",
        *(
            pl.when(is_first).then(f"{name}_1").otherwise(f"{name}_2").alias(f"{name}_{side}")
            for name in ("words", "coherence", "votes")
            for side, is_first in (("a", a_is_first), ("b", ~a_is_first))
        ),
    )


def _sides(
    measure: str,
    values: tuple[pl.Series, pl.Series],
    differences: pl.Series,
    settings: Mapping[str, Any],
) -> list[dict[str, Any]]:
    from scipy import stats

    statistic, p = stats.wilcoxon(differences.to_numpy()) if (differences != 0).any() else (0, 1)
    return [
        {"measure": measure, "setting": settings[side], "wilcoxon": float(statistic), "p": float(p)}
        | _mean(column, is_share=measure == VOTE_FRACTION)
        for side, column in zip("ab", values, strict=True)
    ]


def _mean(values: pl.Series, *, is_share: bool) -> dict[str, Any]:
    """A mean with Student's interval."""
    from scipy import stats

    numbers, n = values.to_numpy(), len(values)
    row = {"value": float(numbers.mean()), "pairs": n}
    if n > 1:
        half = float(stats.t.ppf((1 + CONFIDENCE) / 2, n - 1) * numbers.std(ddof=1) / n**0.5)
        low, high = row["value"] - half, row["value"] + half
        row |= (
            {"low": max(low, 0), "high": min(high, 1)} if is_share else {"low": low, "high": high}
        )
    return row


def _agreement(a: pl.Series, b: pl.Series) -> list[dict[str, Any]]:
    a, b = a.filter(a + b > 1), b.filter(a + b > 1)
    if a.is_empty():
        return []
    observed = _mean((a * (a - 1) + b * (b - 1)) / ((a + b) * (a + b - 1)), is_share=True)
    share = float((a / (a + b)).to_numpy().mean())
    by_chance = share**2 + (1 - share) ** 2
    kappa = (observed["value"] - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return [{"measure": AGREEMENT} | observed, {"measure": KAPPA, "value": kappa, "pairs": len(a)}]


def _with_majority(measure: str, concord: pl.Series) -> list[dict[str, Any]]:
    """The share of positive values, with Wilson's interval. A tie on either count says nothing."""
    from scipy import stats

    agreeing, n = int((concord > 0).sum()), int((concord != 0).sum())
    if not n:
        return []
    low, high = map(float, stats.binomtest(agreeing, n).proportion_ci(CONFIDENCE, "wilson"))
    return [{"measure": measure, "value": agreeing / n, "low": low, "high": high, "pairs": n}]
