"""Noting which days are fresh, so that the next run need not plan years of them again.

Each day has a mark, which changes with its requests, its files, the settings and the SQL. A change
reaches all later days, but earlier ones only as far as steps look ahead.
"""

from datetime import date
from itertools import takewhile
from operator import eq

import xxhash

from pipeline.engine.definitions import definition_of
from pipeline.engine.graph import Graph
from pipeline.engine.planner import Planner
from pipeline.engine.step import LOOK_AHEAD
from pipeline.warehouse.layout import RECORD_TABLES, VERSIONS, Output
from pipeline.warehouse.project import Project

SETTLED_KEY = ".settled"


class QuickPlanner(Planner):
    """A planner that takes unchanged days on trust."""

    def __init__(self, project: Project, graph: Graph) -> None:
        super().__init__(project, graph)
        self._marks = self._day_marks()
        self._noted = (project.store.read(SETTLED_KEY) or b"").decode(errors="replace").split()
        if self._noted == [*self._marks, "all"]:
            self.trusted_before = date.max
        elif unchanged := sum(takewhile(bool, map(eq, self._marks, self._noted))):
            self.trusted_before = self.calendar.days[unchanged - 1] - LOOK_AHEAD

    def note_fresh_days(self) -> None:
        """The marks are from before the plan, so a change made since then will show."""
        first_due = min((task.day for task in self.due()), default=date.max)
        days = zip(self.calendar.days, self._marks, strict=True)
        marks = [mark for day, mark in days if day < first_due] + ["all"] * (first_due == date.max)
        if marks != self._noted:
            self.project.store.write(SETTLED_KEY, "\n".join(marks).encode())

    def _day_marks(self) -> list[str]:
        settings, sizes = self.project.settings, self.project.store.sizes(VERSIONS)
        definitions = {name: definition_of(one, settings) for name, one in self.graph.steps.items()}
        shared = _mark(settings.model_dump_json(), definitions, self.calendar.record.returned_days)
        return [
            _mark(
                shared,
                [self.digest(Output(table), day) for table in RECORD_TABLES],
                day in self.expired,
                self.calendar.record.notes_on(day),
                self.calendar.record.lines_on(day),
                self.receipt(day).fingerprints,
                [(file.digest, sizes.get(file.key)) for file in self.receipt(day).files.values()],
            )
            for day in self.calendar.days
        ]


def _mark(*facts: object) -> str:
    return xxhash.xxh3_128_hexdigest(repr(facts).encode())
