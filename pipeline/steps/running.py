"""Building all that is due in this process, as `clicksift run` does."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import date

from pipeline.errors import DataError
from pipeline.steps.planner import Planner, Task
from pipeline.steps.report_index import write_index
from pipeline.steps.step import Stage
from pipeline.steps.tidying import restamp, tidy
from pipeline.warehouse.catalog import refresh_catalog
from pipeline.warehouse.project import Project

OnTask = Callable[[Task, int, int], None]
"""Told of each task as it starts, with the numbers of tasks done and planned."""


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
    summary = RunSummary()
    # Plan again after any change: a mended day makes stale the days that did without it.
    changed = True
    while changed:
        planner = Planner(project)
        days = {day for day in planner.calendar.days if first_day <= day <= last_day}
        tasks = [task for task in planner.due(days, stages) if task not in summary.failures]
        restamp(planner)
        changed = bool(tasks) and _build_in_order(planner, tasks, summary, on_task)
    wrap_up(planner, anything_built=bool(summary.built))
    return summary


def wrap_up(planner: Planner, anything_built: bool = True) -> None:
    """Bring up to date what spans all days: the catalogue and the index of reports."""
    refresh_catalog(planner.project, force=anything_built)
    write_index(planner)


def _build_in_order(
    planner: Planner, tasks: list[Task], summary: RunSummary, on_task: OnTask
) -> bool:
    """Whether anything changed, by this run or by another at the same time."""
    from pipeline.steps.building import open_builder

    changed = False
    with open_builder(planner.project) as builder:
        for done, task in enumerate(tasks):
            if planner.state(task) in ("fresh", "blocked"):
                continue
            on_task(task, done, len(tasks))
            try:
                outcome = builder.build(planner, task)
            except DataError as error:
                summary.failures[task] = str(error)
                planner.refresh(task)
                continue
            if outcome == "superseded":
                return True
            if outcome == "built":
                summary.built.append(task)
                changed = True
    return changed
