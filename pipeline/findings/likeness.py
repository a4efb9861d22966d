"""Comparing a group with like landings: those of the same place and the same earlier findings."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, rel_entr

from pipeline.attributes.items import attribute_of
from pipeline.findings.landings import Landings, numbered
from pipeline.patterns.statistics import Z_95

PLACES = {"host": "host", "entry_page": "entry_page", "entry_folder": "entry_page"}
"""The attributes that say where a landing is, and the part of the place that each speaks of."""
FEWEST_OF_A_PLACE = 5
"""Rarer hosts and pages count as one."""
MOST_PER_LIKE_LANDING = 5
"""For how many of a group's landings one like landing may stand."""


@dataclass(frozen=True)
class Excess:
    """How much more a group gave than as many like landings, and the standard error of that."""

    amount: float
    error: float

    @property
    def low(self) -> float:
        return self.amount - Z_95 * self.error

    @property
    def high(self) -> float:
        return self.amount + Z_95 * self.error

    def is_clear(self, sign: int) -> bool:
        return sign * self.amount > Z_95 * self.error


class Strata:
    """Landings in sets of like ones. Groups are compared with the others of each set."""

    def __init__(self, landings: Landings, codes: np.ndarray) -> None:
        self._landings, self._codes = landings, codes
        self._sizes = self._sums(None)
        self._rates = self._sums(landings.reached) / self._sizes

    @cached_property
    def chances(self) -> np.ndarray:
        """For each row, the share of its stratum's rows that reached the goal."""
        return self._rates.take(self._codes)

    def matched(self, most: int) -> np.ndarray:
        """Up to so many rows of each class, with about the same odds in every stratum."""
        reached, (positives, negatives) = self._landings.reached, self._landings.sample.counts
        odds = self.chances * negatives, (1 - self.chances) * positives
        kept = np.where(reached, _over(odds[1], odds[0]), _over(odds[0], odds[1]))
        is_kept = np.random.default_rng(0).random(len(reached)) < kept
        return np.concatenate([np.flatnonzero(is_kept & c)[:most] for c in (reached, ~reached)])

    def surprise(self, members: np.ndarray) -> float:
        """The chi-square of Mantel and Haenszel; below 0 if the group reaches the goal less often.

        It overstates what a few cases of a rare goal prove, so it is scaled by how the
        likelihood ratio of the whole table relates to Pearson's statistic.
        """
        rows, sizes, rates = np.flatnonzero(members), self._sizes, self._rates
        inside = np.bincount(self._codes[rows], minlength=len(sizes))
        spreads = inside * (sizes - inside) * rates * (1 - rates) / np.maximum(sizes - 1, 1)
        if not spreads.any():
            return 0.0
        gap = np.count_nonzero(self._landings.reached[rows]) - (inside * rates).sum()
        used = spreads > 0
        sides, outcomes = np.array([inside, sizes - inside]), np.array([rates, 1 - rates])
        expected = np.einsum("is,js->ij", sides[:, used], outcomes[:, used])
        observed = np.maximum(expected + gap * np.array([[1, -1], [-1, 1]]), 0)
        ratio = 2 * rel_entr(observed, expected).sum()
        return math.copysign(ratio / (1 / expected).sum() / spreads.sum(), gap)

    def design_effect(self, members: np.ndarray) -> float:
        """What `surprise` must be divided by, since addresses come back."""
        shares = (self._sums(members) / self._sizes).take(self._codes)
        residuals = self._landings.reached - self.chances
        return self._landings.design_effect((members - shares) * residuals)

    def compared(self, members: np.ndarray) -> float:
        """How many of the group's landings have like landings."""
        return float(self._sides(members, self._landings.weights)[2].sum())

    def excess(
        self, members: np.ndarray, among: np.ndarray | bool = True, worth: np.ndarray | None = None
    ) -> Excess:
        """In goals, or in their `worth`, counting only the rows `among`."""
        landings, codes = self._landings, self._codes
        weights, outcome = landings.weights * among, landings.reached if worth is None else worth
        inside, outside, compared = self._sides(members, weights)
        up, down, size = _over(compared, inside), _over(compared, outside), inside + outside
        parts = weights * np.where(members, up.take(codes), -down.take(codes))
        residuals = outcome - _over(self._sums(weights * outcome), size).take(codes)
        amount = float((parts * residuals).sum())
        # Landings of one address count as one draw. But a group that never reached the goal
        # shows no scatter, so the variance is at least that of a group that does not differ.
        effect = amount / (compared.sum() or 1) * (members - _over(inside, size).take(codes))
        by_address = np.square(np.bincount(landings.addresses, parts * (residuals - effect))).sum()
        scatter = _over(self._sums(np.square(weights * residuals)), size)
        by_chance = (compared * (up + down) * scatter).sum()
        return Excess(amount, math.sqrt(max(by_address, by_chance)))

    def _sides(self, members: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each stratum, the landings in the group, outside it, and in it with like ones."""
        inside, outside = self._sums(weights * members), self._sums(weights * ~members)
        return inside, outside, np.minimum(inside, MOST_PER_LIKE_LANDING * outside)

    def _sums(self, values: np.ndarray | None) -> np.ndarray:
        return np.bincount(self._codes, values)


class Likeness:
    """What makes landings alike: their place, and which of the findings so far they match."""

    def __init__(self, landings: Landings) -> None:
        self._landings = landings
        self._places = {part: _without_rare(landings.column(part)[1]) for part in PLACES.values()}
        self._marks = np.zeros(len(landings), np.int64)
        self._strata: dict[tuple[str, ...], Strata] = {}

    def allow_for(self, items: Sequence[str]) -> None:
        self._marks = numbered(2 * self._marks + self._landings.matching(items))
        self._strata = {}

    def strata(self, items: Iterable[str] = ()) -> Strata:
        """A pattern that names only places is compared with other places."""
        named = {PLACES.get(attribute_of(item)) for item in items}
        shared = tuple(part for part in self._places if None in named or part not in named)
        if shared not in self._strata:
            codes = self._marks
            for part in shared:
                codes = numbered(codes << 32 | self._places[part])
            self._strata[shared] = Strata(self._landings, codes)
        return self._strata[shared]


def log_chance(surprise: float) -> float:
    """Of so large a chi-square, if the group does not differ."""
    return math.log(2) + float(log_ndtr(-math.sqrt(abs(surprise))))


def _without_rare(codes: np.ndarray) -> np.ndarray:
    return np.where(np.bincount(codes).take(codes) < FEWEST_OF_A_PLACE, 0, codes + 1)


def _over(amounts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.divide(amounts, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
