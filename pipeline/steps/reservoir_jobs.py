"""The work of the step in reservoirs.py."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.engine.job import Job
from pipeline.models.landings import KEY, OUTCOME_COLUMNS, described, of_visitors, read_coded
from pipeline.models.samples import as_text, merge_shards, reservoir


def fill(job: Job) -> None:
    """Outcomes are sampled first, so that only the drawn ones are joined to their attributes."""
    landings = read_coded(job.files("landings")[0], **job.shard.bounds)
    # Of the newest landings only the positives have a label yet, and would tilt the models.
    is_new = pc.greater_equal(landings["started_at"].cast("int64"), job.facts["settled_before"])
    outcomes = of_visitors(read_outcomes(job), **job.shard.bounds)
    outcomes = outcomes.filter(pc.invert(pc.is_in(outcomes[KEY], landings[KEY].filter(is_new))))
    drawn = reservoir(outcomes, job.facts["reservoir_size"], job.settings.seed)
    attributes = landings.drop_columns(["day", "clicked"]), read_history(job)
    job.write("reservoirs", as_text(described(drawn, *attributes)))


def merge(job: Job) -> None:
    pieces = job.shard_pieces["reservoirs"]
    if len(pieces) == 1:
        job.concatenate("reservoirs")
    else:
        shards = [pq.ParquetFile(piece).read() for piece in pieces]
        job.write("reservoirs", merge_shards(shards, job.facts["reservoir_size"]))


def read_outcomes(job: Job) -> pa.Table:
    """Without labels on a day when the goal was not tracked: that is no behaviour."""
    outcomes = read_coded(job.files("outcomes")[0], OUTCOME_COLUMNS)
    if untracked_reason(job) is None:
        return outcomes
    unknown = pa.nulls(len(outcomes), pa.bool_())
    return outcomes.drop_columns("reached").append_column("reached", unknown)


def read_history(job: Job) -> pa.Table:
    return read_coded(job.files("goal_history")[0])


def untracked_reason(job: Job) -> str | None:
    [day] = read_coded(job.files("goal_days")[0]).to_pylist()
    return None if day["is_tracked"] else day["reason"]
