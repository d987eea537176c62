"""A run of format 1, as it was written, must go on opening."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import tmcoh_rs as tm

SAVED = Path(__file__).parent / "saved" / "format-1"


def test_format_1_reads_and_rescores():
    run = tm.open_run(SAVED)
    written = pl.read_csv(SAVED / "scores.csv", schema=run.scores.schema, glob=False)
    assert run.scores.equals(written)
    assert run.topics("tlda", 2)["words"][0][:3].to_list() == ["hospital", "doctors", "nurses"]
    assert run.topic_word("tlda", 2).sum() == 488
    assert set(run.examples("tlda", 2)["typical"][0]) < set(run.corpus.rows["text"])
    assert 0 < run.rescore(None, "npmi").scores["average"].item() < 1


def test_a_newer_format_is_refused(tmp_path):
    manifest = shutil.copytree(SAVED, tmp_path / "run") / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 99'))
    with pytest.raises(tm.InputError, match="upgrade tmcoh-rs"):
        tm.open_run(tmp_path / "run")
