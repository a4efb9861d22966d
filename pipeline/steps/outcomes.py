"""Whether each landing met a goal. The rules are in sql/outcomes/."""

from datetime import date, timedelta
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step, settled_microsecond
from pipeline.settings import Settings
from pipeline.settings.goals import CLICK

if TYPE_CHECKING:
    from pipeline.engine.job import Job


def closing_facts(settings: Settings, calendar: Calendar, day: date) -> dict[str, int]:
    """What tells whether a session of the day is over. It can last into the next day only."""
    horizon = settled_microsecond(day + timedelta(days=1), settings) + 1
    return {
        "gap": settings.sessions.gap_minutes * 60 * 10**6,
        "newest_microsecond": min(calendar.newest_microsecond, horizon),
    }


def needs(settings: Settings, calendar: Calendar, day: date, goal: str) -> Needs:
    if goal == CLICK:
        return Needs({"sessions": [day]})
    return Needs(
        inputs={"sessions": [day], "actions": [day]},
        facts={
            "definition": settings.goals[goal].model_dump(mode="json"),
            **closing_facts(settings, calendar, day),
        },
    )


def build(job: "Job") -> None:
    from pipeline.warehouse.macros import define_goal_macros

    if job.goal == CLICK:
        job.write("outcomes", job.select("outcomes/clicks"))
        return
    goal = job.settings.goals[job.goal]
    define_goal_macros(job.connection, goal)
    outcomes = job.select(
        "outcomes/outcomes",
        events=list(goal.event),
        gap=job.facts["gap"],
        newest_microsecond=job.facts["newest_microsecond"],
    )
    job.write("outcomes", outcomes)


STEP = Step(
    name="outcomes",
    stage="warehouse",
    outputs=("outcomes",),
    needs=needs,
    build=build,
    per_goal=True,
    bytes_per_request=40,
    sql=("outcomes",),
)
