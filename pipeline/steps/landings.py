"""Each day's visits, which later days look back on, and its landings with their attributes."""

from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job

OWN_DOMAINS = "own_domains.json"
"""The site's domains, as guessed from the day's requests that name no host."""


def _visits_needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    facts = {"own_hosts": settings.attributes.own_hosts}
    return Needs({"sessions": [day], "requests": [day]}, facts=facts)


def _landings_needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    return Needs(
        inputs={
            "sessions": [day],
            OWN_DOMAINS: [day],
            "visits": calendar.around(day, settings.attributes.history_days),
        },
        sections=("attributes", "pages", "timezone"),
    )


def _build_visits(job: "Job") -> None:
    from pipeline.steps.landing_attributes import guessed_domains, visits_of

    job.write_json(OWN_DOMAINS, guessed := guessed_domains(job))
    job.write("visits", visits_of(job, guessed))


def _build_landings(job: "Job") -> None:
    from pipeline.engine.slices import in_slices
    from pipeline.steps.landing_attributes import landings_of

    # The fields come from the whole day, so that all shards and slices have the same columns.
    fields = job.select("landings/field_names")["field"].to_pylist()
    work = partial(landings_of, guessed=job.read_json(OWN_DOMAINS, job.day), fields=fields)
    job.write_parts("landings", in_slices(job, job.row_count("visits"), work))


VISITS = Step(
    name="visits",
    stage="warehouse",
    outputs=("visits", OWN_DOMAINS),
    needs=_visits_needs,
    build=_build_visits,
    bytes_per_request=60,
    sql=("landings",),
)
STEP = Step(
    name="landings",
    stage="warehouse",
    outputs=("landings",),
    needs=_landings_needs,
    build=lambda job: job.concatenate("landings"),
    build_shard=_build_landings,
    bytes_per_request=220,
    sql=("landings", "features"),
)
STEPS = (VISITS, STEP)
