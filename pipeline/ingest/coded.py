"""Columns as codes into their values, so that each value is worked on once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Self, cast

import numpy as np
import polars as pl
import pyarrow as pa

POLARS_FROM_ROWS = 20_000
TEXT = pa.dictionary(pa.int32(), pa.large_string())

Transform = Callable[[pl.Expr], pl.Expr]


@dataclass(frozen=True)
class Coded:
    """Row i holds values[codes[i]]. Values may be null, repeated or unused."""

    codes: np.ndarray
    values: pl.Series

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        """Each value once, with null last."""
        if texts.null_count() == len(texts):
            return cls.nulls(len(texts))
        texts = texts.cast(pl.String)
        # Polars takes milliseconds to set up, and is then several times as quick.
        if len(texts) < POLARS_FROM_ROWS:
            physical = pl.Series(texts.to_arrow().dictionary_encode().indices)
        else:
            physical = texts.cast(pl.Categorical(pl.Categories.random())).to_physical()
        count = cast(int, physical.max()) + 1
        codes = physical.cast(pl.Int32).fill_null(count).to_numpy()
        examples = np.zeros(count + 1, np.uint32)
        examples[codes] = np.arange(len(codes), dtype=np.uint32)
        return cls(codes, texts.gather(examples[:count]).extend_constant(None, 1))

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
        return Coded(codes, pl.concat([self.values.cast(patch.values.dtype), patch.values]))

    def blanked(self, is_blank: np.ndarray) -> "Coded":
        if self.is_empty:
            return self
        codes = np.where(is_blank, np.int32(len(self.values)), self.codes)
        return Coded(codes, self.values.extend_constant(None, 1))

    def otherwise(self, other: "Coded") -> "Coded":
        """The first value that is not null."""
        if self.is_empty or other.is_empty:
            return other if self.is_empty else self
        rows = np.flatnonzero(self.holds(pl.Expr.is_null))
        return self.patched(rows, other.take(rows)) if len(rows) else self

    def to_arrow(self) -> pa.DictionaryArray:
        """Without unused values, which would carry the text of dropped lines into the file."""
        if self.is_empty:
            return pa.nulls(len(self.codes), TEXT)
        if len(self.values) == 1:
            return pa.DictionaryArray.from_arrays(self.codes, self.values.to_arrow(), safe=False)
        codes = self.codes.astype(np.intp)
        is_used = np.zeros(len(self.values), bool)
        is_used[codes] = True
        used = self.values.filter(is_used).to_arrow().dictionary_encode()
        recoded = np.zeros(len(self.values), np.int32)
        recoded[is_used] = pl.Series(used.indices).fill_null(-1).to_numpy()
        indices = recoded.take(codes)
        is_valid = np.packbits(indices >= 0, bitorder="little") if used.null_count else None
        buffers = [None if is_valid is None else pa.py_buffer(is_valid), pa.py_buffer(indices)]
        return pa.DictionaryArray.from_buffers(TEXT, len(indices), buffers, used.dictionary)


def first_of(columns: list[Coded]) -> Coded:
    return reduce(Coded.otherwise, columns)


def evaluate(values: pl.Series, transform: Transform) -> pl.Series:
    return values.to_frame("value").select(transform(pl.col("value"))).to_series()


def rewrite(values: pl.Series, pattern: str, function: Callable[[str], str | None]) -> pl.Series:
    """Pass the few values that match through Python."""
    if values.null_count() == len(values) or not (matches := values.str.contains(pattern)).any():
        return values
    few = Coded.of(values.filter(matches))
    results = pl.Series([text and function(text) for text in few.values.to_list()], dtype=pl.String)
    return values.clone().scatter(matches.arg_true(), few.having(results).dense())
