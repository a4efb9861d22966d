"""The history that each known visitor's next landing would get, by the daily job's own queries."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from pipeline.attributes.columns import as_coded, codes_of, distinct_rows
from pipeline.attributes.history import ATTRIBUTE_COLUMNS, chained, first_day_of_history
from pipeline.attributes.names import PREFIX, attributes_among
from pipeline.attributes.visitor_state import RECORD, Legend, page_code, write_state
from pipeline.engine.job import Job
from pipeline.engine.shard import Shard
from pipeline.steps.landing_history import run_chain, visit_counts

DAYS_AHEAD = 2
"""For so many days after the newest, visits leave the look-back as they will in the daily job."""
VISITS_AT_A_TIME = 1_000_000
SO_FAR = ("features/recent_visits", "serving/earlier_visits")

Profile = tuple[str | None, ...]


def write_visitor_state(job: Job, path: Path, own_domains: Sequence[str]) -> None:
    newest, sizes = date.fromisoformat(job.facts["newest"]), visit_counts(job)
    first_days = [
        first_day_of_history(newest + timedelta(ahead), job.settings.attributes.history_days, sizes)
        for ahead in range(DAYS_AHEAD + 1)
    ]
    # All visitors, and then those who lose a visit when the look-back moves on.
    spans: list[tuple[date | None, date]] = [(None, first_days[0])]
    spans += [(a, b) for a, b in pairwise(first_days) if any(a <= day < b for day in sizes)]
    profiles = _Profiles(job, newest)
    count = math.ceil(sum(sizes.values()) / VISITS_AT_A_TIME)
    visitors, records = [np.empty(0, np.int64)], [np.empty(0, RECORD)]
    for index in range(count):
        parts = (profiles.records(Shard(index, count), *span) for span in spans)
        ids, rows = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(ids, kind="stable")
        visitors.append(ids[order])
        records.append(rows[order])

    # Numbered by content, so that the file does not depend on the order of DuckDB's rows.
    found, rows = sorted(profiles.numbers, key=repr), np.concatenate(records)
    rows["profile"] = np.argsort([profiles.numbers[one] for one in found])[rows["profile"]]
    legend = Legend(
        newest_day=newest.toordinal(),
        look_backs=[(newest - first).days for first in first_days],
        names=profiles.names,
        profiles=found,
        comebacks=_comebacks(job),
        own_domains=own_domains,
    )
    write_state(path, legend, np.concatenate(visitors), rows)


class _Profiles:
    """Numbers each distinct history as it meets it."""

    def __init__(self, job: Job, newest: date) -> None:
        self._job, self._newest = job, newest
        self.names: list[str] = []
        self.numbers: dict[Profile, int] = {}

    def records(
        self, shard: Shard, former_first_day: date | None, first_day: date
    ) -> tuple[np.ndarray, np.ndarray]:
        """The visitors, and a record for each."""
        job = self._job
        span = {"former_first_day": former_first_day, "first_day": first_day, **shard.bounds}
        columns = (
            f"history_id, {ATTRIBUTE_COLUMNS}, host, exit_page, epoch_us(ended_at) as ended_at, "
            "$newest - first_day as days_back"
        )
        statement = chained([*SO_FAR, "features/history"], columns)
        history = run_chain(job, statement, newest=self._newest, **span)
        values = {n: as_coded(history[PREFIX + n]) for n in attributes_among(history.column_names)}
        for goal in job.facts["goals"]:
            met = run_chain(job, chained([*SO_FAR, "features/goal_history"]), goal=goal, **span)
            rows = pc.index_in(history["history_id"], met["history_id"]).combine_chunks()
            for name in attributes_among(met.column_names):
                values[f"{goal}:{name}"] = as_coded(met[PREFIX + name]).take(rows)
        self.names = list(values)

        places, distinct = distinct_rows({"": as_coded(history["host"])} | values)
        numbers = [
            self.numbers.setdefault(profile, len(self.numbers))
            for profile in zip(*distinct.to_pydict().values(), strict=True)
        ]
        exits = as_coded(history["exit_page"])
        pages = np.fromiter(map(page_code, exits.dictionary.to_pylist()), np.uint32)
        records = np.empty(len(history), RECORD)
        records["days_back"], records["ended_at"] = history["days_back"], history["ended_at"]
        records["profile"] = np.array(numbers, np.int32)[places]
        records["exit_page"] = pages[codes_of(exits)]
        return history["history_id"].to_numpy(), records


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
