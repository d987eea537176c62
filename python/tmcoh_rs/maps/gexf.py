"""The network as a file for Gephi."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx

if TYPE_CHECKING:
    from .result import TopicMap

_FORBIDDEN_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
_ATTRIBUTES = ("rank", "coherence", "tweets", "share", "tokens")
# Gephi draws a node's size in the units of its position.
_UNITS, _LARGEST = 60, 24


def write_gexf(topic_map: "TopicMap", path: Path) -> None:
    graph = nx.Graph()
    groups = topic_map.table("topics").select("community", "^by_.*$")
    for node in topic_map.nodes.iter_rows(named=True):
        attributes = {
            "label": node["label"],
            "words": " ".join(node["words"]),
            **{name: node[name] for name in _ATTRIBUTES},
            **groups.row(node["topic"], named=True),
        }
        viz = {
            "position": {"x": _UNITS * node["x"], "y": _UNITS * node["y"], "z": 0.0},
            "size": _LARGEST * node["size"],
            "color": {**dict(zip("rgb", bytes.fromhex(node["colour"][1:]), strict=True)), "a": 1.0},
        }
        known = {_safe(key): _safe(value) for key, value in attributes.items() if value is not None}
        graph.add_node(node["topic"], viz=viz, **known)
    graph.add_weighted_edges_from(topic_map.edges.iter_rows())
    with path.open("wb") as file:
        nx.write_gexf(graph, file)


def _safe(value: Any) -> Any:
    return _FORBIDDEN_IN_XML.sub(" ", value) if isinstance(value, str) else value
