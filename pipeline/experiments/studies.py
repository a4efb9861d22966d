"""The thesis's two studies on a project's own landings, written as a page with JSON beside it."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import DataError, UsageError
from pipeline.experiments.offline import Progress, offline_study
from pipeline.experiments.online import online_study
from pipeline.models.landings import KEY, OUTCOME_COLUMNS, described, read_coded
from pipeline.models.samples import Window, populations_of, reservoir
from pipeline.report.experiment_page import render_experiment
from pipeline.runs.report_index import write_index
from pipeline.settings.goals import CLICK
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project


class Landings:
    """A goal's days that have labels. Of a large one only some visitors are read, a random lot."""

    def __init__(self, project: Project, goal: str, most_per_day: int) -> None:
        if goal not in (goals := project.settings.goal_names):
            raise UsageError(f"There is no goal '{goal}'. The goals are {', '.join(goals)}.")
        self.project, self.goal, self.most_per_day = project, goal, most_per_day
        self._planner = plan(project)
        days = self._planner.published_days("reservoirs", goal=goal)
        if len(days) < 2:
            raise DataError("An experiment needs two days of landings. Run `clicksift run` first.")
        self.days = [
            day for day in days if pq.read_metadata(self._file("reservoirs", day)).num_rows
        ]
        calendar = self._planner.calendar
        self.settled = [d for d in self.days if not calendar.is_provisional(d, project.settings)]

    def read(self, day: date) -> pa.Table:
        outcomes = read_coded(self._file("outcomes", day), OUTCOME_COLUMNS)
        outcomes = outcomes.sort_by([("visitor_id", "ascending"), (KEY, "ascending")])
        outcomes = outcomes.slice(0, self.most_per_day)
        last = outcomes["visitor_id"][-1].as_py()
        landings = read_coded(self._file("landings", day), first_visitor=0, last_visitor=last)
        return described(outcomes, landings, read_coded(self._file("goal_history", day)))

    def _file(self, name: str, day: date) -> Path:
        return self._planner.stored_files(name, day, "" if name == "landings" else self.goal)[0]

    def classes(self, day: date) -> dict[str, Any]:
        clicks, leaves = populations_of(
            read_coded(self._file("reservoirs", day), ("reached", "population"))
        )
        rate = clicks / (clicks + leaves) if clicks or leaves else None
        return {"day": str(day), "clicks": clicks, "leaves": leaves, "click_rate": rate}


def run_offline(
    landings: Landings, test_day: date | None, train_days: int, progress: Progress
) -> dict[str, Any]:
    settings, testable = landings.project.settings, landings.days[1:]
    if test_day and testable and test_day not in testable:
        span = f"from {testable[0]} to {testable[-1]}"
        raise UsageError(f"{test_day} cannot be tested. Choose a day with labels {span}.")
    # A day whose labels are all settled is preferred.
    latest_first = sorted(testable, key=lambda day: (day in landings.settled, day))[::-1]
    for day in [test_day] if test_day in testable else latest_first:
        before = [one for one in landings.days if one < day][-train_days:]
        # Room for every landing, so that the study can also do without undersampling.
        size, seed = landings.most_per_day, settings.seed
        window = Window({one: reservoir(landings.read(one), size, seed) for one in before})
        test = landings.read(day)
        if window.has_both_classes and len(test["reached"].drop_null().unique()) == 2:
            classes = {"classes": [landings.classes(one) for one in (*before, day)]}
            results = offline_study(window, test, settings, progress)
            return _publish("offline", landings, classes | results)
    raise DataError("The training days and the test day each need both clicks and leaves.")


def run_online(
    landings: Landings,
    span: tuple[date | None, date | None],
    windows: Sequence[int],
    progress: Progress,
) -> dict[str, Any]:
    settings = landings.project.settings
    days = [day for day in landings.days if (span[0] or day) <= day <= (span[1] or day)]

    def read() -> Iterator[tuple[date, pa.Table]]:
        for done, day in enumerate(days):
            progress(str(day), done, len(days))
            yield day, landings.read(day)

    results = online_study(read(), settings, windows or (1, settings.model.window_days))
    if not any(method["days"] for method in results["methods"]):
        raise DataError("The study needs a day with both clicks and leaves, after one like it.")
    classes = {"classes": [landings.classes(day) for day in days]}
    return _publish("online", landings, classes | results)


def _publish(study: str, landings: Landings, results: dict[str, Any]) -> dict[str, Any]:
    project, goal = landings.project, landings.goal
    whole = {
        "study": study,
        "goal": goal,
        "most_per_day": landings.most_per_day,
        "settings": project.settings.model.model_dump(mode="json"),
    } | results
    name = f"experiment-{study}" + ("" if goal == CLICK else f"-{goal}")
    project.reports.write(f"{name}.json", json.dumps(whole, allow_nan=False, indent=1).encode())
    project.reports.write(f"{name}.html", render_experiment(whole).encode())
    write_index(plan(project))
    return whole | {"page": project.reports.url(f"{name}.html")}
