"""Building all that is due in this process, as `clicksift run` does."""

import time
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from itertools import count

from pipeline.engine.planner import Planner
from pipeline.engine.release import release
from pipeline.engine.settled import QuickPlanner
from pipeline.engine.step import Stage, Task
from pipeline.errors import DataError
from pipeline.runs.report_index import write_index
from pipeline.runs.tidying import complete_removals, tidy
from pipeline.steps.registry import GRAPH, plan
from pipeline.warehouse.catalog import refresh_catalog
from pipeline.warehouse.project import Project

RELEASE_SECONDS = 60
"""How often a long run shows what it has built so far."""
OnTask = Callable[[Task, int, int], None]
"""Told of each task as it starts, with the numbers of tasks started and planned."""


@dataclass
class RunSummary:
    built: list[Task] = field(default_factory=list)
    failures: dict[Task, str] = field(default_factory=dict)
    expired: list[date] = field(default_factory=list)


def run_steps(
    project: Project,
    first_day: date = date.min,
    last_day: date = date.max,
    stages: Collection[Stage] | None = None,
    on_task: OnTask = lambda *_: None,
    may_spawn: bool = False,
) -> RunSummary:
    """A day that fails is reported, and the other days go on.

    `may_spawn` allows worker processes, which import the program's main module again.
    """
    tidy(project)

    def due(planner: Planner) -> list[Task]:
        days = {day for day in planner.calendar.days if first_day <= day <= last_day}
        return planner.due(days, stages)

    summary, planner = build_due(project, due, on_task, may_spawn)
    summary.expired = wrap_up(project, planner)
    return summary


def build_due(
    project: Project,
    due: Callable[[Planner], list[Task]],
    on_task: OnTask = lambda *_: None,
    may_spawn: bool = False,
) -> tuple[RunSummary, QuickPlanner]:
    """Also gives a planner that has seen the result."""
    summary, changed = RunSummary(), True
    while True:
        planner = QuickPlanner(project, GRAPH)
        # Plan again after any change: a mended day makes stale the days that did without it.
        tasks = [task for task in due(planner) if task not in summary.failures] if changed else []
        if not tasks:
            return summary, planner
        changed = _build(planner, tasks, summary, on_task, may_spawn)


def wrap_up(project: Project, planner: QuickPlanner | None = None) -> list[date]:
    """Bring up to date what spans all days. Gives the days that have just expired."""
    planner = planner or QuickPlanner(project, GRAPH)
    expired_before = planner.expired
    if complete_removals(project):
        planner = QuickPlanner(project, GRAPH)
    release(planner)
    refresh_catalog(project)
    write_index(planner)
    planner.note_fresh_days()
    return sorted(planner.expired.keys() - expired_before.keys())


def _build(
    planner: Planner, tasks: list[Task], summary: RunSummary, on_task: OnTask, may_spawn: bool
) -> bool:
    """Whether anything changed, by this run or by another at the same time."""
    from pipeline.engine.scheduling import build_tasks

    started, changed, released_at = count(), False, time.monotonic()
    outcomes = build_tasks(
        planner,
        tasks,
        lambda task: on_task(task, next(started), len(tasks)),
        plan if may_spawn else None,
    )
    with closing(outcomes):
        for task, outcome in outcomes:
            if isinstance(outcome, DataError):
                summary.failures[task] = str(outcome)
            elif outcome == "superseded":
                return True
            elif outcome == "built":
                summary.built.append(task)
                changed = True
            if time.monotonic() - released_at > RELEASE_SECONDS:
                release(planner)
                released_at = time.monotonic()
    return changed
