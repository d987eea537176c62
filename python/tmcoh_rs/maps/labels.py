"""Placing labels so that none overlap, in pictures made without a browser.

`templates/labels.js` does the same in the page, where the reader's zoom decides what fits.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

FONT_SIZE = 12
_HEIGHT = FONT_SIZE + 2
_GAP = 2
# So many of the first labels may cover a dot; the others need free room.
_INSISTENT = 25

AROUND = (
    (1, 0),
    (-1, 0),
    (0, -1),
    (0, 1),
    (0.75, -0.75),
    (0.75, 0.75),
    (-0.75, -0.75),
    (-0.75, 0.75),
)


class Anchor(NamedTuple):
    """A text to put beside a dot, in pixels. `sides` are the directions to try."""

    text: str
    x: float
    y: float
    radius: float
    sides: Sequence[tuple[float, float]] = AROUND


def place(
    anchors: Iterable[Anchor], bounds: tuple[float, float, float, float], *, avoid_dots: bool
) -> list[dict[str, Any]]:
    """The centres of the labels that fit in (left, top, right, bottom), taken in order."""
    anchors = list(anchors)
    discs = [(a.x - a.radius, a.y - a.radius, a.x + a.radius, a.y + a.radius) for a in anchors]
    dots, taken = np.reshape(discs if avoid_dots else [], (-1, 4)), np.empty((0, 4))
    left, top, right, bottom = bounds
    labels = []
    for number, anchor in enumerate(anchors):
        free = [
            box
            for box in _boxes(anchor)
            if box[0] >= left and box[1] >= top and box[2] <= right and box[3] <= bottom
            if not _overlaps(box, taken).any()
        ]
        others = np.delete(dots, number, axis=0) if avoid_dots else dots
        covered = [_overlaps(box, others).sum() for box in free]
        if free and (min(covered) == 0 or number < _INSISTENT):
            box = free[int(np.argmin(covered))]
            taken = np.vstack([taken, box])
            x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
            labels.append({"text": anchor.text, "x": x, "y": y})
    return labels


def _boxes(anchor: Anchor) -> Iterable[tuple[float, float, float, float]]:
    half_width, half_height = text_width(anchor.text) / 2 + _GAP, _HEIGHT / 2
    for across, down in anchor.sides:
        x = anchor.x + across * anchor.radius + np.sign(across) * half_width
        y = anchor.y + down * anchor.radius + np.sign(down) * half_height
        yield x - half_width, y - half_height, x + half_width, y + half_height


def _overlaps(box: Sequence[float], boxes: Any) -> Any:
    return (boxes[:, :2] < box[2:]).all(axis=1) & (boxes[:, 2:] > box[:2]).all(axis=1)


def text_width(text: str) -> float:
    """At least the width of `text` in Helvetica or Arial."""

    def ems(letter: str) -> float:
        if letter in "@W%…" or unicodedata.east_asian_width(letter) in "WF":
            return 1.05
        if letter in "mw" or letter.isupper() or not letter.isascii():
            return 0.84
        return 0.34 if letter in "fijlrt .,'-" else 0.57

    return FONT_SIZE * sum(map(ems, text))
