"""The work of the step in reservoirs.py."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.engine.job import Job
from pipeline.models.landings import KEY, OUTCOME_COLUMNS, described, of_visitors, read_coded
from pipeline.models.samples import as_text, merge_shards, reservoir
from pipeline.models.visit_samples import VISITS_PER_CLASS, moments_of
from pipeline.models.visits import MOST_ACTIONS
from pipeline.settings.goals import CLICK


def fill(job: Job) -> None:
    """Outcomes are sampled first, so that only the drawn ones are joined to their attributes."""
    first, last = job.shard.bounds.values()
    read_landings = partial(
        read_coded, job.files("landings")[0], first_visitor=first, last_visitor=last
    )
    starts = read_landings(columns=(KEY, "started_at"))
    # Of the newest landings only the positives have a label yet, and would tilt the models.
    is_new = pc.greater_equal(starts["started_at"].cast("int64"), job.facts["settled_before"])
    outcomes = of_visitors(read_outcomes(job), first, last)
    outcomes = outcomes.filter(pc.invert(pc.is_in(outcomes[KEY], starts[KEY].filter(is_new))))
    drawn = reservoir(outcomes, job.facts["reservoir_size"], job.settings.seed)
    landings = read_landings(sessions_of=drawn).drop_columns(["day", "clicked"])
    job.write("reservoirs", as_text(described(drawn, landings, read_history(job))))


def merge(job: Job) -> None:
    shards = [pq.ParquetFile(piece).read() for piece in job.shard_pieces["reservoirs"]]
    merged = merge_shards(shards, job.facts["reservoir_size"])
    job.write("reservoirs", merged)
    drawn = merged.select([*OUTCOME_COLUMNS, "key", "population"])
    with job.lending(drawn=merge_shards([drawn], VISITS_PER_CLASS)):
        actions = job.select(
            "models/drawn_actions", most_actions=MOST_ACTIONS, is_click=job.goal == CLICK
        )
    job.write("visit_moments", moments_of(actions))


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
