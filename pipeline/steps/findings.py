"""What the findings of later days need of a day. A step cannot read its own earlier days."""

from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job


def _needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    inputs = {name: [day] for name in ("landings", "predictions", "patterns")}
    return Needs(inputs, ("attributes", "model"))


def _summarise(job: "Job") -> None:
    from pipeline.steps.report_summaries import summarise_day

    summarise_day(job)


SUMMARY = Step(
    "day_summary",
    "report",
    ("day_summary.json", "kept_landings"),
    _needs,
    _summarise,
    lasting=("day_summary.json",),
)
STEPS = (SUMMARY,)
