"""The history that each known visitor's next landing would get, by the daily job's own queries."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.attributes.columns import as_coded, codes_of, columns_of, distinct_rows
from pipeline.attributes.history import ATTRIBUTE_COLUMNS, chained, first_day_of_history
from pipeline.attributes.names import PREFIX, attributes_among
from pipeline.attributes.visitor_state import RECORD, Legend, page_code, write_state
from pipeline.engine.job import Job
from pipeline.engine.slices import in_slices
from pipeline.steps.landing_history import run_chain, visit_counts

DAYS_AHEAD = 2
"""For so many days after the newest, visits leave the look-back as they will in the daily job."""
SO_FAR = ("features/recent_visits", "serving/earlier_visits")
LAST_VISIT = ("history_id", "host", "exit_page", "ended_at", "days_back")

Span = tuple[date | None, date]
"""The former and the present first day of the look-back."""


class Records(NamedTuple):
    visitors: np.ndarray
    records: np.ndarray
    names: list[str]
    profiles: list[tuple[str | None, ...]]
    """Each distinct history: a host, then a value for each name. A record has a place here."""


def write_visitor_state(job: Job, path: Path, own_domains: Sequence[str]) -> None:
    newest, sizes = date.fromisoformat(job.facts["newest"]), visit_counts(job)
    first_days = [
        first_day_of_history(newest + timedelta(ahead), job.settings.attributes.history_days, sizes)
        for ahead in range(DAYS_AHEAD + 1)
    ]
    # All visitors, and then those who lose a visit when the look-back moves on.
    spans: list[Span] = [(None, first_days[0])]
    spans += [(a, b) for a, b in pairwise(first_days) if any(a <= day < b for day in sizes)]
    work = partial(_records, newest=newest, spans=spans)
    parts = list(in_slices(job, sum(sizes.values()), work))

    # Numbered by content, so that the file depends on neither slices nor the order of rows.
    found = sorted({profile for part in parts for profile in part.profiles}, key=repr)
    numbers = {profile: number for number, profile in enumerate(found)}
    for part in parts:
        renumbered = np.array([numbers[profile] for profile in part.profiles], np.int32)
        part.records["profile"] = renumbered[part.records["profile"]]
    legend = Legend(
        newest_day=newest.toordinal(),
        look_backs=[(newest - first).days for first in first_days],
        names=parts[0].names,
        profiles=found,
        comebacks=_comebacks(job),
        own_domains=own_domains,
    )
    visitors, records = [part.visitors for part in parts], [part.records for part in parts]
    write_state(path, legend, np.concatenate(visitors), np.concatenate(records))


def _records(job: Job, newest: date, spans: Sequence[Span]) -> Records:
    """Of the job's visitors, in their order, and a visitor's in that of the spans."""
    history = pa.concat_tables(_history(job, newest, *span) for span in spans).sort_by("history_id")
    names = [name for name in history.column_names if name not in LAST_VISIT]
    places, distinct = distinct_rows({name: as_coded(history[name]) for name in ("host", *names)})
    exits = as_coded(history["exit_page"])
    pages = np.fromiter(map(page_code, exits.dictionary.to_pylist()), np.uint32)
    records = np.empty(len(history), RECORD)
    records["days_back"], records["ended_at"] = history["days_back"], history["ended_at"]
    records["profile"], records["exit_page"] = places, pages[codes_of(exits)]
    profiles = list(zip(*distinct.to_pydict().values(), strict=True))
    return Records(history["history_id"].to_numpy(), records, names, profiles)


def _history(job: Job, newest: date, former_first_day: date | None, first_day: date) -> pa.Table:
    span = {"former_first_day": former_first_day, "first_day": first_day, **job.shard.bounds}
    columns = (
        f"history_id, {ATTRIBUTE_COLUMNS}, host, exit_page, epoch_us(ended_at) as ended_at, "
        "$newest - first_day as days_back"
    )
    history = run_chain(job, chained([*SO_FAR, "features/history"], columns), newest=newest, **span)
    values = {n: as_coded(history[PREFIX + n]) for n in attributes_among(history.column_names)}
    for goal in job.facts["goals"]:
        met = run_chain(job, chained([*SO_FAR, "features/goal_history"]), goal=goal, **span)
        rows = pc.index_in(history["history_id"], met["history_id"]).combine_chunks()
        for name in attributes_among(met.column_names):
            values[f"{goal}:{name}"] = as_coded(met[PREFIX + name]).take(rows)
    return pa.table(columns_of(history.select(LAST_VISIT)) | values)


def _comebacks(job: Job) -> list[tuple[int, bool, bool | None, dict[str, str | None]]]:
    rows = run_chain(job, chained(["serving/history", "features/comebacks"], "*")).to_pylist()
    return [
        (
            row["hours_ago"],
            row["ended_on_this_page"],
            row["began_on_this_host"],
            {name: row[PREFIX + name] for name in attributes_among(row)},
        )
        for row in rows
    ]
