"""Small operations on arrays that NumPy lacks."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def run_starts(keys: Ints) -> Ints:
    """Where each run of equal keys begins."""
    is_first = np.ones(len(keys), dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    return np.flatnonzero(is_first)


def run_lengths(starts: Ints, total: int) -> Ints:
    return np.diff(starts, append=total)


def tally(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and how often each occurs."""
    if len(keys) and keys.max() < len(keys):
        counts = np.bincount(keys)
        return np.flatnonzero(counts), counts[counts > 0]
    return np.unique(keys, return_counts=True)


def sum_by_key(keys: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the sum of each one's counts."""
    order = np.argsort(keys)
    keys = keys[order]
    starts = run_starts(keys)
    return keys[starts], np.add.reduceat(counts[order], starts)


def find(keys: Ints, wanted: Ints) -> Ints:
    """The index of each wanted key among the sorted keys, or -1."""
    if not len(keys):
        return np.full(wanted.shape, -1)
    index = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[index] == wanted, index, -1)


def expand(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start .. start + length`, one after another."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def largest(table: Floats, count: int) -> tuple[Ints, Floats]:
    """Columns and values of each row's largest entries, ties to the left. Spoils the table."""
    rows = np.arange(len(table))
    columns = np.empty((len(table), count), dtype=np.int64)
    values = np.empty((len(table), count))
    for rank in range(count):
        columns[:, rank] = best = table.argmax(axis=1)
        values[:, rank] = table[rows, best]
        table[rows, best] = -1
    return columns, values


def scramble(values: np.ndarray) -> np.ndarray:
    """SplitMix64's output function, in place."""
    values ^= values >> 30
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> 27
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> 31
    return values


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))
