"""Beam search from single items upwards. It finds short patterns that no draw happened to hold."""

import numpy as np

from pipeline.patterns.bitsets import LabelledBitsets, pieces

WIDTH = 20
DEPTH = 3
# Every item is tried alone. Only the commonest and the strongest are tried as additions.
ADDITIONS_OF_EACH_KIND = 200


def search_beam(index: LabelledBitsets, depth: int = DEPTH, width: int = WIDTH) -> np.ndarray:
    """The `width` best patterns met at each length up to `depth`, as slots."""
    singles = index.counts(index.bits[:-1])
    common = np.argsort(-singles[:, 0], kind="stable")[:ADDITIONS_OF_EACH_KIND]
    strong = np.argsort(-index.gain(singles), kind="stable")[:ADDITIONS_OF_EACH_KIND]
    useful = np.flatnonzero(np.bincount(np.append(common, strong)))
    beam, beam_gain = np.full((1, depth), index.padding), np.zeros(1)
    additions, counts = np.arange(len(singles)), singles[None]
    found = []
    for length in range(depth):
        if length:
            additions, counts = useful, _joint_counts(index.covers(beam), useful, index)
        gains = index.gain(counts)
        parents, added = np.nonzero(gains > beam_gain[:, None])
        gains, counts = gains[parents, added], counts[parents, added].astype(np.int64)
        # Equal counts nearly always mean equal covers, which would crowd the beam.
        _, distinct = np.unique(counts[:, 0] << 32 | counts[:, 1], return_index=True)
        best = distinct[np.argsort(-gains[distinct], kind="stable")[:width]]
        beam, beam_gain = beam[parents[best]], gains[best]
        beam[:, length] = additions[added[best]]
        found.append(beam)
        if not len(beam):
            break
    return np.concatenate(found)


def _joint_counts(covers: np.ndarray, additions: np.ndarray, index: LabelledBitsets) -> np.ndarray:
    counts = np.empty((len(covers), len(additions), 2), np.int32)
    for piece in pieces(len(additions), covers.size // 2 + 1):
        counts[:, piece] = index.counts(covers[:, None] & index.bits[additions[piece]])
    return counts
