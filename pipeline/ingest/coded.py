"""Columns as codes into their values, so that each value is worked on once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
import polars as pl
import pyarrow as pa

Transform = Callable[[pl.Expr], pl.Expr]


@dataclass(frozen=True)
class Coded:
    """Row i holds values[codes[i]]. Values may be null, repeated or unused."""

    codes: np.ndarray
    values: pl.Series

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        categories = pl.Categories.random()
        coded = texts.cast(pl.String).cast(pl.Categorical(categories))
        distinct = categories.to_series().cast(pl.String)
        codes = coded.to_physical().fill_null(len(distinct)).cast(pl.Int32).to_numpy()
        return cls(codes, distinct.extend_constant(None, 1))

    @classmethod
    def plain(cls, values: pl.Series) -> Self:
        """For columns that hardly repeat."""
        return cls(np.arange(len(values), dtype=np.int32), values)

    @classmethod
    def nulls(cls, size: int) -> Self:
        return cls(np.zeros(size, np.int32), pl.Series([None], dtype=pl.String))

    @property
    def is_empty(self) -> bool:
        return self.values.null_count() == len(self.values)

    def having(self, values: pl.Series) -> "Coded":
        return Coded(self.codes, values)

    def map(self, transform: Transform) -> "Coded":
        return self if self.is_empty else self.having(evaluate(self.values, transform))

    def holds(self, test: Transform) -> np.ndarray:
        return self.spread(evaluate(self.values, test).fill_null(False).to_numpy())

    def spread(self, per_value: np.ndarray) -> np.ndarray:
        return per_value.take(self.codes)

    def take(self, rows: np.ndarray) -> "Coded":
        return Coded(self.codes.take(rows), self.values)

    def dense(self) -> pl.Series:
        return self.values.gather(self.codes)

    def patched(self, rows: np.ndarray, patch: "Coded") -> "Coded":
        codes = self.codes.copy()
        codes[rows] = patch.codes + len(self.values)
        return Coded(codes, pl.concat([self.values, patch.values]))

    def otherwise(self, other: "Coded") -> "Coded":
        """The first value that is not null."""
        if self.is_empty or other.is_empty:
            return other if self.is_empty else self
        rows = np.flatnonzero(self.holds(pl.Expr.is_null))
        return self.patched(rows, other.take(rows)) if len(rows) else self

    def to_arrow(self) -> pa.DictionaryArray:
        """Without unused values, which would carry the text of dropped lines into the file."""
        if self.is_empty:
            return pa.nulls(len(self.codes), pa.dictionary(pa.int32(), pa.large_string()))
        is_used = np.zeros(len(self.values), bool)
        is_used[self.codes] = True
        used = Coded.of(self.values.set(pl.Series(~is_used), None))
        indices = pl.Series(self.spread(used.codes))
        indices = indices.set(indices == len(used.values) - 1, None)
        return pa.DictionaryArray.from_arrays(
            indices.to_arrow(), used.values[:-1].to_arrow(), safe=False
        )


def first_of(columns: list[Coded]) -> Coded:
    return reduce(Coded.otherwise, columns)


def evaluate(values: pl.Series, transform: Transform) -> pl.Series:
    return values.to_frame("value").select(transform(pl.col("value"))).to_series()


def rewrite(values: pl.Series, pattern: str, function: Callable[[str], str | None]) -> pl.Series:
    """Pass the few values that match through Python."""
    matches = values.str.contains(pattern).fill_null(False)
    if not matches.any():
        return values
    few = Coded.of(values.filter(matches))
    results = pl.Series([text and function(text) for text in few.values], dtype=pl.String)
    return values.clone().scatter(matches.arg_true(), few.having(results).dense())
