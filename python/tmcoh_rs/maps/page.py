"""The interactive page: the data that its scripts read."""

import base64
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import polars.selectors as cs

from ..pictures import excerpt, render_page
from .scenes import HEAT_COLOURS, blank_scene, heat_legend, with_text

if TYPE_CHECKING:
    from .result import TopicMap

_MOST_PERIODS = 400


def page(topic_map: "TopicMap", view: str) -> str:
    nodes, flow = with_text(topic_map.nodes), topic_map.flow
    k = topic_map.topics.height
    upper = topic_map.correlations[np.triu_indices(k)].astype("<f4")
    nodes = nodes.select(
        pl.exclude("^pc[0-9]$", "colour"),
        scores=pl.concat_list(pl.col("^pc[0-9]$").round(5)),
    )
    examples = ("typical", "most_retweeted")
    data = {
        "k": k,
        "view": view,
        "nodes": [
            row | {kind: list(map(excerpt, row[kind])) for kind in examples} for row in _rows(nodes)
        ],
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
            "boxes": _rows(with_text(flow.boxes)),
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
