"""Noting which days are fresh, so that the next run need not plan years of them again.

Each day has a mark, which changes with its requests, its files and the settings. A change reaches
all later days, but earlier ones only as far as steps look ahead.
"""

from datetime import date
from itertools import takewhile
from operator import eq

import xxhash

from pipeline.engine.planner import Planner, State
from pipeline.engine.step import LOOK_AHEAD, Task
from pipeline.steps.registry import PRODUCERS, STEP_BY_NAME
from pipeline.warehouse.layout import RECORD_TABLES, output_key, receipt_key
from pipeline.warehouse.project import Project

INDEX_KEY = "index.html"
SETTLED_KEY = ".settled"


class QuickPlanner(Planner):
    """A planner that takes unchanged days on trust."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._marks = self._day_marks()
        self._noted_marks = (
            (project.store.read(SETTLED_KEY) or b"").decode(errors="replace").split()
        )
        self.fresh_before = date.min
        if unchanged := sum(takewhile(bool, map(eq, self._marks, self._noted_marks))):
            self.fresh_before = self.calendar.days[unchanged - 1] - LOOK_AHEAD

    def state(self, task: Task) -> State:
        return "fresh" if task.day < self.fresh_before else super().state(task)

    def is_settled(self) -> bool:
        """Whether nothing has changed since a run left nothing to do."""
        return self._noted_marks == [*self._marks, self._index_mark()]

    def note_fresh_days(self) -> None:
        """The marks are from before the plan, so a change made since then will show."""
        first_due = min((task.day for task in self.due()), default=date.max)
        days = zip(self.calendar.days, self._marks, strict=True)
        marks = [mark for day, mark in days if day < first_due]
        if first_due == date.max:
            marks.append(self._index_mark())
        if marks != self._noted_marks:
            self.project.store.write(SETTLED_KEY, "\n".join(marks).encode())

    def _day_marks(self) -> list[str]:
        store, reports = map(self._survey, (self.project.store, self.project.reports.store))
        revisions = [(step.name, step.revision) for step in STEP_BY_NAME.values()]
        shared = _mark(self.project.settings.model_dump_json(), revisions)
        marks = []
        for day in self.calendar.days:
            name = str(day)
            keys = [receipt_key(step, name) for step in STEP_BY_NAME]
            keys += [output_key(output, name) for output in PRODUCERS]
            stamps = [
                *map(store.stamp, keys),
                *map(reports.stamp, (f"{name}.html", f"{name}.json")),
            ]
            record = [self.digest(table, day) for table in RECORD_TABLES]
            marks.append(_mark(shared, record, day in self.expired, [s and s[:] for s in stamps]))
        return marks

    def _index_mark(self) -> str:
        return _mark(self.project.reports.stamp(INDEX_KEY))


def _mark(*facts: object) -> str:
    return xxhash.xxh3_128_hexdigest(repr(facts).encode())
