"""A finished map, and the files that it can be saved as."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .. import tables
from ..errors import InputError
from ..models.settings import whole_number
from ..pictures import save_chart
from ..storage import PathLike, check_new_file, new_file
from .colouring import Colouring
from .correlation import Floats
from .flow import Flow
from .gexf import write_gexf
from .network import EdgeRule, node_sizes
from .page import page
from .projection import Projection, principal_components
from .scenes import scene

VIEWS = ("network", "pca", "heatmap", "flow")
TABLES = ("topics", "matrix", "edges", "flow")
_PICTURES = (".svg", ".png", ".pdf")
_SUFFIXES = (".html", ".gexf", *_PICTURES, *tables.SUFFIXES)


def check_map_target(path: PathLike, *, overwrite: bool = False) -> None:
    """Refuse a target that `TopicMap.save` would refuse. Call it before long work."""
    check_new_file(path, overwrite=overwrite, endings=_SUFFIXES)


@dataclass(frozen=True, eq=False, repr=False)
class TopicMap:
    """The map of a model. `topic_map` makes one.

    Attributes:
        topics: A row per topic, in order: the columns of `topics_table`, tokens, the network's x
            and y, and pc1 to pc6.
        correlations: K x K. NaN for a topic that has none, such as an empty one.
        explained: Each principal component's share of the variance.
        order: The topics as the heat map orders them.
        over: What topics were correlated over: "texts", "authors", "time" or "words".
        description: The same in words, with the measure.
    """

    title: str
    topics: pl.DataFrame
    correlations: Floats
    explained: Floats
    order: NDArray[np.int64]
    over: str
    description: str
    notes: str
    rule: EdgeRule
    colourings: dict[str, Colouring]
    colour: str
    top: int | None
    trends: pl.DataFrame | None
    flow: Flow | None

    @property
    def edges(self) -> pl.DataFrame:
        """The network's edges: source, target, correlation."""
        source, target = self.rule.edges(self.correlations).T
        strength = self.correlations[source, target]
        return pl.DataFrame({"source": source, "target": target, "correlation": strength})

    @property
    def nodes(self) -> pl.DataFrame:
        """`topics` without the empty ones, with `colour`, and `size` by the log of the tokens."""
        coloured = self.topics.with_columns(colour=pl.Series(self.colourings[self.colour].colours))
        drawn = coloured.filter(pl.col("tokens") > 0)
        return drawn.with_columns(size=node_sizes(drawn["tokens"].to_numpy()))

    def project(self, topics: Iterable[int]) -> Projection:
        """The principal components of the correlations among `topics` alone."""
        ids = [whole_number("a topic", topic, 0, self.topics.height - 1) for topic in topics]
        return principal_components(self.correlations[np.ix_(ids, ids)])

    def table(self, name: str = "topics") -> pl.DataFrame:
        """One of "topics" (with their coordinates and groups), "matrix", "edges" and "flow"."""
        match name:
            case "topics":
                groups = [
                    pl.Series(key if key == "community" else f"by_{key}", each.values)
                    for key, each in self.colourings.items()
                    if key != "coherence"
                ]
                return self.topics.drop("typical", "most_retweeted").hstack(groups)
            case "matrix":
                names = [str(topic) for topic in self.topics["topic"]]
                cells = pl.DataFrame(self.correlations, names, orient="row").fill_nan(None)
                return self.topics.select("topic", "label").hstack(cells)
            case "edges":
                return self.edges
            case "flow":
                return self.required_flow().links
        raise InputError(f"table must be one of {', '.join(TABLES)}, not {name!r}")

    def required_flow(self) -> Flow:
        if self.flow is None:
            raise InputError(
                "this map has no flow; map a sweep's model, as in run:tlda:50 --flow 20,100 "
                "(flow= in Python)"
            )
        return self.flow

    def to_html(self, view: str = "network") -> str:
        """The whole page, which opens at `view`."""
        return page(self, self._checked(view))

    def save(
        self,
        path: PathLike,
        *,
        view: str = "network",
        table: str = "topics",
        overwrite: bool = False,
    ) -> None:
        """Write the page (.html), a `view` (.svg, .png, .pdf), Gephi's .gexf, or a `table`."""
        check_map_target(path, overwrite=overwrite)
        suffix = Path(path).suffix.lower()
        if suffix in tables.SUFFIXES:
            tables.write_table(self.table(table), path, overwrite=overwrite)
        elif suffix in _PICTURES:
            save_chart(scene(self, self._checked(view)), path, overwrite=overwrite)
        else:
            with new_file(path, overwrite=overwrite) as draft:
                if suffix == ".gexf":
                    write_gexf(self, draft)
                else:
                    draft.write_text(self.to_html(view), encoding="utf-8")

    def _checked(self, view: str) -> str:
        if view not in VIEWS:
            raise InputError(f"view must be one of {', '.join(VIEWS)}, not {view!r}")
        if view == "flow":
            self.required_flow()
        return view

    def _repr_html_(self) -> str:
        return (
            '<iframe title="Topic map" sandbox="allow-scripts allow-downloads" '
            'style="width:100%;height:760px;border:1px solid #d8dce1" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<TopicMap of {self.topics.height:,} topics: {self.description}>"
