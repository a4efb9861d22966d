"""Shortening: drawn patterns are long and rare, and their best subsets are what is wanted."""

import numpy as np

from pipeline.patterns.bitsets import LabelledBitsets, pieces

# Shortening costs the square of the length, so longer patterns first lose their weakest items.
MAX_START_LENGTH = 40
# While scouting, a pattern longer than this loses several items at a step.
UNHURRIED_LENGTH = 8


def shorten_after_scouting(slots: np.ndarray, index: LabelledBitsets) -> np.ndarray:
    """Best removal on a few thousand rows, which tell most items' worth, and then on all."""
    if index.thinned is not index:
        slots, _ = _distinct_rows(shorten_best(_hasten(slots, index.thinned), index.thinned))
    return shorten_best(slots, index)


def shorten_best(
    slots: np.ndarray, index: LabelledBitsets, item_cost: float = 0.0, discount: float = 1.0
) -> np.ndarray:
    """Remove the item whose loss leaves most gain, down to one; return the best pattern passed.

    The best has the highest gain * discount ** length - item_cost * length; ties go to the shorter.
    """

    def worth(gain: np.ndarray, length: np.ndarray | int) -> np.ndarray:
        return gain * discount**length - item_cost * length

    current = _strongest_items(slots, index)
    lengths = (current != index.padding).sum(axis=1)
    best, best_worth = current.copy(), worth(index.gain_of(current), lengths)
    for length in range(lengths.max(initial=0), 1, -1):
        rows = np.flatnonzero(lengths >= length)
        # Paths run together as patterns shrink, and each distinct pattern is weighed once.
        distinct, which = _distinct_rows(current[rows, :length])
        gains = index.gain(_counts_without_each(distinct, index))
        distinct[np.arange(len(distinct)), gains.argmax(axis=1)] = index.padding
        current[rows, :length] = np.sort(distinct, axis=1)[which]
        reached = worth(gains.max(axis=1), length - 1)[which]
        better = reached >= best_worth[rows]
        best[rows[better]], best_worth[rows[better]] = current[rows[better]], reached[better]
    return best


def shorten_randomly(slots: np.ndarray, index: LabelledBitsets, luck: np.ndarray) -> np.ndarray:
    """The thesis's walk: try items in the order of `luck`, and remove each whose loss keeps the
    gain at or above where it began. A miss does not end the walk, and one item always stays.
    """
    current = _strongest_items(slots, index)
    start_gain = index.gain_of(current)
    for column in np.argsort(luck[:, : current.shape[1]], axis=1).T:
        trial = current.copy()
        trial[np.arange(len(trial)), column] = index.padding
        rows = np.flatnonzero((trial != current).any(axis=1) & (trial != index.padding).any(axis=1))
        rows = rows[index.gain_of(trial[rows]) >= start_gain[rows]]
        current[rows] = trial[rows]
    return current


def _hasten(slots: np.ndarray, index: LabelledBitsets) -> np.ndarray:
    """At each step, make half of the removals that are due, the best ones."""
    current = _strongest_items(slots, index)
    for length in range(current.shape[1], UNHURRIED_LENGTH, -1):
        rows = np.flatnonzero(current[:, length - 1] != index.padding)
        patterns = current[rows, :length]
        ranking = np.argsort(-index.gain(_counts_without_each(patterns, index)), kind="stable")
        removals = (length - UNHURRIED_LENGTH + 1) // 2
        np.put_along_axis(patterns, ranking[:, :removals], index.padding, axis=1)
        current[rows, :length] = np.sort(patterns, axis=1)
    return current[:, :UNHURRIED_LENGTH]


def _strongest_items(slots: np.ndarray, index: LabelledBitsets) -> np.ndarray:
    if slots.shape[1] <= MAX_START_LENGTH:
        return slots.copy()
    strength = index.gain(index.counts(index.bits))
    strength[index.padding] = -np.inf
    strongest = np.argsort(-strength[slots], axis=1, kind="stable")[:, :MAX_START_LENGTH]
    return np.sort(np.take_along_axis(slots, strongest, axis=1), axis=1)


def _distinct_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in the order met, and which of them each row is."""
    packed = np.ascontiguousarray(matrix).view(f"V{matrix.itemsize * matrix.shape[1]}")
    firsts: dict[bytes, int] = {}
    first = np.fromiter(map(firsts.setdefault, packed.ravel().tolist(), range(len(matrix))), int)
    is_first = first == np.arange(len(matrix))
    return matrix[is_first], is_first.cumsum()[first] - 1


def _counts_without_each(slots: np.ndarray, index: LabelledBitsets) -> np.ndarray:
    """Counts with each item left out in turn: the AND of all before it and of all after it."""
    count, length = slots.shape
    counts = np.empty((length, count, 2), np.int32)
    for piece in pieces(count, length * index.words // 2):
        bits = index.bits[slots[piece].T]
        without = np.empty_like(bits)
        without[1] = bits[0]
        for place in range(2, length):
            np.bitwise_and(without[place - 1], bits[place - 1], out=without[place])
        after = bits[-1]
        for place in range(length - 2, 0, -1):
            without[place] &= after
            after &= bits[place]
        without[0] = after
        counts[:, piece] = index.counts(without)
    return counts.swapaxes(0, 1)
