"""Attributes as small whole numbers. Values and bins are learned from training rows alone."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.attributes.columns import as_coded, codes_of, numbers_in
from pipeline.attributes.items import missing_item, range_item
from pipeline.attributes.names import PREFIX
from pipeline.patterns.transactions import Pattern

ABSENT, RARE, FIRST_VALUE = 0, 1, 2
"""Codes. A value that training did not see counts as one of the rare ones."""
LEAST_COUNT = 3
MOST_VALUES = 1000

Codes = list[np.ndarray]
"""One array for each attribute of a vocabulary, with a code for each row."""


@dataclass(frozen=True)
class Attribute:
    name: str
    values: Sequence[str] = ()
    edges: Sequence[float] | None = None
    """Where the bins of a number meet."""

    @property
    def size(self) -> int:
        return FIRST_VALUE + (len(self.values) if self.edges is None else len(self.edges) + 1)

    def items(self) -> list[str]:
        if self.edges is None:
            return [f"{self.name}={value}" for value in self.values]
        spans = pairwise([-math.inf, *self.edges, math.inf])
        return [range_item(self.name, low, high) for low, high in spans]

    def encode(self, rows: pa.Table) -> np.ndarray:
        if PREFIX + self.name not in rows.column_names:
            return np.full(len(rows), ABSENT, np.int16)
        column = as_coded(rows[PREFIX + self.name])
        if self.edges is None:
            places = pc.index_in(column.dictionary, self._value_set).fill_null(-1).to_numpy()
        else:
            numbers = numbers_in(column.dictionary)
            places = np.where(np.isnan(numbers), -1, np.searchsorted(self.edges, numbers, "right"))
        return np.append(places + FIRST_VALUE, ABSENT).astype(np.int16).take(codes_of(column))

    def code(self, value: str | None) -> int:
        """What `encode` gives a row with this value."""
        if self.edges is None or value is None:
            return self.codes.get(value, RARE)
        number = _number(value)
        return RARE if math.isnan(number) else FIRST_VALUE + bisect_right(self.edges, number)

    @cached_property
    def codes(self) -> dict[str | None, int]:
        return {None: ABSENT} | {value: code for code, value in enumerate(self.values, FIRST_VALUE)}

    def extended(self, later: "Attribute") -> "Attribute":
        """With the values that `later` adds. Every code keeps its meaning."""
        values = list(dict.fromkeys([*self.values, *later.values]))
        return replace(self, values=values[: 10 * MOST_VALUES])

    @cached_property
    def _value_set(self) -> pa.Array:
        return pa.array(self.values, pa.string())


class Vocabulary:
    """An item's id is its attribute's offset plus its code."""

    def __init__(self, attributes: Iterable[Attribute]) -> None:
        self.attributes = list(attributes)
        self.sizes = [attribute.size for attribute in self.attributes]
        self.offsets = np.cumsum([0, *self.sizes])[:-1]

    @classmethod
    def learn(cls, rows: pa.Table, names: Iterable[str], bins: Mapping[str, int]) -> "Vocabulary":
        """Attributes that do not vary are left out. `bins` tells which are numbers."""
        learned = (learn_attribute(rows, name, bins.get(name)) for name in sorted(names))
        return cls(attribute for attribute, varies in learned if varies)

    @classmethod
    def from_json(cls, stored: Sequence[Sequence[Any]]) -> "Vocabulary":
        return cls(Attribute(*fields) for fields in stored)

    def to_json(self) -> list[list[Any]]:
        return [[one.name, one.values, one.edges] for one in self.attributes]

    def encode(self, rows: pa.Table) -> Codes:
        return [attribute.encode(rows) for attribute in self.attributes]

    def transactions(self, codes: Codes, *, with_missing: bool = False) -> np.ndarray:
        """Rows of item ids, as the miner takes them. A rare value is no item."""
        matrix = np.column_stack(codes)
        is_no_item = matrix == RARE if with_missing else matrix < FIRST_VALUE
        return np.where(is_no_item, -1, matrix + self.offsets.astype(np.int32))

    def spell(self, pattern: Pattern) -> list[str]:
        return [self._items[item] for item in pattern]

    def parse(self, items: Iterable[str]) -> Pattern:
        """The pattern of those items that are known here."""
        return tuple(sorted(self._ids[item] for item in items if item in self._ids))

    def covers(self, pattern: Pattern, codes: Codes) -> np.ndarray:
        attribute, code = self._conditions[pattern[0]]
        cover = codes[attribute] == code
        for attribute, code in (self._conditions[item] for item in pattern[1:]):
            cover &= codes[attribute] == code
        return cover

    @cached_property
    def _items(self) -> dict[int, str]:
        return {
            int(offset) + code: item
            for attribute, offset in zip(self.attributes, self.offsets, strict=True)
            for code, item in (
                (ABSENT, missing_item(attribute.name)),
                *enumerate(attribute.items(), FIRST_VALUE),
            )
        }

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {item: number for number, item in self._items.items()}

    @cached_property
    def _conditions(self) -> list[tuple[int, int]]:
        return [(place, code) for place, size in enumerate(self.sizes) for code in range(size)]


def learn_attribute(rows: pa.Table, name: str, bins: int | None) -> tuple[Attribute, bool]:
    """The attribute, and whether it tells any of these rows apart."""
    if rows[PREFIX + name].null_count == len(rows):
        return Attribute(name, edges=[] if bins else None), False
    column = as_coded(rows[PREFIX + name])
    codes = codes_of(column)
    counts = np.bincount(codes, minlength=len(column.dictionary) + 1)[:-1]
    if bins:
        numbers = numbers_in(column.dictionary).repeat(counts)
        numbers = np.sort(numbers[np.isfinite(numbers)])
        cuts = numbers[np.arange(1, bins) * len(numbers) // bins] if len(numbers) else numbers
        # Where one value fills several bins, what lies above it starts a bin of its own.
        above = np.searchsorted(numbers, cuts[:-1][cuts[:-1] == cuts[1:]], "right")
        edges = np.union1d(cuts, numbers[above[above < len(numbers)]])
        edges = edges[edges > numbers.min(initial=math.inf)]
        return Attribute(name, edges=edges.tolist()), bool(len(edges) or column.null_count)
    # Models outlive their visitors, so they may hold no text that only one of them had.
    is_shared = _is_shared(codes, rows["visitor_id"].to_numpy(), len(counts) + 1)[:-1]
    common = np.flatnonzero((counts >= LEAST_COUNT) & is_shared)
    ranked = sorted(
        zip((-counts[common]).tolist(), column.dictionary.take(common).to_pylist(), strict=True)
    )
    values = [value for _, value in ranked[:MOST_VALUES]]
    return Attribute(name, values), bool(values) and counts.max() < len(rows)


def _is_shared(codes: np.ndarray, visitors: np.ndarray, size: int) -> np.ndarray:
    """For each code, whether more than one visitor has it."""
    one_of_them = np.zeros(size, visitors.dtype)
    one_of_them[codes] = visitors
    return np.bincount(codes, visitors != one_of_them.take(codes), size) > 0


@lru_cache(4096)
def _number(text: str) -> float:
    return float(numbers_in(pa.array([text]))[0])
