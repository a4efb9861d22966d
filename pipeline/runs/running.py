"""Building all that is due in this process, as `clicksift run` does."""

from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from itertools import count

from pipeline.engine.planner import Planner
from pipeline.engine.settled import QuickPlanner
from pipeline.engine.step import Stage, Task
from pipeline.errors import DataError
from pipeline.runs.report_index import write_index
from pipeline.runs.tidying import complete_removals, restamp, tidy
from pipeline.warehouse.catalog import refresh_catalog
from pipeline.warehouse.project import Project

OnTask = Callable[[Task, int, int], None]
"""Told of each task as it starts, with the numbers of tasks started and planned."""


@dataclass
class RunSummary:
    built: list[Task] = field(default_factory=list)
    failures: dict[Task, str] = field(default_factory=dict)


def run_steps(
    project: Project,
    first_day: date = date.min,
    last_day: date = date.max,
    stages: Collection[Stage] | None = None,
    on_task: OnTask = lambda *_: None,
) -> RunSummary:
    """A day that fails is reported, and the other days go on."""
    tidy(project)
    summary, planner = RunSummary(), QuickPlanner(project)
    if planner.is_settled():
        if not complete_removals(project):
            refresh_catalog(project)
            return summary
        planner = QuickPlanner(project)
    while True:
        days = {day for day in planner.calendar.days if first_day <= day <= last_day}
        tasks = [task for task in planner.due(days, stages) if task not in summary.failures]
        restamp(planner)
        changed = bool(tasks) and _build(planner, tasks, summary, on_task)
        # Plan again after any change: a mended day makes stale the days that did without it.
        planner = QuickPlanner(project) if tasks else planner
        if not changed:
            break
    wrap_up(planner, anything_built=bool(summary.built))
    return summary


def wrap_up(planner: QuickPlanner, anything_built: bool = True) -> None:
    """Bring up to date what spans all days: the catalogue and the index of reports."""
    if complete_removals(planner.project):
        planner = QuickPlanner(planner.project)
    refresh_catalog(planner.project, force=anything_built)
    write_index(planner)
    planner.note_fresh_days()


def _build(planner: Planner, tasks: list[Task], summary: RunSummary, on_task: OnTask) -> bool:
    """Whether anything changed, by this run or by another at the same time."""
    from pipeline.engine.scheduling import build_tasks

    started, changed = count(), False
    outcomes = build_tasks(planner, tasks, lambda task: on_task(task, next(started), len(tasks)))
    with closing(outcomes):
        for task, outcome in outcomes:
            if isinstance(outcome, DataError):
                summary.failures[task] = str(outcome)
            elif outcome == "superseded":
                return True
            elif outcome == "built":
                summary.built.append(task)
                changed = True
    return changed
