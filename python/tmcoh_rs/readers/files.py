"""From paths, patterns and folders to a list of files."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError, notice
from ..storage import PathLike, local, stored_kind
from .source import Options, Source

Paths = PathLike | Iterable[PathLike]

_COMPRESSED = {".gz", ".bz2", ".zst", ".zstd"}
_READABLE = {
    *("", ".txt", ".text", ".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".js"),
    *(".parquet", ".pq", ".xlsx", ".xls", ".ods"),
}
_ARCHIVE_TWEETS = re.compile(r"tweets?(-part\d+)?\.js")


def find_sources(paths: Paths, options: Options) -> list[Source]:
    """A source for each file, in the order given and by name within a pattern or a folder."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given:
        raise InputError("no files were given")
    sources = []
    for path in (match for item in given for match in _matches(item)):
        if path.is_dir():
            sources += [Source(str(file), options, in_folder=True) for file in _in_folder(path)]
        else:
            sources.append(Source(str(path), options))
    return sources


def uncompressed_name(path: Path) -> Path:
    """`path` without an ending such as `.gz`."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def _matches(item: PathLike) -> list[Path]:
    path = local(item)
    # A name such as `tweets [1].csv` is a file before it is a pattern.
    if os.fspath(item) and os.path.lexists(path):
        return [path]
    if matches := sorted(glob.glob(str(path), recursive=True) if os.fspath(item) else ()):  # noqa: PTH207
        found = [Path(match) for match in matches]
        # `**` lists a folder's files as well as the folder.
        return [p for p in found if not p.is_dir()] if "**" in str(path) else found
    raise InputError(f"{item}: there is no such file or folder; check the name")


def _in_folder(folder: Path) -> list[Path]:
    for data in (folder, folder / "data"):
        # A personal archive also holds likes, followers and private messages.
        if parts := [p for p in sorted(data.glob("tweet*.js")) if _ARCHIVE_TWEETS.match(p.name)]:
            return parts
    files: list[Path] = []
    others: list[Path] = []
    for path in _walk(folder):
        name = uncompressed_name(path)
        is_readable = name.suffix.lower() in _READABLE and name.stem.upper() != "README"
        (files if is_readable else others).append(path)
    if not files:
        raise InputError(f"{folder} holds no file of tweets, such as .csv, .jsonl or .txt")
    if others:
        notice(f"{folder}: passed over {len(others):,} of its files, such as {others[0].name!r}")
    return files


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        # `~$` opens the lock file of a workbook that is being edited.
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if not path.is_dir():
            yield path
        elif not path.is_symlink() and stored_kind(path) is None:
            yield from _walk(path)
