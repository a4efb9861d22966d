"""Choosing few patterns of high gain that lie far apart, and folding those that do not."""

import numpy as np

from pipeline.patterns.bitsets import LabelledBitsets, bit_counts, similarity

MAX_PICKS_PER_COVER = 50
FOLD_SIMILARITY = 0.9


def select_covers(slots: np.ndarray, index: LabelledBitsets, coverage: int) -> list[list[int]]:
    """Positions of the patterns picked for each of `coverage` covers of the positives.

    The next pick has the highest gain times distance to the nearest earlier pick, of those that
    add a positive to the present cover. A cover is done when none does.
    """
    covers = index.covers(slots)
    gains, supports = index.gain(index.counts(covers)), bit_counts(covers)
    distances = np.ones(len(slots))
    compared = np.zeros(len(slots), int)
    picked: list[int] = []
    rounds = []
    for _ in range(coverage):
        start = len(picked)
        uncovered = index.bits[index.padding, : index.split].copy()
        running = np.flatnonzero((gains > 0) & (distances > 0))
        while len(running) and len(picked) - start < MAX_PICKS_PER_COVER:
            # Distances only fall, so they are brought up to date only for the leaders.
            leaders = running[np.argsort(-(gains * distances)[running], kind="stable")[:16]]
            if compared[leaders[0]] < len(picked):
                for pick in picked[compared[leaders].min() :]:
                    near = similarity(covers[pick], covers[leaders], supports[leaders])
                    distances[leaders] = np.minimum(distances[leaders], 1 - near)
                compared[leaders] = len(picked)
                running = running[distances[running] > 0]
                continue
            pick = int(leaders[0])
            picked.append(pick)
            distances[pick] = 0
            uncovered &= ~covers[pick, : index.split]
            words = np.flatnonzero(uncovered)
            running = running[(covers[running[:, None], words] & uncovered[words]).any(axis=1)]
        rounds.append(picked[start:])
    return rounds


def fold(covers: np.ndarray) -> dict[int, list[int]]:
    """For each cover unlike all earlier ones, the later covers that are nearly the same."""
    supports = bit_counts(covers)
    groups = {}
    left = np.arange(len(covers))
    while len(left):
        head, left = left[0], left[1:]
        alike = similarity(covers[head], covers[left], supports[left]) >= FOLD_SIMILARITY
        groups[int(head)], left = left[alike].tolist(), left[~alike]
    return groups
