"""A goal's landings, rate and value on some days against others: did they move, and why?

Days, weeks, months and `clicksift compare` all come here.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np

from pipeline.report.causes import Cause, Kind, Tracer
from pipeline.report.cells import Cells, Group
from pipeline.report.noise import Movement, Reading, difference
from pipeline.report.totals import DayTotals, GoalTotals

# On a busy site chance is tiny, yet no two days are alike: figures scatter by at least this share.
COUNT_SCATTER, RATE_SCATTER = 0.05, 0.02
# In log odds. While the whole has not moved, only a large change in a group is news.
LEAST_CHANGE, LEAST_LONE_CHANGE = 0.1, 0.4
FEWEST_TO_SEARCH = 100
SMALLEST_PART = 0.1


@dataclass(frozen=True)
class Change(Movement):
    causes: list[Cause] = field(default_factory=list)
    """Largest first."""


@dataclass(frozen=True)
class Sides:
    """The days to compare, and further days that show how much days differ."""

    before: Sequence[DayTotals]
    after: Sequence[DayTotals]
    others: Sequence[DayTotals] = ()

    def like_for_like(self) -> "Sides":
        """Weekends have a crowd of their own, so they stand against weekends if there are any."""
        kinds = {day.day.weekday() > 4 for day in self.after}
        alike = [day for day in self.before if (day.day.weekday() > 4) in kinds]
        unlike = [day for day in self.before if (day.day.weekday() > 4) not in kinds]
        return Sides(alike, self.after, [*self.others, *unlike]) if len(alike) > 1 else self

    def where(self, is_fit: Callable[[DayTotals], object]) -> "Sides":
        return Sides(*(list(filter(is_fit, days)) for days in vars(self).values()))

    def difference(
        self, read: Callable[[DayTotals], Reading], scatter: float
    ) -> tuple[float, float]:
        before, after, others = (list(map(read, days)) for days in vars(self).values())
        return difference(before, after, others, scatter)


def count_movement(sides: Sides, count: Callable[[DayTotals], float], unit: float = 1) -> Movement:
    """Of a total. `unit` is the size of the lumps in which it comes, such as a typical order."""
    days, total = len(sides.after), sum(map(count, sides.after))
    if not (sides.before and days):
        return Movement(total if days else None)
    mean = max(total + sum(map(count, sides.before)), unit) / (days + len(sides.before))
    change, margin = sides.difference(
        lambda day: Reading(day.day, count(day), mean * unit), COUNT_SCATTER * mean
    )
    # Half a lump allows for the skew of small counts.
    return Movement.of(total, change * days, margin * days + unit / 2)


def rate_movement(sides: Sides, totals: Callable[[DayTotals], GoalTotals]) -> Movement:
    sides = sides.where(lambda day: totals(day).labelled)
    after = GoalTotals.added(map(totals, sides.after))
    if after.rate is None or not sides.before:
        return Movement(after.rate)
    both = GoalTotals.added(map(totals, [*sides.before, *sides.after]))
    pooled = (both.reached + 1) / (both.labelled + 2)

    def read(day: DayTotals) -> Reading:
        one = totals(day)
        variance = pooled * (1 - pooled) * both.design_effect / one.labelled
        return Reading(day.day, one.reached / one.labelled, variance, one.labelled)

    change, margin = sides.difference(read, RATE_SCATTER * min(pooled, 1 - pooled))
    return Movement.of(after.rate, change, margin + 0.5 / after.labelled, most=1)


class Comparison:
    """`cells` reads the goal's segment totals. A day that is cut short has under 24 `hours`."""

    def __init__(
        self,
        goal: str,
        sides: Sides,
        cells: Callable[[Sequence[date]], Cells | None],
        hours: int = 24,
    ) -> None:
        self.goal, self.hours, self._read_cells = goal, hours, cells
        self.sides = sides.where(lambda day: goal in day.goals)
        self.tracked = self.sides.where(lambda day: not day.goal(goal).untracked)

    @cached_property
    def landings(self) -> Change:
        def count(day: DayTotals) -> float:
            share = sum(day.landings_by_hour[: self.hours]) / (sum(day.landings_by_hour) or 1)
            return round(day.goal(self.goal).landings * (share if self.hours < 24 else 1))

        moved = count_movement(self.sides, count) if self.hours else Movement(None)
        if not moved.moved or not (tracer := self._tracer(self.sides)):
            return Change(**vars(moved))
        return _explained(moved, list(tracer.volume(moved.usual or 0, moved.value or 0)), "volume")

    @cached_property
    def rate(self) -> Change:
        moved = self._rate
        if not (tracer := self._outcome_tracer):
            return Change(**vars(moved))
        causes = list(tracer.rate(tracer.cells.reached, self._changed))
        if not moved.moved:
            return Change(**vars(moved), causes=_with_shares(moved, causes))
        return _explained(moved, [*tracer.mix(tracer.cells.reached), *causes], "rate")

    @cached_property
    def value(self) -> Change:
        both = self._added([*self.tracked.before, *self.tracked.after])
        if not both.value or self.hours < 24:
            return Change(self._added(self.tracked.after).value)
        moved = count_movement(
            self.tracked,
            lambda day: day.goal(self.goal).value or 0,
            both.value_squares / both.value,
        )
        volume = count_movement(self.tracked, lambda day: day.goal(self.goal).labelled)
        if not (moved.moved and volume.usual and volume.value):
            return Change(**vars(moved))
        effect = (moved.usual or 0) * (volume.value / volume.usual - 1)
        causes = [Cause((), "volume", effect, volume.usual, volume.value)]
        if tracer := self._outcome_tracer:
            worth = tracer.cells.value
            for cause in (*tracer.mix(worth), *tracer.rate(worth, self._changed)):
                causes.append(replace(cause, effect=cause.effect * volume.value))
        rates = (moved.usual or 0) / volume.usual, (moved.value or 0) / volume.value
        return _explained(moved, causes, "rate", rates)

    @cached_property
    def _rate(self) -> Movement:
        moved = rate_movement(self.tracked, lambda day: day.goal(self.goal))
        # Reaching a goal is known at once and missing it only later, so the rate reads too high.
        return moved if self.hours == 24 else Movement(moved.value)

    @cached_property
    def _outcome_tracer(self) -> Tracer | None:
        is_small = self._added(self.tracked.after).labelled < FEWEST_TO_SEARCH
        if self._rate.verdict == "unknown" or (is_small and not self._rate.moved):
            return None
        return self._tracer(self.tracked)

    @cached_property
    def _changed(self) -> list[Group]:
        """Groups that stand out from the others, and from their own scatter from day to day."""
        tracer = self._outcome_tracer
        assert tracer is not None
        cells = tracer.cells

        def has_moved(group: Group) -> bool:
            def totals(day: DayTotals) -> GoalTotals:
                members = group.cover & cells.on([day.day])
                labelled, reached = (round(n @ members) for n in (cells.labelled, cells.reached))
                return GoalTotals(0, labelled, reached, design_effect=tracer.deflation)

            return rate_movement(replace(self.tracked, others=()), totals).moved

        least = LEAST_CHANGE if self._rate.moved else LEAST_LONE_CHANGE
        return list(filter(has_moved, tracer.changed(least)))

    def _tracer(self, sides: Sides) -> Tracer | None:
        days = [*sides.before, *sides.after]
        if self.hours < 24 or not (cells := self._read_cells([day.day for day in days])):
            return None
        deflation = self._added(days).design_effect / np.mean([day.sampled_share for day in days])
        return Tracer(cells, [day.day for day in sides.after], float(deflation))

    def _added(self, days: Sequence[DayTotals]) -> GoalTotals:
        return GoalTotals.added(day.goal(self.goal) for day in days)


def _explained(
    moved: Movement, causes: list[Cause], rest: Kind, rates: tuple[float, float] | None = None
) -> Change:
    """The causes that matter, and what they leave over as a cause of the kind `rest`."""
    usual, value = moved.usual or 0, moved.value or 0
    change = value - usual
    named = [cause for cause in causes if abs(cause.effect) >= SMALLEST_PART * abs(change)]
    before, after = rates or (usual, value)
    left = Cause((), rest, change - sum(cause.effect for cause in named), before, after)
    return Change(**vars(moved), causes=_with_shares(moved, [*named, left]))


def _with_shares(moved: Movement, causes: Sequence[Cause]) -> list[Cause]:
    change = (moved.value or 0) - (moved.usual or 0)
    shared = [replace(cause, share=cause.effect / change if change else 0.0) for cause in causes]
    return sorted(shared, key=lambda cause: -abs(cause.effect))
