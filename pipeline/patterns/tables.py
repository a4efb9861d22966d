"""Tables as transactions: every cell that is filled becomes the item `column=value`."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from pipeline.errors import DataError, UsageError

DEFAULT_BINS = 5
MAX_BINS = 1000


@dataclass(frozen=True)
class Categories:
    values: pl.Series

    def __len__(self) -> int:
        return len(self.values)

    def codes(self, column: pl.Series) -> np.ndarray:
        numbered = column.cast(pl.String).cast(pl.Enum(self.values), strict=False).to_physical()
        return numbered.cast(pl.Int32).fill_null(-1).to_numpy()

    def label(self, code: int) -> str:
        return self.values[code]


@dataclass(frozen=True)
class Ranges:
    """Range i holds the numbers above edge i - 1, up to edge i.

    A value with a range of its own has the float just below it as one more edge.
    """

    edges: np.ndarray

    @classmethod
    def fit(cls, numbers: np.ndarray, bins: int) -> "Ranges":
        """Quantile bins. A value on which two cuts fall, or each of very few, stands alone."""
        values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
        if len(values) <= bins or not bins:
            cuts = alone = values
        else:
            ranks = np.arange(1, bins) * counts.sum() / bins
            cuts = values[counts.cumsum().searchsorted(ranks)]
            alone = cuts[1:][cuts[1:] == cuts[:-1]]
        return cls(np.unique(np.concatenate([cuts, alone, np.nextafter(alone, -np.inf)])))

    def __len__(self) -> int:
        return len(self.edges) + 1

    def codes(self, column: pl.Series) -> np.ndarray:
        numbers = _floats(column)
        return np.where(np.isnan(numbers), -1, self.edges.searchsorted(numbers))

    def label(self, code: int) -> str:
        low, high, after = (self._edge(code + step) for step in (-1, 0, 1))
        if math.nextafter(low, math.inf) == high:
            return _spell(high)
        if math.isinf(high):
            return f"({_spell(low)},inf)"
        if math.nextafter(high, math.inf) == after:
            return f"({_spell(low)},{_spell(after)})"
        return f"({_spell(low)},{_spell(high)}]"

    def _edge(self, position: int) -> float:
        if 0 <= position < len(self.edges):
            return float(self.edges[position])
        return math.copysign(math.inf, position)


class TableItems:
    """The numbering of a table's items, learnt from one table and applied to any like it."""

    def __init__(self, table: pl.DataFrame, bins: int = DEFAULT_BINS) -> None:
        if bins == 1 or not 0 <= bins <= MAX_BINS:
            raise UsageError(f"bins must be from 2 to {MAX_BINS}, or 0 for none, not {bins}")
        self.columns = table.columns
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            self.coders = list(pool.map(partial(_fit_column, bins=bins), _quoted(table)))
        self.starts = np.cumsum([0, *map(len, self.coders)])

    def encode(self, table: pl.DataFrame) -> np.ndarray:
        """Rows by columns of item numbers; -1 where a cell is empty or its value is new."""
        matrix = np.full((len(self.columns), len(table)), -1, np.int32)
        columns = _quoted(table)

        def encode_column(place: int) -> None:
            codes = self.coders[place].codes(columns[place])
            np.add(codes, int(self.starts[place]), out=matrix[place], where=codes >= 0)

        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            list(pool.map(encode_column, range(len(matrix))))
        return matrix.T

    def name(self, item: int, columns: list[str] | None = None) -> str:
        place = int(self.starts.searchsorted(item, side="right")) - 1
        value = self.coders[place].label(item - int(self.starts[place]))
        return f"{(columns or self.columns)[place]}={value}"


def as_table(data: Any) -> pl.DataFrame:
    """A Polars frame as it is; a pandas frame or a matrix as one."""
    if isinstance(data, pl.DataFrame):
        return data
    import pandas as pd

    frame = pd.DataFrame(data).infer_objects()
    if isinstance(data, np.ndarray):
        frame = frame.add_prefix("x")
    # Arrow takes no column of mixed types, and the codes of a category are no quantities.
    texts = {name: "string" for name, dtype in frame.dtypes.items() if dtype.kind == "O"}
    return pl.DataFrame(frame.astype(texts).rename(columns=str))


def _quoted(table: pl.DataFrame) -> list[pl.Series]:
    """The columns under quoted names: Polars would take `*` or `^a$` for a selector."""
    return [column.alias(repr(column.name)) for column in table]


def _fit_column(column: pl.Series, bins: int) -> Categories | Ranges:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration):
        raise DataError(
            f"column {column.name} holds {column.dtype}, which gives no items: leave it out"
        )
    if column.dtype.is_numeric() and not _are_identifiers(column):
        return Ranges.fit(_floats(column), bins)
    return Categories(column.drop_nulls().unique().cast(pl.String).sort())


def _are_identifiers(column: pl.Series) -> bool:
    """Integers so large are no quantities, and as floats their neighbours would run together."""
    return column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 2**52).any()


def _floats(column: pl.Series) -> np.ndarray:
    try:
        # By way of text, a single-precision 0.1 stays 0.1.
        exact = column.cast(pl.String) if column.dtype == pl.Float32 else column
        return exact.cast(pl.Float64).to_numpy()
    except pl.exceptions.InvalidOperationError as error:
        raise DataError(f"column {column.name} held numbers, and now holds other values") from error


def _spell(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")
