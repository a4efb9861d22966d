"""All that the sections of a page are made from."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.report.cells import Cells
from pipeline.report.comparison import Comparison, Sides
from pipeline.report.faults import HOLES, data_faults, gaps, hours_due
from pipeline.report.periods import ONE_DAY, Period
from pipeline.report.totals import DayTotals, GoalTotals
from pipeline.report.totals import Row as Row
from pipeline.report.wording import Remark
from pipeline.settings import Settings


def rows_in(files: Iterable[Path], **wanted: Any) -> list[Row]:
    """The rows of small files. DuckDB would take several times as long."""
    rows = (row for f in files for row in pq.ParquetFile(f).read(use_threads=False).to_pylist())
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


@dataclass(frozen=True)
class Evidence:
    period: Period
    settings: Settings
    stored: Callable[[str], Mapping[date, Sequence[Path]]]
    """An input's files by day, oldest first, and within a day by goal."""
    goals: Sequence[str]
    select: Callable[..., pa.Table] | None = None
    """Runs a query of sql/report/ on the inputs. Only a step has it."""
    provisional_days: Sequence[date] = ()
    next_day: date | None = None
    """The first with data after the period."""
    fewest_visitors: int = 1
    """The page names a page, a tag or a referrer only if so many visitors share it."""
    notes: Mapping[date, Sequence[Row]] = field(default_factory=dict)
    """What the ingest has to say of each day's logs."""
    chosen_baseline: Period | None = None

    def files(self, name: str) -> list[Path]:
        """Of the period's own days."""
        return [f for day, files in self.stored(name).items() if day in self.period for f in files]

    def rows(self, name: str, **wanted: Any) -> list[Row]:
        return rows_in(self.files(name), **wanted)

    @cached_property
    def all_days(self) -> list[DayTotals]:
        """The period's own days, and those that it may be compared with."""
        stored = self.stored("totals.json").items()
        return [DayTotals.from_json(day, json.loads(file.read_bytes())) for day, [file] in stored]

    @cached_property
    def days(self) -> list[DayTotals]:
        return [day for day in self.all_days if day.day in self.period]

    def days_before(self, day: date) -> list[DayTotals]:
        return [one for one in self.all_days if one.day < day]

    def total(self, goal: str, period: Period | None = None) -> GoalTotals:
        days = (day for day in self.all_days if day.day in (period or self.period))
        return GoalTotals.added(day.goal(goal) for day in days)

    @property
    def is_provisional(self) -> bool:
        return any(day in self.period for day in self.provisional_days)

    @cached_property
    def previous_day(self) -> date | None:
        return max((day.day for day in self.days_before(self.period.first)), default=None)

    @cached_property
    def baseline(self) -> Period | None:
        """The last week or month that has data. For a day, the 7 days up to the last that has."""
        if self.chosen_baseline or not (last := self.previous_day):
            return self.chosen_baseline
        if self.period.kind == "day":
            return Period("range", last - 6 * ONE_DAY, last)
        return Period.around(last, self.period.kind)

    @cached_property
    def sides(self) -> Sides:
        """Days with holes are left out, unless a side has no other."""
        before = [day for day in self.all_days if self.baseline and day.day in self.baseline]
        compared = {day.day for day in (*before, *self.days)}
        others = [day for day in self.all_days if day.day not in compared]
        whole = Sides(before, self.days, others).where(self._is_whole)
        return Sides(whole.before or before, whole.after or self.days, whole.others).like_for_like()

    @cached_property
    def hours_compared(self) -> int:
        """Under 24 if all there is to compare is a day that is not over."""
        return min(map(self._hours_over, self.sides.after))

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        def comparison(goal: str) -> Comparison:
            return Comparison(goal, self.sides, lambda d: self.cells(goal, d), self.hours_compared)

        return {goal: comparison(goal) for goal in self.goals}

    @cached_property
    def faults(self) -> dict[date, list[Remark]]:
        return {
            day.day: data_faults(
                day,
                self.days_before(day.day),
                self._hours_due(day),
                day.day in self.provisional_days,
                self.notes.get(day.day, ()),
            )
            for day in self.days
        }

    @cached_property
    def missing_days(self) -> list[date]:
        """Those before the logs begin and after they end are not missing."""
        known = {day.day for day in self.days}
        first = date.min if self.previous_day else min(known)
        last = date.max if self.next_day else max(known)
        return [day for day in self.period.days if first < day < last and day not in known]

    @cached_property
    def has_holes(self) -> bool:
        kinds = {fault.kind for faults in self.faults.values() for fault in faults}
        return bool(self.missing_days or kinds.intersection(HOLES))

    def cells(self, goal: str, days: Sequence[date]) -> Cells | None:
        """None if a day has no segment totals, having expired before they were kept."""
        files = self.stored("segment_totals")
        return Cells.read(files, days, goal) if all(day in files for day in days) else None

    def _is_whole(self, day: DayTotals) -> bool:
        """The first days of the logs have none before them, so later ones show what is usual."""
        others = [one for one in self.all_days if one is not day]
        reference = self.days_before(day.day) or others[::-1]
        return self._hours_over(day) == 24 and not gaps(day, reference, self._hours_due(day))

    def _hours_over(self, day: DayTotals) -> int:
        return day.last_hour if day.day in self.provisional_days and day.last_hour < 23 else 24

    def _hours_due(self, day: DayTotals) -> list[int]:
        return hours_due(day, day.day in self.provisional_days, self.settings.zone)
