"""Writing a run's scores, figures and page."""

from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from ..errors import InputError
from ..pictures import chart_svg, svg_to_png
from ..storage import PathLike, check_new_file, new_file
from ..sweeps import Run, open_run
from ..sweeps.folder import FIGURES, REPORT, SCORES
from ..sweeps.run import DEFAULT_N, checked_n
from ..tables import csv_text
from .figures import Figure, make_figures
from .page import report_page

# An earlier report's copy of one of these must not outlive its data.
_MAY_BE_EMPTY = {"choosing-k", "topics-above-baseline", "top-share"}


def report(
    run: Run | PathLike,
    out: PathLike | None = None,
    *,
    n: int = DEFAULT_N,
    tweets: bool = True,
    overwrite: bool = False,
) -> Path:
    """Write `report.html`, `scores.csv` and `figures/` for a run, finished or not.

    Args:
        run: A run or its folder.
        out: Another folder to write to, which leaves the run as it is. Without it, a run that
            `rescore` gave becomes the way that the stored run is scored.
        n: How many coherent topics the recommendation is for.
        tweets: False leaves the example tweets out of the page.
        overwrite: Replace an earlier report in `out`.

    Returns:
        The path of the page.
    """
    n = checked_n(n)
    if not isinstance(run, Run):
        run = open_run(run)
    folder = run.path if out is None else Path(out)
    for name in (REPORT, SCORES):
        check_new_file(folder / name, overwrite=overwrite or out is None)
    contents = {folder / SCORES: csv_text(run.scores).encode()}
    if out is None:
        # A run keeps its scores even if they cannot be drawn.
        run.scorer.store()
        _write_together(contents)
        contents = {}
    figures = make_figures(run, n)
    files = {name: _files(figure) for name, figure in figures.items()}
    contents[folder / REPORT] = report_page(run, n, files, tweets).encode(errors="replace")
    for name, versions in files.items():
        for ending, content in versions.items():
            contents[folder / FIGURES / f"{name}.{ending}"] = content
    _write_together(contents)
    for name in _MAY_BE_EMPTY - files.keys():
        for ending in ("svg", "png", "csv"):
            (folder / FIGURES / f"{name}.{ending}").unlink(missing_ok=True)
    return folder / REPORT


@cache
def warm_up() -> None:
    """Start the chart renderer, which takes as long as drawing a report's figures."""
    # A renderer that cannot start is no reason to stop a sweep's fits.
    with suppress(InputError):
        svg_to_png(chart_svg({"mark": "point", "title": "K"}))


def _files(figure: Figure) -> dict[str, bytes]:
    svg = chart_svg(figure.chart)
    return {"svg": svg.encode(), "png": svg_to_png(svg), "csv": csv_text(figure.data).encode()}


def _write_together(contents: dict[Path, bytes]) -> None:
    """Replace no file until all are written, so that a full disk does not mix two reports."""
    with ExitStack() as drafts:
        for path, content in contents.items():
            drafts.enter_context(new_file(path, overwrite=True)).write_bytes(content)
