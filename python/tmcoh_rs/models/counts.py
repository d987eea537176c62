"""Tables of counts that are mostly zero."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .._core.inference import count_pairs
from ..corpus.numbered import offsets_of
from ..storage import Folder

_SCHEMA = pl.Schema({"row": pl.UInt32, "column": pl.UInt32, "count": pl.UInt32})


class SparseCounts(NamedTuple):
    """Row `r` holds `values[offsets[r]:offsets[r + 1]]`, in the `columns` of the same span."""

    offsets: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    values: NDArray[np.uint32]
    shape: tuple[int, int]

    @classmethod
    def of_pairs(cls, rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Self:
        """How often each pair `(rows[i], columns[i])` occurs."""
        rows, columns = (np.ascontiguousarray(side, np.uint32) for side in (rows, columns))
        return cls(*count_pairs(rows, columns, shape), shape)

    @classmethod
    def stacked(cls, tables: Iterable[Self]) -> Self:
        """The rows of one or more tables, in order."""
        offsets, columns, values, shapes = zip(*tables, strict=True)
        bounds = offsets_of(np.concatenate([lengths(part) for part in offsets]))
        shape = (len(bounds) - 1, shapes[0][1])
        return cls(bounds, np.concatenate(columns), np.concatenate(values), shape)

    @classmethod
    def from_frame(cls, frame: pl.DataFrame, shape: tuple[int, int]) -> Self:
        """The table that `to_frame` gave."""
        rows, columns, values = (frame[name].to_numpy() for name in _SCHEMA)
        offsets = np.searchsorted(rows, np.arange(shape[0] + 1, dtype=np.uint32))
        return cls(offsets.astype(np.uint64), columns, values, shape)

    @classmethod
    def read(cls, folder: Folder, name: str, shape: tuple[int, int]) -> Self:
        """The table that `to_frame` gave, from a part of a stored result."""
        frame = folder.table(name)
        inside = (pl.col("row") < shape[0]) & (pl.col("column") < shape[1])
        if frame.schema != _SCHEMA or not (
            frame["row"].is_sorted() and frame.select(inside.all()).item()
        ):
            raise folder.damaged(f"{name}.parquet is not a table of {shape[0]} by {shape[1]}")
        return cls.from_frame(frame, shape)

    def to_frame(self) -> pl.DataFrame:
        """The cells that are not zero, in order: row, column, count."""
        return pl.DataFrame([self.rows(), self.columns, self.values], _SCHEMA, orient="col")

    def to_scipy(self) -> Any:
        """The table as a `scipy.sparse.csr_array` of 64-bit integers."""
        from scipy.sparse import csr_array

        parts = (self.values, self.columns, self.offsets)
        return csr_array(tuple(part.astype(np.int64) for part in parts), self.shape)

    def to_dense(self) -> NDArray[np.float64]:
        dense = np.zeros(self.shape)
        dense[self.rows(), self.columns] = self.values
        return dense

    def rows(self) -> NDArray[np.uint32]:
        """The row of each of `values`."""
        return spread(np.arange(self.shape[0], dtype=np.uint32), self.offsets)

    def row_totals(self) -> NDArray[np.int64]:
        return np.bincount(self.rows(), self.values, self.shape[0]).astype(np.int64)

    def column_totals(self) -> NDArray[np.int64]:
        return np.bincount(self.columns, self.values, self.shape[1]).astype(np.int64)


def lengths(offsets: NDArray[np.uint64]) -> NDArray[np.int64]:
    return np.diff(offsets).astype(np.int64)


def spread(values: NDArray[Any], offsets: NDArray[np.uint64]) -> NDArray[Any]:
    """Each value once for each item of its span, such as a document's pool for each token."""
    return np.repeat(values, lengths(offsets))
