"""Sessions, their labels and what was done in them, by shard. The rules are in sql/sessions/."""

from datetime import date, timedelta
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step, start_microsecond
from pipeline.settings import Settings
from pipeline.steps import outcomes

if TYPE_CHECKING:
    import pyarrow as pa

    from pipeline.engine.job import Job

MEMORY_DAYS = 28
"""How far back a visitor's assets and orders, and a site's habits, are known."""
OUTPUTS = ("sessions", "actions", "corrections")


def needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    neighbours = calendar.around(day, 1, 1)
    return Needs(
        inputs={
            "requests": neighbours,
            "proposed_corrections": neighbours,
            "suspects": [day],
            "asset_use": calendar.around(day, MEMORY_DAYS, 1),
            "orders": calendar.around(day, MEMORY_DAYS, 1),
            "site_evidence": calendar.around(day, MEMORY_DAYS),
        },
        sections=("pages", "sessions", "bots", "goal"),
        facts=outcomes.closing_facts(settings, calendar, day),
    )


def build_shard(job: "Job") -> None:
    day, gap, shard = job.day, job.facts["gap"], job.shard.bounds
    settings = job.settings
    span = {
        "day_start": start_microsecond(day, settings),
        "day_end": start_microsecond(day + timedelta(days=1), settings),
    }
    job.keep("sessions/site_habits")
    drop_prefetches = settings.sessions.drop_unmarked_prefetches
    job.keep("sessions/corrections", drop_prefetches=drop_prefetches, **shard)
    job.write("corrections", job.select("sessions/days_corrections", day=day))

    job.keep("sessions/adopted_events", gap=gap, **shard)
    job.keep("sessions/timeline", day=day, gap=gap, **span, **shard)
    job.keep("sessions/later_views")
    job.keep("sessions/redirected_tags")
    job.keep("sessions/regular_callers", **span)
    job.keep("sessions/assetless_visitors", day=day, **shard)
    rules = {"day": day, "by_behaviour": settings.bots.by_behaviour, **span, **job.facts}
    sessions = _coded(job.select("sessions/sessions", **rules))

    job.connection.execute("drop table later_views")
    order = [(key, "ascending") for key in ("visitor_id", "started_at", "session_id")]
    job.write("sessions", sessions.drop_columns("entry_turn").sort_by(order))

    # The other columns make room for sorting the actions.
    sessions = sessions.select(["session_id", "entry_turn", "bot_reason"])
    with job.lending(sessions=sessions):
        job.write("actions", job.select("sessions/actions"))


def _coded(rows: "pa.Table") -> "pa.Table":
    """With texts as codes, rows take less memory, and sort in a third of `order by`'s time."""
    import pyarrow as pa

    coded = (c.dictionary_encode() if c.type == pa.string() else c for c in rows.columns)
    return pa.table([column.combine_chunks() for column in coded], rows.column_names)


def merge(job: "Job") -> None:
    for output in OUTPUTS:
        job.concatenate(output)


STEP = Step(
    name="sessions",
    stage="warehouse",
    outputs=OUTPUTS,
    needs=needs,
    build=merge,
    build_shard=build_shard,
    bytes_per_request=400,
    sql=("sessions",),
    checked=("pageviews", "events"),
)
STEPS = (STEP, outcomes.STEP)
