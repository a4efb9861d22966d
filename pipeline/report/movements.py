"""Whether a figure differs from that of recent days by more than noise."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

from pipeline.patterns.statistics import Z_95
from pipeline.report.ranking import stated_ranking
from pipeline.report.summary import Summary
from pipeline.report.uncertainty import rate_error

USUAL_DAYS = 7
STANDARD_ERRORS = 3
# The median distance between two normal draws is 0.954 standard deviations.
DEVIATIONS_PER_STEP = 1 / 0.954
# On a busy site chance is tiny, yet no two days are alike: a figure has at least this much noise.
COUNT_NOISE, RELATIVE_RATE_NOISE, AUC_NOISE = 0.08, 0.02, 0.005
# One earlier day tells nothing of how much days differ.
FIRST_COUNT_NOISE = 0.25

Reading = tuple[float, float]
"""A figure and its standard error."""
Reader = Callable[[Summary], Reading | None]


@dataclass(frozen=True)
class Movement:
    value: float | None
    verdict: Literal["unknown", "noise", "weekday", "up", "down"] = "unknown"
    """Weekday: unlike the last days, but like the same day of earlier weeks."""
    usual: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def moved(self) -> bool:
        return self.verdict in ("up", "down")


def comparable_days(today: Summary, earlier: Sequence[Summary]) -> list[Summary]:
    """For counts: days without a large hole, and if there are enough, only of today's kind."""
    covered = sum(map(bool, today.requests_by_hour))
    whole = [day for day in earlier if sum(map(bool, day.requests_by_hour)) > 0.8 * covered]
    alike = [day for day in whole if (day.day.weekday() > 4) == (today.day.weekday() > 4)]
    return alike if len(alike) > 1 else whole


def usual_count(counts: Sequence[int]) -> int | None:
    """The median as `count_movement` takes it."""
    return _as_count(median(map(math.log1p, counts))) if counts else None


def count_movement(
    count: Callable[[Summary], int], today: Summary, earlier: Sequence[Summary]
) -> Movement:
    """Counts move by factors, so they are compared as logarithms."""
    floor = COUNT_NOISE if len(earlier) > 1 else FIRST_COUNT_NOISE

    def read(day: Summary) -> Reading:
        return math.log1p(count(day)), max(floor, (count(day) + 1) ** -0.5)

    return _movement(read, today, earlier, _as_count)


def rate_movement(today: Summary, earlier: Sequence[Summary]) -> Movement:
    def read(day: Summary) -> Reading | None:
        if (rate := day.click_rate) is None:
            return None
        error = rate_error(day.clicks, day.labelled, day.design_effect)
        return rate, max(error, RELATIVE_RATE_NOISE * min(rate, 1 - rate))

    return _movement(read, today, earlier, _as_share)


def auc_movement(today: Summary, earlier: Sequence[Summary]) -> Movement:
    def read(day: Summary) -> Reading | None:
        if (ranking := stated_ranking(day.champion)) is None:
            return None
        return ranking.auc, max((ranking.auc_high - ranking.auc_low) / (2 * Z_95), AUC_NOISE)

    return _movement(read, today, earlier, _as_share)


def _movement(
    read: Reader, today: Summary, earlier: Sequence[Summary], shown: Callable[[float], float]
) -> Movement:
    if (reading := read(today)) is None:
        return Movement(None)
    value, error = reading
    past = {day.day: known for day in earlier if (known := read(day))}
    if not past:
        return Movement(shown(value))
    # Steps from day to day measure the scatter even when the level itself has shifted.
    steps = [abs(a - b) for (a, _), (b, _) in pairwise(past.values())]
    scatter = DEVIATIONS_PER_STEP * median(steps or [0])

    def standard(readings: Sequence[Reading]) -> tuple[float, float]:
        """The readings' median, and how far from it today may lie by chance."""
        figures, errors = zip(*readings, strict=True)
        median_variance = math.pi / 2 * max(scatter, median(errors)) ** 2 / len(readings)
        deviation = math.sqrt(max(scatter, error) ** 2 + median_variance)
        return median(figures), STANDARD_ERRORS * deviation

    usual, margin = standard(list(past.values())[-USUAL_DAYS:])
    limits = shown(usual), shown(usual - margin), shown(usual + margin)
    if abs(value - usual) <= margin:
        return Movement(shown(value), "noise", *limits)
    if alike := [known for day, known in past.items() if day.weekday() == today.day.weekday()]:
        weekday_usual, weekday_margin = standard(alike)
        if abs(value - weekday_usual) <= min(weekday_margin, abs(value - usual) / 2):
            return Movement(shown(value), "weekday", *limits)
    return Movement(shown(value), "up" if value > usual else "down", *limits)


def _as_count(figure: float) -> int:
    return max(0, round(math.expm1(figure)))


def _as_share(figure: float) -> float:
    return min(max(figure, 0.0), 1.0)
