"""Attributes as small whole numbers. Values and bins are learned from training rows alone."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.attributes.columns import as_coded, codes_of, numbers_in
from pipeline.attributes.items import range_item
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

    def encode(self, rows: pa.Table) -> Codes:
        return [attribute.encode(rows) for attribute in self.attributes]

    def transactions(self, codes: Codes) -> np.ndarray:
        """Rows of item ids, as the miner takes them. Absent and rare values are no items."""
        matrix = np.column_stack(codes)
        return np.where(matrix < FIRST_VALUE, -1, matrix + self.offsets.astype(np.int32))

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
            for code, item in enumerate(attribute.items(), FIRST_VALUE)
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
    counts = np.bincount(codes_of(column), minlength=len(column.dictionary) + 1)[:-1]
    if bins:
        numbers = numbers_in(column.dictionary).repeat(counts)
        numbers = np.sort(numbers[np.isfinite(numbers)])
        cuts = numbers[np.arange(1, bins) * len(numbers) // bins] if len(numbers) else numbers
        # Where one value fills several bins, what lies above it starts a bin of its own.
        above = np.searchsorted(numbers, cuts[:-1][cuts[:-1] == cuts[1:]], "right")
        edges = np.union1d(cuts, numbers[above[above < len(numbers)]])
        edges = edges[edges > numbers.min(initial=math.inf)]
        return Attribute(name, edges=edges.tolist()), bool(len(edges) or column.null_count)
    common = np.flatnonzero(counts >= LEAST_COUNT)
    ranked = sorted(
        zip((-counts[common]).tolist(), column.dictionary.take(common).to_pylist(), strict=True)
    )
    values = [value for _, value in ranked[:MOST_VALUES]]
    return Attribute(name, values), bool(values) and counts.max() < len(rows)
