"""Results on disk: written whole or not at all, and checked when read.

A stored result is a folder with `manifest.json` and `.npy` or Parquet parts. The manifest holds
each part's size and CRC-32, and a CRC-32 of its own content.
"""

import errno
import json
import os
import platform
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ._core import __version__
from .errors import InputError

PathLike = str | os.PathLike[str]
Scalar = TypeVar("Scalar", bound=np.generic)

MANIFEST = "manifest.json"
_ROWS_AT_ONCE = 20_000
_DRAFT, _EARLIER = "new", "earlier"
_OVERWRITE = "pass --overwrite (overwrite=True in Python) to replace it, or choose another name"


def local(path: PathLike) -> Path:
    """`path` with a leading `~` read as the home folder, as a shell would."""
    # Unlike Path's method, this leaves a name such as `~draft` alone.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_new_file(path: PathLike, *, overwrite: bool, endings: Sequence[str] = ()) -> None:
    """Refuse a target that `new_file` would refuse, or with none of `endings`, before long work."""
    if endings and Path(path).suffix.lower() not in endings:
        raise InputError(f"cannot tell the format of {path}; end its name in {', '.join(endings)}")
    target = local(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file")
    if target.exists() and not overwrite:
        raise InputError(f"{path} already exists; {_OVERWRITE}")
    _check_writable(path)


def check_new_folder(path: PathLike, kind: str, *, overwrite: bool) -> None:
    """Refuse a target that `new_folder` would refuse. Call it before long work."""
    target = local(path)
    recover(target)
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        if stored_kind(target) != kind:
            raise InputError(f"{path} exists and is not a tmcoh {kind}; choose another name")
        if not overwrite:
            raise InputError(f"{path} already holds a {kind}; {_OVERWRITE}")
        manifest = _read_manifest(target)
        # Additions are names that a result may gain after it is written, such as a run's fits.
        ours = {MANIFEST, *manifest.get("parts", ()), *manifest.get("additions", ())}
        # File managers leave hidden files behind, which nobody misses.
        if added := sorted(
            n for p in target.iterdir() if (n := p.name) not in ours and n[0] != "."
        ):
            raise InputError(
                f"{path} also holds {added[0]}, which replacing the {kind} would delete; "
                "move it, or choose another name"
            )
    _check_writable(path)


def stored_kind(path: PathLike) -> str | None:
    """What a folder of ours holds, such as "model"; None for anything else."""
    try:
        kind = _read_manifest(local(path)).get("tmcoh")
    except (OSError, ValueError):
        return None
    return kind if isinstance(kind, str) else None


@contextmanager
def new_file(path: PathLike, *, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which becomes `path` if the block succeeds."""
    check_new_file(path, overwrite=overwrite)
    target = local(path).resolve()
    with _scratch_beside(target) as scratch:
        draft = scratch / target.name
        yield draft
        _flush(draft)
        draft.replace(target)


def write_through(file: IO[bytes], write: Callable[[Any], object]) -> None:
    """Run one of polars' writers, which would report a full disk as its own failure."""
    failures = []

    def pass_on(data: bytes) -> int:
        try:
            return file.write(data)
        except BaseException as failure:
            failures.append(failure)
            raise

    try:
        write(SimpleNamespace(write=pass_on, flush=lambda: None))
    finally:
        if failures:
            raise failures[0]


class FolderWriter:
    """The parts of a result being written. Whatever is put in `path` becomes a part."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest: dict[str, Any] = {}

    def array(self, name: str, values: NDArray[Any]) -> None:
        np.save(self.path / f"{name}.npy", values, allow_pickle=False)

    def table(self, name: str, frame: pl.DataFrame) -> None:
        with (self.path / f"{name}.parquet").open("wb") as file:
            write_through(file, partial(frame.write_parquet, row_group_size=_ROWS_AT_ONCE))


@contextmanager
def new_folder(
    path: PathLike, kind: str, version: int, *, overwrite: bool
) -> Iterator[FolderWriter]:
    """Yield a writer whose parts and manifest become the folder `path` if the block succeeds."""
    check_new_folder(path, kind, overwrite=overwrite)
    target = local(path).resolve()
    with _scratch_beside(target) as scratch:
        writer = FolderWriter(scratch / _DRAFT)
        writer.path.mkdir()
        yield writer
        parts = sorted(writer.path.iterdir())
        manifest = {
            "tmcoh": kind,
            "format_version": version,
            "package_version": __version__,
            **writer.manifest,
            "parts": {p.name: {"bytes": p.stat().st_size, "crc32": _crc32(p)} for p in parts},
        }
        text = json.dumps({**manifest, "crc32": _manifest_crc32(manifest)}, indent=1)
        (writer.path / MANIFEST).write_text(text + "\n", encoding="utf-8")
        for part in writer.path.iterdir():
            _flush(part)
        check_new_folder(path, kind, overwrite=overwrite)
        _move_into_place(writer.path, target)


class Folder:
    """A stored result, opened for reading."""

    def __init__(self, path: PathLike, kind: str, newest_version: int) -> None:
        self.path = local(path)
        self.kind = kind
        if not self.path.exists():
            recover(self.path)
        if not self.path.exists():
            raise InputError(f"{path} does not exist; give the folder of a saved {kind}")
        if not (self.path / MANIFEST).is_file():
            raise InputError(f"{path} has no {MANIFEST}; give the folder of a saved {kind}")
        try:
            self.manifest = _read_manifest(self.path)
        except ValueError as error:
            raise self.damaged(f"{MANIFEST} is not valid JSON") from error
        version = self.manifest.get("format_version")
        if isinstance(version, int) and version > newest_version and stored_kind(path) == kind:
            raise InputError(
                f"{path} has {kind} format {version}, and tmcoh-rs {__version__} reads formats "
                f"up to {newest_version}; upgrade tmcoh-rs"
            )
        if self.manifest.pop("crc32", None) != _manifest_crc32(self.manifest):
            raise self.damaged(f"{MANIFEST} does not match its checksum")
        if self.manifest["tmcoh"] != kind:
            raise InputError(f"{path} holds a {self.manifest['tmcoh']}, not a {kind}")

    def damaged(self, how: str) -> InputError:
        return InputError(
            f"{self.path} is damaged: {how}; restore it or make the {self.kind} again"
        )

    def has(self, file_name: str) -> bool:
        return file_name in self.manifest["parts"]

    def part(self, file_name: str, *, verify: bool = True) -> Path:
        """A part's path. Without `verify` only its size is checked, which takes constant time."""
        path = self.path / file_name
        if not self.has(file_name) or path.parent != self.path or not path.is_file():
            raise self.damaged(f"{file_name} is missing")
        listed = self.manifest["parts"][file_name]
        if (size := path.stat().st_size) != listed["bytes"]:
            raise self.damaged(f"{file_name} has {size:,} bytes, not {listed['bytes']:,}")
        if verify and _crc32(path) != listed["crc32"]:
            raise self.damaged(f"{file_name} does not match its checksum")
        return path

    def array(self, name: str, dtype: type[Scalar], *shape: int | None) -> NDArray[Scalar]:
        """An array of the given type and shape, where None allows any length."""
        values: NDArray[Scalar] = np.load(self.part(f"{name}.npy"), allow_pickle=False)
        fits = len(shape) == values.ndim and all(
            wanted in (None, found) for wanted, found in zip(shape, values.shape, strict=True)
        )
        if values.dtype != dtype or not fits:
            raise self.damaged(f"{name}.npy holds {values.dtype} of shape {values.shape}")
        return values

    def table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self.part(f"{name}.parquet"), glob=False)

    def columns(self, name: str) -> Iterator[pl.Series]:
        """A table's columns, each read when it is asked for."""
        scan = pl.scan_parquet(self.part(f"{name}.parquet"), glob=False, hive_partitioning=False)
        for place in range(len(scan.collect_schema())):
            yield scan.select(pl.nth(place)).collect().to_series()


def _read_manifest(folder: Path) -> dict[str, Any]:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    return manifest if isinstance(manifest, dict) else {}


def _manifest_crc32(manifest: Mapping[str, Any]) -> int:
    # The round trip turns keys into strings, so that they sort as they will when read.
    return zlib.crc32(json.dumps(json.loads(json.dumps(manifest)), sort_keys=True).encode())


def _crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _check_writable(path: PathLike) -> None:
    target = local(path).resolve()
    # Renaming would replace a protected file, and fail on a protected folder when the work is done.
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only; choose another name")
    folder = next(parent for parent in target.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"cannot write {path}: {folder} is not a writable folder")


def recover(target: Path) -> None:
    """Clear up after killed writers of `target`, and put back a result that one had moved aside."""
    target = target.resolve()
    for scratch in target.parent.glob(f"{_scratch_prefix(target)}-*-*"):
        import psutil

        process = scratch.name.split("-")[-2]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            # While the draft is still there, the earlier result has not begun to be deleted.
            is_midway = (scratch / _EARLIER).is_dir() and (scratch / _DRAFT).is_dir()
            if is_midway and not target.exists():
                (scratch / _EARLIER).rename(target)
            shutil.rmtree(scratch, ignore_errors=True)


def _scratch_prefix(target: Path) -> str:
    # Machines can share a disk, and each can tell only whether its own processes live.
    return f".tmcoh-partial-{zlib.crc32(os.fsencode(f'{platform.node()}/{target.name}')):08x}"


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    recover(target)
    scratch = target.with_name(f"{_scratch_prefix(target)}-{os.getpid()}-{uuid.uuid4().hex[:8]}")
    scratch.mkdir(parents=True)
    try:
        yield scratch
    except OSError as error:
        if not error.errno:
            # numpy and polars report a short write without its cause.
            reason = f"the write failed, so the disk may be full ({error})"
            raise OSError(errno.EIO, reason, str(target)) from error
        if not error.filename or str(error.filename).startswith(str(scratch)):
            error.filename = str(target)
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _move_into_place(draft: Path, target: Path) -> None:
    if not target.exists():
        draft.rename(target)
        return
    earlier = draft.with_name(_EARLIER)
    target.rename(earlier)
    try:
        draft.rename(target)
    except BaseException:
        earlier.rename(target)
        raise
