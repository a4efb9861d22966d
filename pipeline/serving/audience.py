"""Ranking the user's own visitor ids. They are turned into pseudonyms, and never stored."""

import codecs
import json
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pyarrow as pa

from pipeline.engine.planner import Planner
from pipeline.errors import DataError
from pipeline.resources import query
from pipeline.serving.arrivals import Arrivals
from pipeline.serving.goal_models import required_models
from pipeline.warehouse.database import files_query, open_database


def ids_in(content: bytes, name: str) -> list[str]:
    """One a line, as an editor or a spreadsheet saves them."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(f"{name}, line {line}: this is not UTF-8. Save the file as such.") from None
    ids = (line.strip().strip('"') for line in text.splitlines())
    return list(dict.fromkeys(filter(None, ids)))


def ranked(planner: Planner, goal: str, ids: Iterable[str]) -> list[tuple[str, float]]:
    """The known ones, by the chance of the goal if they landed now the way they last did."""
    scorer, arrivals = required_models(planner, goal).at_landing, Arrivals(planner)
    kinds = (arrivals.cleaner.cookie_id, arrivals.cleaner.visitor_id)
    owners = {key: one for one in ids for kind in kinds if (key := kind(one)) is not None}
    sessions = _last_sessions(
        planner, list(owners), ["visitor_id", "properties", *arrivals.rules.columns]
    )
    now, found = time.time_ns() // 1000, {}
    for columns in sessions.iter_rows(named=True):
        columns["properties"] = json.loads(fields) if (fields := columns["properties"]) else {}
        row = arrivals.described(columns, now).row(goal)
        found[owners[columns["visitor_id"]]] = scorer.probability(row)
    return sorted(found.items(), key=lambda pair: (-pair[1], pair[0]))


def _last_sessions(planner: Planner, visitors: list[int], columns: list[str]) -> pl.DataFrame:
    project, calendar = planner.project, planner.calendar
    days = calendar.around(calendar.days[-1], project.settings.attributes.history_days)
    files = [file for day in days for file in planner.stored_files("sessions", day)]
    if not files:
        return pl.DataFrame()
    with TemporaryDirectory() as spill, open_database(project.settings, Path(spill)) as database:
        database.execute(f"create view sessions as {files_query(files)}")
        database.register("wanted", pa.table({"visitor_id": pa.array(visitors, pa.int64())}))
        return database.sql(query("serving/last_sessions")).select(*columns).pl()
