"""For each goal, a reservoir of each class of a day's landings, filled shard by shard.

Of the first visits drawn, moments are kept too, for the model of the visit so far.
"""

from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step, settled_microsecond
from pipeline.models.names import LABELLED_LANDINGS
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job


def needs(settings: Settings, calendar: Calendar, day: date, goal: str) -> Needs:
    known_until = min(calendar.newest_microsecond, settled_microsecond(day, settings))
    return Needs(
        inputs={name: [day] for name in (*LABELLED_LANDINGS, "actions")},
        sections=("seed", "pages", "goal"),
        facts={
            "reservoir_size": settings.model.reservoir_size,
            "settled_before": known_until - settings.sessions.gap_minutes * 60 * 10**6,
        },
    )


def _fill(job: "Job") -> None:
    from pipeline.steps.reservoir_jobs import fill

    fill(job)


def _merge(job: "Job") -> None:
    from pipeline.steps.reservoir_jobs import merge

    merge(job)


STEPS = (
    Step(
        "reservoirs",
        "warehouse",
        ("reservoirs", "visit_moments"),
        needs,
        _merge,
        _fill,
        sql=("models",),
        per_goal=True,
    ),
)
