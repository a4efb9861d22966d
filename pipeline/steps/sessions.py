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
    settings = job.settings
    span = {
        "day_start": start_microsecond(job.day, settings),
        "day_end": start_microsecond(job.day + timedelta(days=1), settings),
    }
    job.keep("sessions/site_habits")
    job.keep(
        "sessions/corrections",
        drop_prefetches=settings.sessions.drop_unmarked_prefetches,
        **job.shard.bounds,
    )
    job.write("corrections", job.select("sessions/days_corrections", day=job.day))
    job.keep("sessions/assetless_visitors", day=job.day, **job.shard.bounds)
    job.keep("sessions/adopted_events", gap=job.facts["gap"], **job.shard.bounds)
    job.keep("sessions/timeline", day=job.day, gap=job.facts["gap"], **span, **job.shard.bounds)
    job.keep("sessions/redirected_tags")
    job.keep("sessions/regular_callers", **span)
    sessions = job.select(
        "sessions/sessions",
        day=job.day,
        by_behaviour=settings.bots.by_behaviour,
        **span,
        **job.facts,
    )
    job.write("sessions", _in_order(sessions.drop_columns("entry_turn")))
    sessions = sessions.select(["session_id", "entry_turn", "bot_reason"])
    with job.lending(sessions=sessions):
        job.write("actions", job.select("sessions/actions"))


def _in_order(sessions: "pa.Table") -> "pa.Table":
    """By visitor and start. With texts as codes, this takes a fifth of the time of `order by`."""
    import pyarrow as pa

    coded = (c.dictionary_encode() if c.type == pa.string() else c for c in sessions.columns)
    whole = pa.table([column.combine_chunks() for column in coded], sessions.column_names)
    return whole.sort_by([(key, "ascending") for key in ("visitor_id", "started_at", "session_id")])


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
    bytes_per_request=200,
    sql=("sessions",),
    checked=("pageviews", "events"),
)
STEPS = (STEP, outcomes.STEP)
