"""For each goal, whether a landing's visitor met it before."""

from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step
from pipeline.settings import Settings
from pipeline.settings.goals import CLICK

if TYPE_CHECKING:
    from pipeline.engine.job import Job


def needs(settings: Settings, calendar: Calendar, day: date, goal: str) -> Needs:
    if goal == CLICK:
        return Needs({})
    days = calendar.around(day, settings.attributes.history_days)
    return Needs({"sessions": [day], "visits": days, "outcomes": days}, ("attributes",))


def build(job: "Job") -> None:
    import pyarrow as pa

    from pipeline.attributes.history import GOAL_QUERIES
    from pipeline.engine.slices import in_slices
    from pipeline.steps.landing_history import history_of_landings

    if job.goal == CLICK:
        # Every landing has its earlier clicks among its own attributes.
        job.write("goal_history", pa.table({"session_id": pa.array([], pa.int64())}))
        return
    work = partial(history_of_landings, queries=GOAL_QUERIES, goal=job.goal)
    rows = pa.concat_tables(in_slices(job, job.row_count("visits"), work)).sort_by("history_id")
    job.write("goal_history", rows.rename_columns({"history_id": "session_id"}))


STEPS = (
    Step(
        name="goal_history",
        stage="warehouse",
        outputs=("goal_history",),
        needs=needs,
        build=build,
        bytes_per_request=60,
        sql=("features",),
        per_goal=True,
    ),
)
