"""A goal's stored models, found in the warehouse and laid out for one row at a time."""

import json
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from itertools import islice
from typing import Any

from pipeline.attributes.items import Row, item_test
from pipeline.engine.planner import Planner
from pipeline.errors import UsageError
from pipeline.models.names import STAND_IN_DAYS, STORED
from pipeline.models.row_scorer import RowScorer
from pipeline.models.stored import DayModels, ModelInUse, models_in_use
from pipeline.serving.messages import NoModelError, Pattern
from pipeline.settings import Settings
from pipeline.warehouse.layout import Output
from pipeline.warehouse.project import Project


class GoalModels:
    """Those that the daily job would use after the last day that they learned from."""

    def __init__(self, in_use: dict[str, ModelInUse]) -> None:
        self.champion = in_use["champion"]
        self.day: date = self.champion.source.day
        self.at_landing = RowScorer(self.champion.model)
        self.in_visit = RowScorer(in_use["visit"].model) if "visit" in in_use else None

    def matched(self, row: Row) -> list[Pattern]:
        """The findings that hold of the landing."""
        return [
            {"items": list(items), "target": target}
            for target, items, tests in self._findings
            if all(test(row) for test in tests)
        ]

    @cached_property
    def _findings(self) -> list[tuple[Any, Sequence[str], list[Callable[[Row], bool]]]]:
        return [
            (target, items, list(map(item_test, items)))
            for target, patterns in self.champion.source.findings.items()
            for items in patterns
        ]


def model_days(planner: Planner, goal: str, last_day: date | None = None) -> list[date]:
    """The newest days up to `last_day` that have the goal's models, newest first."""
    days = (day for day in reversed(planner.calendar.days) if day <= (last_day or day))
    found = (day for day in days if planner.file(Output(STORED, goal), day))
    # One more than may stand in, for the landings of the newest day itself.
    return list(islice(found, STAND_IN_DAYS + 1))


def read_models(planner: Planner, goal: str, days: Sequence[date]) -> GoalModels | None:
    files = (planner.stored_files(STORED, day, goal)[0] for day in days[:STAND_IN_DAYS])
    in_use = models_in_use(DayModels.from_json(json.loads(file.read_bytes())) for file in files)
    return GoalModels(in_use) if "champion" in in_use else None


def required_models(planner: Planner, goal: str, last_day: date | None = None) -> GoalModels:
    require_goal(planner.project.settings, goal)
    if models := read_models(planner, goal, model_days(planner, goal, last_day)):
        return models
    raise no_model(planner.project, goal, last_day)


def require_goal(settings: Settings, goal: str) -> None:
    if goal not in settings.goal_names:
        raise UsageError(f"There is no goal '{goal}', only {', '.join(settings.goal_names)}.")


def no_model(project: Project, goal: str, last_day: date | None = None) -> NoModelError:
    return NoModelError(
        f"{project.folder} has no {goal} model {f'up to {last_day}' if last_day else 'yet'}. "
        "`clicksift run` trains one for each day with labelled landings."
    )
