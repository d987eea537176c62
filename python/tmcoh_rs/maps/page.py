"""The interactive page: the data that its scripts read."""

import base64
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import polars.selectors as cs

from ..pictures import render_page
from .scenes import HEAT_COLOURS, blank_scene, heat_legend, short_label

if TYPE_CHECKING:
    from .result import TopicMap

_EXAMPLE_CHARACTERS = 400
_MOST_PERIODS = 400


def page(topic_map: "TopicMap", view: str) -> str:
    nodes, flow = topic_map.nodes, topic_map.flow
    k = topic_map.topics.height
    upper = topic_map.correlations[np.triu_indices(k)].astype("<f4")
    # Twitter escapes these three in every tweet.
    text = pl.element().str.replace_many({"&amp;": "&", "&lt;": "<", "&gt;": ">"})
    excerpt = (
        pl.when(text.str.len_chars() > _EXAMPLE_CHARACTERS)
        .then(text.str.head(_EXAMPLE_CHARACTERS) + "…")
        .otherwise(text)
    )
    nodes = nodes.select(
        pl.exclude("^pc[0-9]$", "colour", "typical", "most_retweeted"),
        pl.col("typical", "most_retweeted").list.eval(excerpt),
        scores=pl.concat_list(pl.col("^pc[0-9]$").round(5)),
        text=short_label(),
    )
    data = {
        "k": k,
        "view": view,
        "nodes": _rows(nodes),
        "matrix": base64.b64encode(upper.tobytes()).decode(),
        "explained": topic_map.explained.tolist(),
        "order": topic_map.order.tolist(),
        "title": topic_map.title,
        "description": topic_map.description,
        "rule": asdict(topic_map.rule),
        "colourings": [asdict(colouring) for colouring in topic_map.colourings.values()],
        "colour": topic_map.colour,
        "top": topic_map.top,
        "trends": _trends(topic_map.trends, k),
        "flow": flow
        and {
            "boxes": _rows(flow.boxes.with_columns(text=short_label())),
            "bands": _rows(flow.bands),
        },
        "heat": {"colours": HEAT_COLOURS.tolist(), "legend": heat_legend()},
        "scene": blank_scene(),
    }
    return render_page(
        __package__,
        "map.html",
        title=topic_map.title,
        map=topic_map,
        data=data,
    )


def _rows(frame: pl.DataFrame) -> list[dict[str, Any]]:
    return frame.with_columns(cs.float().fill_nan(None).round(6)).to_dicts()


def _trends(trends: pl.DataFrame | None, k: int) -> dict[str, Any] | None:
    if trends is None or not 1 < trends.height // k <= _MOST_PERIODS:
        return None
    shares = trends["share"].to_numpy().reshape(-1, k).T
    return {
        "times": trends["time"].gather_every(k).dt.epoch("ms").to_list(),
        "shares": shares.round(5).tolist(),
    }
