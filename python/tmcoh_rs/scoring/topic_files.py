"""Reading topics that other tools wrote."""

import csv
import json
import re
from pathlib import Path
from typing import Any

import polars as pl

from ..errors import InputError
from ..storage import PathLike, local, stored_kind
from ..tables import unguarded

MAX_BYTES = 100 << 20

# Mallet writes alpha in the machine's locale, so it may have a decimal comma.
_MALLET_KEYS = re.compile(r"([0-9]{1,9})\t[0-9.,]+(?:[Ee]-?[0-9]+)?(?:\t(.*))?")
_FORMATS = "give Mallet's topic keys, or a topic's words on each line"


def read_topics(path: PathLike) -> dict[int, list[str]]:
    """Each topic's words, keyed by topic, from a file in UTF-8.

    It holds Mallet's topic keys; or a topic a line, its words parted by tabs, commas or spaces; or
    JSON lists of words; or a CSV or JSON table with a column `words`, as `tmcoh topics` prints.
    Topics that the file does not number count from 0.
    """
    if stored_kind(path) == "model":
        raise InputError(f"{path} is a model; `tmcoh topics` scores it (coherence() in Python)")
    text = _text(local(path))
    lines = [line.rstrip("\r") for line in text.split("\n") if line.strip()]
    if not lines:
        raise InputError(f"{path} is empty; {_FORMATS}")
    try:
        if lines[0].lstrip().startswith("["):
            topics = _of_records(json.loads(text))
        elif {"topic", "words"} <= set(lines[0].split(",")):
            topics = _of_records(list(csv.DictReader(lines)))
        elif _MALLET_KEYS.fullmatch(lines[0]):
            topics = [_of_mallet_keys(line) for line in lines]
        else:
            topics = list(enumerate(_of_plain_lines(lines)))
    except (ValueError, TypeError, csv.Error, RecursionError) as error:
        raise InputError(f"cannot read the topics in {path}: {error}; {_FORMATS}") from error
    if len(dict(topics)) < len(topics):
        raise InputError(f"{path} has two topics with one number; give the topics of one model")
    if all(len(words) < 2 for _, words in topics):
        raise InputError(f"no topic in {path} has two words; {_FORMATS}")
    return dict(topics)


def _text(path: Path) -> str:
    if not path.exists() or path.is_dir():
        raise InputError(f"{path} is not a file; {_FORMATS}")
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB; give only each topic's top words")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 at byte {error.start}; save it as UTF-8") from error


def _of_mallet_keys(line: str) -> tuple[int, list[str]]:
    if not (match := _MALLET_KEYS.fullmatch(line)):
        raise ValueError(f"the line {line[:40]!r} is not a number, a weight and words")
    return int(match[1]), (match[2] or "").split()


def _of_plain_lines(lines: list[str]) -> list[list[str]]:
    # A mark parts the words only if it is common: a word such as "1,000" may hold one.
    parting = [m for m in "\t," if sum(line.count(m) for line in lines) >= len(lines)]
    separator = parting[0] if parting else None
    return [[word.strip() for word in line.split(separator) if word.strip()] for line in lines]


def _of_records(records: list[Any]) -> list[tuple[int, list[str]]]:
    topics = []
    for place, record in enumerate(records):
        fields = record if isinstance(record, dict) else {"words": record}
        words = fields.get("words")
        if isinstance(words, str):
            cell = pl.select(unguarded(pl.lit(words))).item()
            words = cell.split(" | " if " | " in cell else None)
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise ValueError(f"record {place + 1} has no list of words")
        if not re.fullmatch(r"-?[0-9]{1,9}", topic := str(fields.get("topic", place)).strip()):
            raise ValueError(f"the topic of record {place + 1} is not a small whole number")
        # JSON can spell half of a surrogate pair, which no text holds.
        topics.append((int(topic), [word.encode().decode() for word in words]))
    return topics
