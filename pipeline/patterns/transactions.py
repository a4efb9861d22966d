"""Records as sets of numbered items, and the interface through which samplers read them."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from pipeline.arrays import expand

BATCH_ROWS = 1 << 16

Pattern = tuple[int, ...]


class Batch(NamedTuple):
    """Consecutive records. Few will be drawn, so they are looked into only on demand."""

    size_bounds: np.ndarray
    # From positions in the batch to those records' exact sizes and their payload.
    fetch: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Source(Protocol):
    def batches(self) -> Iterator[Batch]:
        """One pass over the records."""

    def decode(self, payload: np.ndarray) -> "Transactions":
        """The records behind a payload."""


@dataclass(frozen=True)
class Transactions:
    """Row i holds the next `sizes[i]` of `items`, which are distinct numbers from 0 up."""

    sizes: np.ndarray
    items: np.ndarray

    @classmethod
    def from_matrix(cls, matrix: np.ndarray) -> "Transactions":
        """From rows by attributes, with -1 for missing. No two attributes share an item."""
        present = matrix >= 0
        if present.all():
            return cls(np.full(len(matrix), matrix.shape[1]), matrix.ravel())
        return cls(present.sum(axis=1), matrix[present])

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> "Transactions":
        sizes = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(sizes, np.fromiter(chain.from_iterable(rows), np.int64, sizes.sum()))

    @classmethod
    def concatenate(cls, parts: Iterable["Transactions"]) -> "Transactions":
        sizes, items = zip(*((part.sizes, part.items) for part in parts), strict=True)
        return cls(np.concatenate(sizes), np.concatenate(items))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def offsets(self) -> np.ndarray:
        return np.concatenate([[0], self.sizes.cumsum()])

    def owners(self) -> np.ndarray:
        """The row of each of `items`."""
        return np.arange(len(self)).repeat(self.sizes)

    def supports(self) -> np.ndarray:
        """How many rows hold each item. Unlike bincount, this makes no 64-bit copy of them."""
        supports = np.zeros(self.items.max(initial=0) + 1, np.int64)
        np.add.at(supports, self.items, 1)
        return supports

    def take(self, rows: np.ndarray) -> "Transactions":
        sizes = self.sizes[rows]
        if len(rows) and self.sizes.min() == self.sizes.max():
            return Transactions(sizes, self.items.reshape(len(self), sizes[0])[rows].ravel())
        return Transactions(sizes, self.items[expand(self.offsets[rows], sizes)])

    def keep(self, wanted: np.ndarray) -> "Transactions":
        """The same rows with only the wanted ones of `items`."""
        kept = np.flatnonzero(wanted)
        return Transactions(np.diff(kept.searchsorted(self.offsets)), self.items[kept])

    def shared_with(self, others: "Transactions") -> np.ndarray:
        """For each of `items`, whether the row of `others` at the same position holds it too."""
        span = int(max(self.items.max(initial=0), others.items.max(initial=0))) + 1
        present = np.append(np.sort(others.owners() * span + others.items), -1)
        sought = self.owners() * span + self.items
        return present[present[:-1].searchsorted(sought)] == sought

    def tuples(self) -> list[Pattern]:
        items = self.items.tolist()
        return [tuple(sorted(items[start:end])) for start, end in pairwise(self.offsets.tolist())]

    def batches(self) -> Iterator[Batch]:
        for start in range(0, len(self), BATCH_ROWS):

            def fetch(positions: np.ndarray, start: int = start) -> tuple[np.ndarray, np.ndarray]:
                return self.sizes[start + positions], start + positions

            yield Batch(self.sizes[start : start + BATCH_ROWS], fetch)

    def decode(self, payload: np.ndarray) -> "Transactions":
        return self.take(payload)


def decoded_batches(source: Source) -> Iterator[Transactions]:
    for batch in source.batches():
        _, payload = batch.fetch(np.arange(len(batch.size_bounds)))
        yield source.decode(payload)


class ItemNumbering:
    """Numbers items as it meets them."""

    def __init__(self) -> None:
        self.numbers: dict[Any, int] = defaultdict(count().__next__)

    def encode(self, records: Iterable[Iterable[Hashable]]) -> Transactions:
        sizes, items = array("q"), array("q")
        for record in map(dict.fromkeys, records):
            sizes.append(len(record))
            items.extend(map(self.numbers.__getitem__, record))
        return Transactions(np.asarray(sizes), np.asarray(items))


Rows = Transactions | np.ndarray


def as_transactions(rows: Rows) -> Transactions:
    return rows if isinstance(rows, Transactions) else Transactions.from_matrix(rows)
