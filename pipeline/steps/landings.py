"""Landings with their attributes, shard by shard."""

from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job


def needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    return Needs(
        inputs={
            "sessions": calendar.around(day, settings.attributes.history_days),
            "requests": [day],
        },
        sections=("attributes", "pages", "timezone"),
    )


def build_shard(job: "Job") -> None:
    from pipeline.steps.landing_attributes import landings_of

    job.write("landings", landings_of(job))


STEP = Step(
    name="landings",
    stage="warehouse",
    outputs=("landings",),
    needs=needs,
    build=lambda job: job.concatenate("landings"),
    build_shard=build_shard,
    bytes_per_request=170,
    sql=("landings",),
)
STEPS = (STEP,)
