"""The thesis's two studies on a project's own landings, written as a page with JSON beside it."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import pyarrow as pa

from pipeline.errors import DataError, UsageError
from pipeline.experiments.offline import Progress, offline_study
from pipeline.experiments.online import online_study
from pipeline.models.samples import Window, read_coded, reservoir
from pipeline.report.experiment_page import render_experiment
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project


class Landings:
    """The stored days. Of a large one only the first visitors are read, who are a random lot."""

    def __init__(self, project: Project, most_per_day: int) -> None:
        self._planner, self.most_per_day = plan(project), most_per_day
        self.days = self._planner.published_days("landings")
        if len(self.days) < 2:
            raise DataError("An experiment needs two days of landings. Run `clicksift run` first.")
        calendar = self._planner.calendar
        self.settled = [d for d in self.days if not calendar.is_provisional(d, project.settings)]

    def read(self, day: date) -> pa.Table:
        rows = read_coded(self._planner.stored_files("landings", day)[0], self.most_per_day)
        return rows.rename_columns({"clicked": "reached"})

    def window(self, day: date) -> Window:
        return Window({day: read_coded(self._planner.stored_files("reservoirs", day)[0])})

    def classes(self, day: date) -> dict[str, Any]:
        clicks, leaves = (window := self.window(day)).positives, window.negatives
        rate = clicks / (clicks + leaves) if clicks or leaves else None
        return {"day": str(day), "clicks": clicks, "leaves": leaves, "click_rate": rate}


def run_offline(
    project: Project, test_day: date | None, train_days: int, most_per_day: int, progress: Progress
) -> dict[str, Any]:
    landings = Landings(project, most_per_day)
    if test_day and test_day not in landings.days[1:]:
        first, last = landings.days[1], landings.days[-1]
        raise UsageError(
            f"{test_day} cannot be tested. Choose a stored day from {first} to {last}."
        )
    # A day whose labels are all settled is preferred.
    latest_first = sorted(landings.days[1:], key=lambda day: (day in landings.settled, day))[::-1]
    for day in [test_day] if test_day else latest_first:
        before = [one for one in landings.days if one < day][-train_days:]
        # Room for every landing, so that the study can also do without undersampling.
        seed = project.settings.seed
        window = Window({one: reservoir(landings.read(one), most_per_day, seed) for one in before})
        test = landings.read(day)
        if window.has_both_classes and len(test["reached"].drop_null().unique()) == 2:
            classes = {"classes": [landings.classes(one) for one in (*before, day)]}
            results = offline_study(window, test, project.settings, progress)
            return _publish(project, "offline", landings, classes | results)
    raise DataError("The training days and the test day each need both clicks and leaves.")


def run_online(
    project: Project,
    span: tuple[date | None, date | None],
    windows: Sequence[int],
    most_per_day: int,
    progress: Progress,
) -> dict[str, Any]:
    landings = Landings(project, most_per_day)
    days = [day for day in landings.days if (span[0] or day) <= day <= (span[1] or day)]

    def read() -> Iterator[tuple[date, pa.Table]]:
        for done, day in enumerate(days):
            progress(str(day), done, len(days))
            yield day, landings.read(day)

    results = online_study(
        read(), project.settings, windows or (1, project.settings.model.window_days)
    )
    if not any(method["days"] for method in results["methods"]):
        raise DataError("The study needs a day with both clicks and leaves, after one like it.")
    classes = {"classes": [landings.classes(day) for day in days]}
    return _publish(project, "online", landings, classes | results)


def _publish(
    project: Project, study: str, landings: Landings, results: dict[str, Any]
) -> dict[str, Any]:
    described = {
        "study": study,
        "most_per_day": landings.most_per_day,
        "settings": project.settings.model.model_dump(mode="json"),
    } | results
    name = f"experiment-{study}"
    project.reports.write(f"{name}.json", json.dumps(described, allow_nan=False, indent=1).encode())
    project.reports.write(f"{name}.html", render_experiment(described).encode())
    return described | {"page": project.reports.url(f"{name}.html")}
