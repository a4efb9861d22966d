"""Sessions, their labels and what was done in them, by shard. The rules are in sql/sessions/."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from typing import TYPE_CHECKING

from pipeline.engine.step import Calendar, Needs, Step, start_microsecond
from pipeline.settings import Settings
from pipeline.steps import outcomes
from pipeline.tuning import release_freed_memory

if TYPE_CHECKING:
    import pyarrow as pa

    from pipeline.engine.job import Job

MEMORY_DAYS = 28
"""How far back a visitor's assets and orders, and a site's habits, are known."""
OUTPUTS = ("sessions", "actions", "corrections")
ORDER = ("visitor_id", "started_at", "session_id")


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
    columns = _coded(job.stream("sessions/sessions", **rules))
    job.connection.execute("drop table later_views")
    sessions = _joined(columns, settings.memory)
    entries = sessions.select(["session_id", "entry_turn", "bot_reason"])
    # Sorting and writing the sessions takes one core, and leaves the others to the actions.
    with ThreadPoolExecutor(1) as pool, job.lending(sessions=entries):
        rows = _in_order(sessions.drop_columns("entry_turn"))
        written = pool.submit(job.write_parts, "sessions", rows)
        job.write_parts("actions", job.stream("sessions/actions"))
        written.result()


def _coded(parts: Iterator["pa.Table"]) -> dict[str, list["pa.Array"]]:
    """With texts as codes, rows take less memory, and sort in a third of `order by`'s time."""
    import pyarrow as pa

    coded: dict[str, list[pa.Array]] = defaultdict(list)
    for part in parts:
        for name, column in zip(part.column_names, part.columns, strict=True):
            whole = column.combine_chunks()
            coded[name].append(whole.dictionary_encode() if whole.type == pa.string() else whole)
    return coded


def _joined(columns: dict[str, list["pa.Array"]], memory: int) -> "pa.Table":
    """It empties `columns` as it goes, so that the rows are never held twice."""
    import pyarrow as pa

    joined = {}
    for name in list(columns):
        release_freed_memory(memory)
        joined[name] = pa.concat_arrays(columns.pop(name))
    return pa.table(joined)


def _in_order(sessions: "pa.Table") -> Iterator["pa.Table"]:
    import polars as pl

    from pipeline.engine.job import STREAMED_ROWS

    order = pl.DataFrame(sessions.select(ORDER)).select(pl.arg_sort_by(ORDER)).to_series()
    for start in range(0, max(1, len(order)), STREAMED_ROWS):
        yield sessions.take(order.slice(start, STREAMED_ROWS).to_arrow())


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
