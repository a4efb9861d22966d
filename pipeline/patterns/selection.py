"""Choosing few patterns of high gain that lie far apart, and folding those that do not."""

import numpy as np

from pipeline.patterns.bitsets import LabelledBitsets, bit_counts, overlaps

FOLD_SIMILARITY = 0.9


def select_covers(
    slots: np.ndarray, gains: np.ndarray, index: LabelledBitsets, coverage: int, min_share: float
) -> list[list[int]]:
    """Positions of the patterns picked for each of `coverage` covers of the positives.

    The next pick has the highest gain times distance to the nearest earlier pick, of those that
    add to the present cover: a row at least, and `min_share` of all. It is done when none does.
    """
    min_new_rows = max(1, min_share * index.positives)
    covers = index.covers(slots)
    counts = index.counts(covers)
    eligible = np.flatnonzero((gains > 0) & (counts[:, 0] >= min_new_rows))
    covers, gains, supports = covers[eligible], gains[eligible], counts[eligible].sum(axis=1)
    distances = np.ones(len(eligible))
    rounds: list[list[int]] = []
    while len(rounds) < coverage and distances.any():
        rounds.append([])
        uncovered = index.bits[index.padding, : index.split].copy()
        running = np.flatnonzero(distances)
        while len(running):
            pick = running[(gains * distances)[running].argmax()]
            rounds[-1].append(int(eligible[pick]))
            distances = np.minimum(distances, 1 - _cosines(pick, covers, supports))
            uncovered &= ~covers[pick, : index.split]
            new_rows = overlaps(uncovered, covers[running, : index.split])
            running = running[new_rows >= min_new_rows]
    return rounds


def fold(covers: np.ndarray) -> dict[int, list[int]]:
    """For each cover unlike all earlier ones, the later covers that are nearly the same."""
    supports = bit_counts(covers)
    groups = {}
    left = np.arange(len(covers))
    while len(left):
        head, left = left[0], left[1:]
        alike = _cosines(head, covers, supports)[left] >= FOLD_SIMILARITY
        groups[int(head)], left = left[alike].tolist(), left[~alike]
    return groups


def _cosines(position: int, covers: np.ndarray, supports: np.ndarray) -> np.ndarray:
    return overlaps(covers[position], covers) / np.sqrt(supports * float(supports[position]))
