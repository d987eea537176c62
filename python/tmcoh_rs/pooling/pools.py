"""The result of pooling."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Pools:
    """Which documents of a corpus are in which pools. Every document is in at least one.

    Attributes:
        members: Document numbers in rising order. A document in several pools repeats.
        groups: Each member's pool. Pools are numbered in order of first appearance.
        scheme: The scheme with every default filled in, such as "author:6h".
    """

    members: NDArray[np.int64]
    groups: NDArray[np.uint32]
    scheme: str

    @classmethod
    def from_keys(cls, keys: pl.DataFrame, n_documents: int, scheme: str) -> Self:
        """Pool the rows of `keys` that agree in all but `document`; other documents stay alone."""
        names = [name for name in keys.columns if name != "document"]
        documents = pl.DataFrame({"document": np.arange(n_documents, dtype=np.uint32)})
        members = documents.join(keys, on="document", how="left", maintain_order="left_right")
        place = pl.int_range(pl.len(), dtype=pl.UInt32)
        has_key = pl.all_horizontal(pl.col(names).is_not_null())
        first = pl.when(has_key).then(pl.col("place").first().over(names)).otherwise("place")
        firsts = members.with_columns(place=place).select(first).to_series().to_numpy()
        numbers = np.cumsum(firsts == np.arange(len(firsts)), dtype=np.uint32) - np.uint32(1)
        return cls(members["document"].to_numpy().astype(np.int64), numbers[firsts], scheme)

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        """The number of documents in each pool."""
        return np.bincount(self.groups)

    def summary(self) -> dict[str, Any]:
        """The number of pools, their median, mean and largest size, and the share of size 1."""
        return {
            "scheme": self.scheme,
            "pools": len(self.sizes),
            "median": float(np.median(self.sizes)),
            "mean": float(self.sizes.mean()),
            "largest": int(self.sizes.max()),
            "single_share": float((self.sizes == 1).mean()),
        }

    def __str__(self) -> str:
        return (
            "{pools:,} pools by {scheme}; tweets in a pool: median {median:g}, mean {mean:,.1f}, "
            "largest {largest:,}; {single_share:.0%} of the pools hold one"
        ).format(**self.summary())

    def __repr__(self) -> str:
        return f"<{self}>"
