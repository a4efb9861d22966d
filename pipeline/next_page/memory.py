"""The champion's second stage: memory of the visit.

Visitors go back to pages that they have seen, or avoid them, and leave sooner or later by how long
they have stayed. A multinomial logit corrects the probability of each *slot*: the end, and the
last few distinct pages. All other pages share what is left, in their old proportions.
"""

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.next_page.newton import Slopes, maximise
from pipeline.next_page.visits import EDGE, OTHER, Visits

REMEMBERED = 6
SLOTS = 1 + REMEMBERED
EMPTY = -1
PULL = 10.0
CACHED_CASES = 1024


class Memory:
    """What each case's visit has seen before it. Arrays have a row per slot, a column per case."""

    def __init__(self, visits: Visits, popularity: Floats) -> None:
        self._rarity = np.log(popularity) / 4
        self._symbols, self._steps = symbols, steps = visits.symbols, visits.steps
        here = np.arange(len(symbols))
        start = here - steps
        self._earlier, self._views = _earlier_views(symbols, start)
        self._distinct = _so_far(self._earlier < 0, start)
        self._moves = _so_far(symbols != np.roll(symbols, 1), start)

        # A move-to-front list: a page is pushed down a slot by a view of any page not above it.
        self._positions = np.full((SLOTS, len(symbols)), EMPTY, dtype=np.int32)
        pushes, pushed = np.ones(len(symbols), dtype=bool), here
        for slot in range(1, SLOTS):
            pushed = np.roll(np.maximum.accumulate(np.where(pushes, pushed, EMPTY)), 1)
            pushed[:1] = EMPTY
            self._positions[slot] = pushed = np.where(pushed >= start, pushed, EMPTY)
            pushes &= symbols[pushed] != symbols

    def symbols(self, cases: Ints) -> Ints:
        positions = self._positions[:, cases]
        symbols = np.where(positions == EMPTY, EMPTY, self._symbols[positions])
        symbols[0] = EDGE
        return symbols

    def features(self, cases: Ints, symbols: Ints, chances: Floats) -> np.ndarray:
        """Indexed by slot, feature and case. `chances` are the first stage's, for the slots."""
        steps, latest = self._steps[cases], cases - 1
        positions = self._positions[:, cases].astype(np.int64)
        # The end has no views of its own: it is described by the current page.
        positions[0] = latest
        views, before = self._views[positions], self._earlier[latest]
        gaps = cases - positions
        gaps[:2] = np.minimum(cases - self._positions[2, cases], steps + 1)
        followed = (before >= 0) & (self._symbols[before + 1] == symbols)
        followed[0] = self._symbols[latest] == self._symbols[cases - steps]
        log = np.log(np.maximum(np.arange(steps.max(initial=0) + 2), 1))
        # Logarithms are scaled to a range of a few units, so that one pull suits all weights.
        surprise = np.log(chances + 1e-12) / 4
        length, familiarity = log[steps], log[views]
        columns: list[np.ndarray | int] = [
            1,
            surprise,
            surprise * length,
            np.log(_rest(chances)),
            familiarity,
            familiarity**2 / 4,
            self._rarity[symbols],
            self._rarity[symbols[1]],
            log[gaps.clip(max=len(log) - 1)],
            followed,
            positions == cases - steps,
            self._symbols[positions] == OTHER,
            length,
            length**2 / 4,
            log[self._distinct[cases]],
            log[self._moves[cases]],
            familiarity[1],
        ]
        features = np.empty((SLOTS, len(columns), len(cases)))
        for index, column in enumerate(columns):
            features[:, index] = column
        # Before the second page, the counts already know the whole visit.
        features *= steps > 1
        return features


def correct(weights: Floats, features: np.ndarray, chances: Floats) -> tuple[Floats, Floats]:
    """The slots' new probabilities, and the factor for those of all other pages."""
    boost = np.einsum("sf,sfc->sc", weights.reshape(SLOTS, -1), features)
    raised = chances * np.exp(boost.clip(-30, 30))
    factor = 1 / (raised.sum(axis=0) + _rest(chances))
    return raised * factor, factor


def fit_memory(features: np.ndarray, chances: Floats, came: np.ndarray) -> Floats:
    """`came` marks the slot, if any, that held each case's next symbol."""
    _, width, cases = features.shape
    elsewhere = ~came.any(axis=0)

    def likelihood(weights: Floats) -> tuple[float, Slopes]:
        corrected, factor = correct(weights, features, chances)

        def slopes() -> tuple[Floats, Floats]:
            gradient = np.einsum("sfc,sc->sf", features, came - corrected)
            information = np.zeros((SLOTS * width, SLOTS * width))
            for low in range(0, cases, CACHED_CASES):
                some = features[..., low : low + CACHED_CASES]
                weighted = some * corrected[:, None, low : low + CACHED_CASES]
                flat = weighted.reshape(SLOTS * width, -1)
                information -= flat @ flat.T
                for slot in range(SLOTS):
                    block = slice(slot * width, (slot + 1) * width)
                    information[block, block] += weighted[slot] @ some[slot].T
            return gradient.ravel(), information

        return float(np.log((corrected * came).sum(axis=0) + factor * elsewhere).sum()), slopes

    return maximise(likelihood, np.zeros(SLOTS * width), PULL, cases)


def _rest(chances: Floats) -> Floats:
    return np.maximum(1 - chances.sum(axis=0), 1e-12)


def _earlier_views(symbols: Ints, start: Ints) -> tuple[Ints, Ints]:
    """For each view, where its visit last saw the same page, and how often it has seen it now."""
    keys = start * (symbols.max(initial=0) + 1) + symbols
    order = np.argsort(keys, kind="stable")
    again = np.diff(keys[order], prepend=-1) == 0
    rank = np.arange(len(order))
    earlier, views = np.empty_like(order), np.empty_like(order)
    earlier[order] = np.where(again, np.roll(order, 1), EMPTY)
    views[order] = rank + 1 - np.maximum.accumulate(np.where(again, 0, rank))
    return earlier, views


def _so_far(flags: np.ndarray, start: Ints) -> Ints:
    """How many of the earlier views of each case's visit are flagged."""
    before = np.cumsum(flags) - flags
    return before - before[start]
