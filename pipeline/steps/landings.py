"""Landings with their attributes, and a reservoir of each class, shard by shard."""

from datetime import date
from typing import TYPE_CHECKING

from pipeline.settings import Settings
from pipeline.steps.step import Calendar, Needs, Step, settled_microsecond

if TYPE_CHECKING:
    from pipeline.steps.job import Job


def needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    known_until = min(calendar.newest_microsecond, settled_microsecond(day, settings))
    return Needs(
        inputs={
            "sessions": calendar.around(day, settings.attributes.history_days),
            "requests": [day],
        },
        sections=("attributes", "pages", "timezone", "seed"),
        facts={
            "reservoir_size": settings.model.reservoir_size,
            "settled_before": known_until - settings.sessions.gap_minutes * 60 * 10**6,
        },
    )


def build_shard(job: "Job") -> None:
    import pyarrow.compute as pc

    from pipeline.click.samples import reservoir
    from pipeline.steps.landing_attributes import landings_of

    landings = landings_of(job)
    job.write("landings", landings)
    # Of the newest landings only the clicks have a label yet, and would tilt the models.
    settled = landings["started_at"].cast("int64").to_numpy() < job.facts["settled_before"]
    labels = pc.if_else(settled, landings["clicked"], None)
    landings = landings.set_column(landings.column_names.index("clicked"), "clicked", labels)
    job.write("reservoirs", reservoir(landings, job.facts["reservoir_size"], job.settings.seed))


def merge(job: "Job") -> None:
    import pyarrow.parquet as pq

    from pipeline.click.samples import merge_shards

    job.concatenate("landings")
    pieces = job.shard_pieces["reservoirs"]
    if len(pieces) == 1:
        job.concatenate("reservoirs")
    else:
        shards = [pq.ParquetFile(piece).read() for piece in pieces]
        job.write("reservoirs", merge_shards(shards, job.facts["reservoir_size"]))


STEP = Step(
    name="landings",
    stage="warehouse",
    outputs=("landings", "reservoirs"),
    needs=needs,
    build=merge,
    build_shard=build_shard,
    bytes_per_request=170,
)
