"""For each goal, the findings of the last search, measured on the days up to this one."""

from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.settings import Settings
from pipeline.settings.goals import CLICK
from pipeline.settings.model import LONGEST_WINDOW_DAYS
from pipeline.steps import reservoirs

if TYPE_CHECKING:
    from pipeline.engine.job import Job

REMEMBERED_SEARCHES = 21
OUTPUTS = ("pattern_results", "findings.json")


def _needs(settings: Settings, calendar: Calendar, day: date, goal: str) -> Needs:
    drawn = reservoirs.needs(settings, calendar, day, goal).facts
    inputs = {
        "reservoirs": calendar.around(day, LONGEST_WINDOW_DAYS - 1),
        "patterns": calendar.window(day, REMEMBERED_SEARCHES + 1),
    }
    return Needs(
        inputs | ({"predictions": [day]} if goal == CLICK else {}),
        sections=("model",),
        facts={**drawn, "is_provisional": calendar.is_provisional(day, settings)},
    )


def _measure(job: "Job") -> None:
    from pipeline.steps.finding_jobs import measure_findings

    measure_findings(job)


STEPS = (Step("findings", "report", OUTPUTS, _needs, _measure, per_goal=True, lasting=OUTPUTS),)
