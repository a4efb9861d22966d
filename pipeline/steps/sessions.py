"""Sessions and their labels, shard by shard. The rules are in sql/sessions/."""

from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step, settled_microsecond, start_microsecond
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.engine.job import Job

CACHE_DAYS = 28
"""How long a visitor who once loaded assets may go without."""


def needs(settings: Settings, calendar: Calendar, day: date) -> Needs:
    neighbours = calendar.around(day, 1, 1)
    horizon = settled_microsecond(day + timedelta(days=1), settings) + 1
    return Needs(
        inputs={
            "requests": neighbours,
            "silent_followers": neighbours,
            "suspects": [day],
            "asset_users": calendar.around(day, CACHE_DAYS, 1),
            "evidence": calendar.around(day, CACHE_DAYS),
        },
        sections=("pages", "sessions", "bots", "goal"),
        facts={"newest_microsecond": min(calendar.newest_microsecond, horizon)},
    )


def build_shard(job: "Job") -> None:
    import pyarrow as pa

    from pipeline.attributes.columns import columns_of
    from pipeline.steps.request_rows import RequestRows
    from pipeline.steps.session_details import with_details, with_places

    settings = job.settings
    gap = settings.sessions.gap_minutes * 60 * 10**6
    span = {
        "day_start": _start(job.day, settings),
        "day_end": _start(job.day + timedelta(days=1), settings),
    }
    [habits] = job.select("sessions/site_habits").to_pylist()
    job.keep("sessions/late_visitors", gap=gap, **span)
    requests = RequestRows(job.files("requests"))
    views = job.select(
        "sessions/ordered_views",
        gap=gap,
        drop_prefetches=settings.sessions.drop_unmarked_prefetches and habits["invites_prefetches"],
        first_places=requests.first_places,
        **span,
        **job.shard.bounds,
    ).drop_columns("position")
    with job.lending(ordered_views=views):
        marks = job.select("sessions/view_marks", gap=gap)
    views = with_places(job, pa.table(columns_of(views) | columns_of(marks)), requests)
    with job.lending(marked_views=views.drop_columns(["host", "page"])):
        job.keep("sessions/regular_callers", **span)
        sessions = job.select(
            "sessions/sessions",
            gap=gap,
            newest_microsecond=job.facts["newest_microsecond"],
            by_behaviour=settings.bots.by_behaviour,
            logs_assets=habits["logs_assets"],
            **span,
        )
    views = views.select(["trail", "row_place", "host", "page"])
    del marks
    job.write("sessions", with_details(sessions, views, requests))


def _start(day: date, settings: Settings) -> datetime:
    return datetime.fromtimestamp(start_microsecond(day, settings) // 10**6, UTC)


STEP = Step(
    name="sessions",
    stage="warehouse",
    outputs=("sessions",),
    needs=needs,
    build=lambda job: job.concatenate("sessions"),
    build_shard=build_shard,
    bytes_per_request=200,
    sql=("sessions",),
)
STEPS = (STEP,)
