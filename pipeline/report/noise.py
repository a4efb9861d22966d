"""Whether a figure differs between two sets of days by more than noise.

A day's figure is its period's level, plus an effect of the weekday, plus chance, plus a scatter
that every real site has from day to day. That is a linear mixed model, in which missing days and
unequal periods need no case of their own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

import numpy as np

STANDARD_ERRORS = 2.7
"""A comparison tests three figures, and under one in twenty may cross the line by chance."""
SCATTERS = np.geomspace(1, 8, 10)
"""In multiples of a figure's least scatter. Days that differ by more have really changed."""
WEEKDAY_EFFECT, WEEKEND_EFFECT = 2, 7
"""Their likely sizes, in the same unit, before the days have shown them."""
CLIP, CLIPPED_VARIANCE = 1.25, 0.662
"""Huber's scale: a normal residual that is clipped there has this variance."""
ODD_DAY, MOST_ODD_DAYS = 3, 3

Verdict = Literal["unknown", "noise", "up", "down"]


class Reading(NamedTuple):
    day: date
    value: float
    variance: float
    """Of chance alone."""
    weight: float = 1
    """In its period's figure."""


@dataclass(frozen=True)
class Movement:
    value: float | None
    verdict: Verdict = "unknown"
    usual: float | None = None
    """What the earlier level would give on these weekdays. Noise runs from `low` to `high`."""
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, value: float, change: float, margin: float, most: float = np.inf) -> "Movement":
        verdict: Verdict = "noise" if abs(change) <= margin else "up" if change > 0 else "down"
        limits = np.clip(value - change + np.array([0, -margin, margin]), 0, most)
        # The last digits depend on the machine.
        return cls(value, verdict, *(float(f"{limit:.8g}") for limit in limits))

    @property
    def moved(self) -> bool:
        return self.verdict in ("up", "down")

    @property
    def change(self) -> float | None:
        """As a share of the usual."""
        return self.value / self.usual - 1 if self.usual and self.value is not None else None


def difference(
    before: Sequence[Reading],
    after: Sequence[Reading],
    others: Sequence[Reading],
    least_scatter: float,
) -> tuple[float, float]:
    """By how much the mean has changed, weekdays allowed for, and by how much noise may move it.

    `others` are further days, which show only the weekdays' effects and the scatter.
    """
    weeks = [2 + abs(before[0].day - one.day).days // 7 for one in others]
    levels = np.array([0] * len(before) + [1] * len(after) + weeks)
    days = np.array(
        [
            (
                one.value / least_scatter,
                one.variance / least_scatter**2,
                one.weight,
                one.day.weekday(),
            )
            for one in (*before, *after, *others)
        ]
    )
    fit = ordinary = _Fit(days, levels)
    scatter, residuals = fit.scatter()
    # The oddest day goes first, since it makes the others of its period look odd too.
    for _ in range(MOST_ODD_DAYS):
        if residuals.max() > ODD_DAY:
            days, levels = (np.delete(one, residuals.argmax(), axis=0) for one in (days, levels))
            ordinary = _Fit(days, levels)
            scatter, residuals = ordinary.scatter()
    # A spike is part of its week's total, but no part of what is usual for a day.
    fit = ordinary if len(after) == 1 else fit
    change, error = fit.change(scatter)
    return change * least_scatter, STANDARD_ERRORS * error * least_scatter


class _Fit:
    """In units of the least scatter. Level 0 is the earlier period, and level 1 the later."""

    def __init__(self, days: np.ndarray, levels: np.ndarray) -> None:
        self.values, self.chance, self.weights, weekdays = days.T
        self.design = (levels[:, None] == np.unique(levels)).astype(float)
        weekend = weekdays > 4
        self.effects = WEEKDAY_EFFECT**2 * (weekdays[:, None] == weekdays)
        self.effects += WEEKEND_EFFECT**2 * (weekend[:, None] == weekend)

    def scatter(self) -> tuple[float, np.ndarray]:
        """The least scatter that the days bear out, and each day's residual in its errors."""
        has_company = self.design @ self.design.sum(axis=0) > 1
        # One odd day proves no scatter.
        allowed = CLIPPED_VARIANCE * has_company.sum() + CLIP**2
        for scatter in SCATTERS:
            leftover = self._leftover(scatter)
            errors = np.sqrt(np.where(has_company, leftover.diagonal(), np.inf))
            residuals = np.abs(leftover @ self.values) / errors
            if np.square(residuals.clip(0, CLIP)).sum() <= allowed:
                break
        # Few days may well hide a larger scatter.
        days, levels = self.design.shape
        return min(scatter * (1 + 4 / (1 + days - levels)), SCATTERS[-1]), residuals.round(6)

    def change(self, scatter: float) -> tuple[float, float]:
        """The difference of the two means, less what the weekdays predict of it; and its error."""
        before, after = (self.design[:, :2] * self.weights[:, None]).T
        contrast = after / after.sum() - before / before.sum()
        contrast -= self._leftover(scatter) @ self.effects @ contrast
        variance = contrast @ self._covariance(scatter) @ contrast
        return float(contrast @ self.values), float(np.sqrt(variance))

    def _covariance(self, scatter: float) -> np.ndarray:
        return self.effects + np.diag(self.chance + scatter**2)

    def _leftover(self, scatter: float) -> np.ndarray:
        """The precision that is left once the levels are fitted."""
        precision = np.linalg.inv(self._covariance(scatter))
        spent = precision @ self.design
        return precision - spent @ np.linalg.solve(self.design.T @ spent, spent.T)
