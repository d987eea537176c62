"""Each view as a picture fit to print.

A view is a set of rows for `templates/scene.json`, one Vega specification that the page draws too.
"""

import base64
import json
from importlib import resources
from io import BytesIO
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from PIL import Image

from .labels import FONT_SIZE, Anchor, place, text_width

if TYPE_CHECKING:
    from .result import TopicMap

Scene = dict[str, Any]

_LABEL_CHARACTERS = 24
_LEGEND_WIDTH = 240
_TITLE_HEIGHT = 56
_BLUE_TO_RED = [(33, 102, 172), (146, 197, 222), (250, 250, 250), (244, 165, 130), (178, 24, 43)]

HEAT_COLOURS = np.column_stack(
    [
        np.interp(np.arange(-100, 101), np.linspace(-100, 100, 5), c)
        for c in np.transpose(_BLUE_TO_RED)
    ]
).astype(np.uint8)
"""RGB for each step of sign(r) sqrt(|r|), which lets the weak negative correlations show."""


class Frame(NamedTuple):
    """The plot's place in the picture, in pixels, and the values at its edges."""

    left: float
    top: float
    width: float
    height: float
    x: tuple[float, float]
    y: tuple[float, float]
    """At the top, and at the bottom."""

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        across = (x - self.x[0]) / (self.x[1] - self.x[0])
        down = (y - self.y[0]) / (self.y[1] - self.y[0])
        return self.left + across * self.width, self.top + down * self.height

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.left + self.width, self.top + self.height


def blank_scene() -> Scene:
    spec: Scene = json.loads(
        resources.files(__package__).joinpath("templates/scene.json").read_bytes()
    )
    return spec


def with_text(topics: pl.DataFrame) -> pl.DataFrame:
    """Add `text`, the label as drawn. Namesakes at one K each get a word that the others lack."""
    name = [column for column in ("k", "label") if column in topics]
    rows = topics.with_row_index("row").select("row", *name, "words")
    own_words = (
        rows.filter(pl.len().over(name) > 1)
        .explode("words")
        .filter(pl.len().over(*name, "words") == 1, pl.col("words") != pl.col("label"))
        .unique("row", keep="first")
    )
    own = rows.select("row").join(own_words, "row", how="left", maintain_order="left")["words"]
    text = pl.format("{} ({})", "label", pl.lit(own)).fill_null(pl.col("label"))
    cut = text.str.head(_LABEL_CHARACTERS - 1) + "…"
    is_long = text.str.len_chars() > _LABEL_CHARACTERS
    return topics.with_columns(text=pl.when(is_long).then(cut).otherwise(text))


def heat_legend() -> list[tuple[str, str]]:
    values = np.array([1, 0.5, 0.2, 0.05, 0, -0.05, -0.2, -0.5, -1])
    colours = HEAT_COLOURS[_heat_steps(values)]
    return [(f"{v:g}", f"#{rgb.tobytes().hex()}") for v, rgb in zip(values, colours, strict=True)]


def scene(topic_map: "TopicMap", view: str) -> Scene:
    """The Vega specification of a view."""
    nodes = with_text(topic_map.nodes).sort("rank").head(topic_map.top or 10**9)
    nodes = nodes.sort("tokens", descending=True, maintain_order=True)
    colouring = topic_map.colourings[topic_map.colour]
    draw = {"network": _network, "pca": _pca, "heatmap": _heatmap, "flow": _flow}[view]
    # More topics get a larger sheet, so that more labels fit.
    drawing = draw(topic_map, nodes, float(np.clip(75 * np.sqrt(nodes.height), 520, 1300)))
    frame = drawing["frame"]
    values = {
        "heading": topic_map.title,
        "legendTitle": colouring.title,
        "legend": colouring.legend,
        **drawing,
        "frame": frame._asdict(),
    }
    values["legend"] = [{"text": text, "colour": colour} for text, colour in values["legend"]]
    spec = blank_scene()
    spec["width"] = round(frame.left + frame.width + _LEGEND_WIDTH)
    spec["height"] = round(frame.top + frame.height + 48)
    for field, parts in (("value", spec["signals"]), ("values", spec["data"])):
        for part in parts:
            if part["name"] in values:
                part[field] = values[part["name"]]
    return spec


def _network(topic_map: "TopicMap", nodes: pl.DataFrame, height: float) -> Scene:
    position = {topic: (x, y) for topic, x, y in nodes.select("topic", "x", "y").iter_rows()}
    edges = [
        dict(zip(("x", "y", "x2", "y2"), position[a] + position[b], strict=True), strength=strength)
        for a, b, strength in topic_map.edges.iter_rows()
        if a in position and b in position
    ]
    n_pairs = nodes.height * (nodes.height - 1) // 2
    caption = f"Shows {len(edges):,} of {n_pairs:,} correlations. {topic_map.description}."
    return _dots(nodes, 12, height) | {"edges": edges, "caption": caption}


def _pca(topic_map: "TopicMap", nodes: pl.DataFrame, height: float) -> Scene:
    points = nodes.with_columns(x="pc1", y="pc2").drop_nulls("x")
    axes = [f"Component {n + 1} ({topic_map.explained[n]:.1%} of the variance)" for n in (0, 1)]
    caption = f"Principal components of the correlations. {topic_map.description}."
    return _dots(points, 64, height) | {"axes": axes, "caption": caption}


