"""Records as sets of numbered items, and the interface through which samplers read them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple, Protocol

import numpy as np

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
    """Row i holds the next `sizes[i]` of `items`. Items are numbered from 0, and distinct in a row."""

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

    def take(self, rows: np.ndarray) -> "Transactions":
        sizes = self.sizes[rows]
        if len(rows) and self.sizes.min() == self.sizes.max():
            return Transactions(sizes, self.items.reshape(len(self), sizes[0])[rows].ravel())
        shifts = (self.offsets[rows] - sizes.cumsum() + sizes).repeat(sizes)
        return Transactions(sizes, self.items[shifts + np.arange(len(shifts))])

    def keep(self, wanted: np.ndarray) -> "Transactions":
        """The same rows with only the wanted ones of `items`."""
        kept = np.flatnonzero(wanted)
        return Transactions(np.diff(kept.searchsorted(self.offsets)), self.items[kept])

    def found_in(self, others: "Transactions") -> np.ndarray:
        """Whether each row is a subset of the row of `others` at the same position."""
        span = int(max(self.items.max(initial=0), others.items.max(initial=0))) + 1
        present = np.append(np.sort(others.owners() * span + others.items), -1)
        sought = self.owners() * span + self.items
        return self.keep(present[present[:-1].searchsorted(sought)] != sought).sizes == 0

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


Rows = Transactions | np.ndarray


def as_transactions(rows: Rows) -> Transactions:
    return rows if isinstance(rows, Transactions) else Transactions.from_matrix(rows)
