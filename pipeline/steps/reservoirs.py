"""A reservoir of each class of a day's landings, filled shard by shard."""

from datetime import date
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step, settled_microsecond
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job


def needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    known_until = min(calendar.newest_microsecond, settled_microsecond(day, settings))
    return Needs(
        inputs={"landings": [day]},
        sections=("seed",),
        facts={
            "reservoir_size": settings.model.reservoir_size,
            "settled_before": known_until - settings.sessions.gap_minutes * 60 * 10**6,
        },
    )


def build_shard(job: "Job") -> None:
    import numpy as np
    import pyarrow.compute as pc

    from pipeline.models.samples import read_coded, reservoir

    landings = read_coded(job.files("landings")[0]).drop_columns("day")
    visitors, (first, last) = landings["visitor_id"].to_numpy(), job.shard.bounds.values()
    landings = landings[np.searchsorted(visitors, first) : np.searchsorted(visitors, last, "right")]
    # Of the newest landings only the clicks have a label yet, and would tilt the models.
    settled = landings["started_at"].cast("int64").to_numpy() < job.facts["settled_before"]
    labels = pc.if_else(settled, landings["clicked"], None)
    landings = landings.drop_columns("clicked").append_column("reached", labels)
    job.write("reservoirs", reservoir(landings, job.facts["reservoir_size"], job.settings.seed))


def merge(job: "Job") -> None:
    import pyarrow.parquet as pq

    from pipeline.models.samples import merge_shards

    pieces = job.shard_pieces["reservoirs"]
    if len(pieces) == 1:
        job.concatenate("reservoirs")
    else:
        shards = [pq.ParquetFile(piece).read() for piece in pieces]
        job.write("reservoirs", merge_shards(shards, job.facts["reservoir_size"]))


STEPS = (
    Step(
        name="reservoirs",
        stage="warehouse",
        outputs=("reservoirs",),
        needs=needs,
        build=merge,
        build_shard=build_shard,
    ),
)
