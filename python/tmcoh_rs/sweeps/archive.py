"""A record and some tables in one checksummed file, which a single rename puts in place.

Processes that share a run's folder need no locks, which many cluster file systems lack.
"""

import io
import json
import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from ..errors import InputError
from ..storage import new_file, write_through

_RECORD = "record.json"


class DamagedArchive(InputError):
    """A file of a run cannot be used, and has to be made again."""

    def __init__(self, path: Path, how: str) -> None:
        super().__init__(
            f"{path} is damaged: {how}; run the same `tmcoh sweep` command to make it again"
        )


def pack(record: dict[str, Any], **tables: pl.DataFrame) -> bytes:
    """A zip file of `record.json` and a Parquet file for each table."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_RECORD), json.dumps(record, indent=1))
        for name, table in tables.items():
            with archive.open(zipfile.ZipInfo(f"{name}.parquet"), "w") as part:
                write_through(part, partial(table.write_parquet, statistics=False))
    return packed.getvalue()


def store(path: Path, packed: bytes) -> None:
    with new_file(path, overwrite=True) as draft:
        draft.write_bytes(packed)


def read_record(path: Path) -> dict[str, Any]:
    record: dict[str, Any] = json.loads(_member(path, _RECORD))
    return record


def read_table(path: Path, name: str) -> pl.DataFrame:
    return pl.read_parquet(_member(path, f"{name}.parquet"))


def verify(path: Path, *tables: str) -> None:
    """Check the checksums of the named tables."""
    for name in tables:
        _member(path, f"{name}.parquet")


def _member(path: Path, name: str) -> bytes:
    if not path.is_file():
        raise DamagedArchive(path, "it is missing")
    with path.open("rb") as file:
        try:
            return zipfile.ZipFile(file).read(name)
        # A damaged header shows as an unknown name, method or version, a password or a bad seek.
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            OSError,
            RuntimeError,
            ValueError,
        ) as error:
            raise DamagedArchive(path, f"{name} is cut off or fails its checksum") from error
