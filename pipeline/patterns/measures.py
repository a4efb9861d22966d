"""The two steps of direct sampling: what a record weighs, and which subset it then gives."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pipeline.errors import DataError, UsageError
from pipeline.patterns.transactions import Transactions

MEASURES = ("frequency", "area", "discriminativity")
# Draws become patterns a block at a time, so that long records do not multiply the memory.
BLOCK_ITEMS = 1 << 21
MAX_DRAWN_ITEMS = 500_000_000


class NoPatternError(DataError):
    """Every pattern has measure 0."""


@dataclass(frozen=True)
class SubsetLaw:
    """Weighs each non-empty subset of at most `max_length` items: by 1, or by its length."""

    by_length: bool = False
    max_length: int | None = None

    def log_weights(self, sizes: np.ndarray) -> np.ndarray:
        """The logarithm of the weight of all the subsets of records of these sizes."""
        occurring = np.flatnonzero(np.bincount(sizes))
        table = np.empty(sizes.max(initial=0) + 1)
        table[occurring] = [_log_weight(self, size) for size in occurring.tolist()]
        return table[sizes]

    def length_log_weights(self, size: int) -> np.ndarray:
        """The same for one record, split by the subsets' lengths 1, 2, ..."""
        lengths = np.arange(1, min(size, self.max_length or size) + 1)
        log_binomials = np.log((size - lengths + 1) / lengths).cumsum()
        return log_binomials + np.log(lengths) if self.by_length else log_binomials

    def draw_subsets(self, records: Transactions, random: np.random.Generator) -> Transactions:
        """One subset of each record, in proportion to its weight."""
        chosen = np.empty(len(records.items), bool)
        by_size = np.argsort(records.sizes, kind="stable")
        for rows in np.split(by_size, np.flatnonzero(np.diff(records.sizes[by_size])) + 1):
            size = int(records.sizes[rows[0]])
            chances = np.exp(self.length_log_weights(size) - _log_weight(self, size))
            lengths = 1 + random.choice(len(chances), len(rows), p=chances / chances.sum())
            places = np.arange(size)
            marks = random.permuted(places < lengths[:, None], axis=1)
            chosen[records.offsets[rows, None] + places] = marks
        return records.keep(chosen)


def blocks(sizes: np.ndarray) -> list[np.ndarray]:
    """Positions of the draws, in runs of about BLOCK_ITEMS items."""
    ends = sizes.cumsum()
    if ends[-1] > MAX_DRAWN_ITEMS:
        raise UsageError(
            f"the records drawn hold {ends[-1]:,} items, over the limit of {MAX_DRAWN_ITEMS:,}: "
            "ask for fewer draws"
        )
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(ends // BLOCK_ITEMS)) + 1)


@lru_cache(maxsize=1 << 16)
def _log_weight(law: SubsetLaw, size: int) -> float:
    if not size:
        return -math.inf
    if law.max_length and law.max_length < size:
        return float(np.logaddexp.reduce(law.length_log_weights(size)))
    if law.by_length:
        return math.log(size) + (size - 1) * math.log(2)
    return size * math.log(2) + math.log1p(-(0.5**size))
