"""A whole sweep on two threads against one. It should be 1.9 times as fast."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import tmcoh_rs as tm

# A sweep ends with one thread waiting for the last fit, which weighs more in a small grid.
GRIDS = {"small": [20, 100], "large": list(range(10, 101, 10))}
SETTINGS = {"repeats": 2, "iterations": 100}


@pytest.mark.parametrize("written", ["scores", "report"])
@pytest.mark.parametrize("grid", GRIDS)
def test_two_threads_against_one(
    corpus: tm.Corpus, race: Callable[..., Any], tmp_path: Path, grid: str, written: str
) -> None:
    """The report is drawn on one thread, in about a second whatever the size of the corpus."""
    table = tm.PmiTable.build(corpus, min_df=5, out=tmp_path / "background")
    folders = (tmp_path / f"run-{number}" for number in itertools.count())

    def sweep(threads: int, **changes: Any) -> Any:
        out = next(folders) if written == "report" else None
        settings = SETTINGS | {"k": GRIDS[grid]} | changes
        return tm.sweep(corpus, table, threads=threads, out=out, **settings).scores

    sweep(2, k=10, repeats=1, iterations=1)  # Imports and pooling happen once in a process.
    laps = race(lambda: sweep(2), {"one thread": lambda: sweep(1)}, rounds=1)
    assert laps["tmcoh"].value.equals(laps["one thread"].value)
