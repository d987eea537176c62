import subprocess
import sys
from functools import partial

import pytest

import tmcoh_rs as tm
from commands import tmcoh, tmcoh_process
from tmcoh_rs import storage

# Dies without clearing up, just before its nth rename.
WRITER = """
import os, pathlib, sys
from tmcoh_rs import storage

left, rename = int(sys.argv[2]), pathlib.Path.rename
def rename_or_die(self, target):
    global left
    left -= 1
    return rename(self, target) if left else os._exit(9)
pathlib.Path.rename = rename_or_die
with storage.new_folder(sys.argv[1], "note", 1, overwrite=True) as writer:
    writer.manifest["text"] = "killed"
"""


def write(path, text):
    with storage.new_folder(path, "note", 1, overwrite=True) as writer:
        writer.manifest["text"] = text


@pytest.mark.parametrize("rename", [1, 2])
def test_a_killed_writer_costs_no_result_and_leaves_no_litter(tmp_path, rename):
    path = tmp_path / "note"
    write(path, "first")
    killed = subprocess.run([sys.executable, "-c", WRITER, path, str(rename)], check=False)
    assert killed.returncode == 9
    assert storage.Folder(path, "note", 1).manifest["text"] == "first"
    write(path, "second")
    assert list(tmp_path.iterdir()) == [path]


def test_a_living_writers_draft_is_left_alone(tmp_path):
    with storage.new_file(tmp_path / "a.txt", overwrite=True) as draft:
        draft.write_text("slow")
        with storage.new_file(tmp_path / "a.txt", overwrite=True) as other:
            other.write_text("quick")
    assert (tmp_path / "a.txt").read_text() == "slow"


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    model = tm.LDA(2, iterations=1).fit(["rent"] * 5)
    model.save("~/model")
    tm.write_table(model.tweet_topics(), "~/topics.csv")
    assert tm.Tokenizer.load("~/model") == tm.load_model("~/model").tokenizer_
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "topics.csv"]


@pytest.mark.parametrize("name", ["model", "a.csv", "a.parquet", "a.jsonl", "a.xlsx"])
def test_a_full_disk_names_the_target_and_spares_the_earlier_result(tmp_path, name):
    resource = pytest.importorskip("resource")
    tm.planted_tweets(300, 2).write_csv(tmp_path / "tweets.csv")
    command = ["fit", "--iterations", 1] if name == "model" else ["read"]
    command += [tmp_path / "tweets.csv", "--out", tmp_path / name, "--overwrite"]
    tmcoh(*command)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (1500, 1500))
    result = tmcoh_process(*command, exit_code=2, preexec_fn=limit)
    assert result.stderr.strip().endswith(f"{tmp_path / name}'")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