def _dots(nodes: pl.DataFrame, left: float, height: float) -> Scene:
    size = np.array([1.3 * height, height])
    points = nodes.select("x", "y").to_numpy() if nodes.height else np.zeros((1, 2))
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    per_pixel = np.maximum(np.ptp(points, axis=0), 1e-3) / (size - (150, 70))
    half = size / 2 * per_pixel
    (x0, y0), (x1, y1) = (centre - half).tolist(), (centre + half).tolist()
    frame = Frame(left, _TITLE_HEIGHT, float(size[0]), height, (x0, x1), (y1, y0))
    room = np.sqrt(size.prod() / max(nodes.height, 1))
    largest = float(np.clip(0.14 * room, 8, 14))
    dots = nodes.select("x", "y", "colour", "text", radius=largest * pl.col("size")).to_dicts()
    anchors = (Anchor(d["text"], *frame.pixel(d["x"], d["y"]), d["radius"]) for d in dots)
    return {"frame": frame, "dots": dots, "labels": place(anchors, frame.bounds, avoid_dots=True)}


def _heatmap(topic_map: "TopicMap", nodes: pl.DataFrame, height: float) -> Scene:
    order = topic_map.order[np.isin(topic_map.order, nodes["topic"])]
    n, margin = len(order), 20 + max(map(text_width, nodes["text"]))
    side = float(np.clip(15 * n, 420, 1500))
    frame = Frame(margin, _TITLE_HEIGHT + margin - 12, side, side, (0, n), (0, n))
    middle = {topic: place + 0.5 for place, topic in enumerate(order.tolist())}
    anchors = (
        Anchor(text, frame.left, frame.pixel(0, middle[topic])[1], 2, [(-1, 0)])
        for topic, text in nodes.select("topic", "text").iter_rows()
    )
    rows = place(anchors, (-np.inf, 0, np.inf, np.inf), avoid_dots=False)
    columns = [
        {
            **row,
            "x": frame.left + row["y"] - frame.top,
            "y": frame.top - frame.left + row["x"],
            "angle": -90,
        }
        for row in rows
    ]
    steps = _heat_steps(topic_map.correlations[np.ix_(order, order)])
    # Some viewers blur a small image when they enlarge it.
    enlarged = steps.repeat(factor := -(-1500 // n), axis=0).repeat(factor, axis=1)
    return {
        "frame": frame,
        "images": [{"url": _png_url(enlarged), "side": n}],
        "labels": rows + columns,
        "legend": heat_legend(),
        "legendTitle": "Correlation",
        "caption": f"Ordered by clustering. {topic_map.description}.",
    }


def _flow(topic_map: "TopicMap", nodes: pl.DataFrame, height: float) -> Scene:
    flow = topic_map.required_flow()
    ks = flow.boxes["k"].unique().sort().to_list()
    height = float(np.clip(20 * ks[-1], 420, 1500))
    frame = Frame(
        12, _TITLE_HEIGHT + 24, 280 * len(ks) - 100, height, (-0.04, len(ks) - 0.4), (-0.02, 1.02)
    )
    colours = topic_map.colourings[topic_map.colour].colours
    shown = set(nodes["topic"])
    boxes = with_text(flow.boxes).to_dicts()
    for box in boxes:
        box["is_shown"] = not shown.isdisjoint(box["mapped"])
        box["colour"] = colours[box["mapped"][0]] if box["mapped"] else None
    bands = [
        band | {"column": source["column"], "colour": target["colour"]}
        for band in flow.bands.to_dicts()
        if (source := boxes[band["source"]])["is_shown"]
        and (target := boxes[band["target"]])["is_shown"]
    ]
    boxes = sorted((box for box in boxes if box["is_shown"]), key=lambda box: -box["tweets"])
    anchors = (
        Anchor(b["text"], *frame.pixel(b["column"], (b["top"] + b["bottom"]) / 2), 7, [(1, 0)])
        for b in boxes
    )
    heads = [
        {
            "text": f"K = {k}",
            "x": frame.pixel(column, 0)[0] + 16,
            "y": frame.top - FONT_SIZE,
            "bold": True,
        }
        for column, k in enumerate(ks)
    ]
    return {
        "frame": frame,
        "boxes": boxes,
        "bands": bands,
        "labels": heads + place(anchors, frame.bounds, avoid_dots=False),
        "caption": "How topics fuse and split: a band is the tweets that two topics share",
    }


def _heat_steps(values: NDArray[np.float64]) -> NDArray[np.uint8]:
    values = np.nan_to_num(values)
    steps: NDArray[np.uint8] = np.rint(
        100 + 100 * np.sign(values) * np.sqrt(np.abs(values))
    ).astype(np.uint8)
    return steps


def _png_url(steps: NDArray[np.uint8]) -> str:
    """An image of `HEAT_COLOURS[steps]`. As rectangles, 500 topics would make 250,000 shapes."""
    image, png = Image.fromarray(steps), BytesIO()
    image.putpalette(HEAT_COLOURS.tobytes())
    image.save(png, "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
