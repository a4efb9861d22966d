"""Scoring many landings at once: the rows of a table, or those in a log that is not stored."""

import os
from datetime import date, timedelta

import duckdb
import numpy as np
import pyarrow as pa

from pipeline.attributes.items import attribute_of, sql_condition
from pipeline.attributes.names import PREFIX
from pipeline.models.stored import ModelInUse
from pipeline.serving.goal_models import model_days, read_models, required_models
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project

TARGETS = ("clickers", "leavers")
SCORED = pa.schema(
    {
        "day": pa.date32(),
        "session_id": pa.int64(),
        "visitor_id": pa.int64(),
        "started_at": pa.timestamp("us", "UTC"),
        "entry_page": pa.string(),
        "probability": pa.float64(),
        "model_day": pa.date32(),
        "click_patterns": pa.list_(pa.string()),
        "leave_patterns": pa.list_(pa.string()),
    }
)


def score_file(
    project: Project, path: str | os.PathLike[str], goal: str, day: date | None
) -> tuple[pa.Table, list[str]]:
    """Each landing by the model of `day`, or else as the daily job would. Also, what to know."""
    from pipeline.ingest.intake import read_requests
    from pipeline.serving.replay import landings_in

    planner = plan(project)
    chosen = required_models(planner, goal, day)
    requests, notes = read_requests(project, path)
    tables = [SCORED.empty_table()]
    for landed, rows in landings_in(planner, requests, goal):
        before = model_days(planner, goal, landed - timedelta(days=1))
        models = chosen if day else read_models(planner, goal, before)
        tables.append(scored(rows, models.champion if models else None))
        if len(rows) and not models:
            notes.append(f"No model is older than {landed}; --day picks a later one.")
        elif len(rows) and models and models.champion.note:
            notes.append(models.champion.note)
    return pa.concat_tables(tables), list(dict.fromkeys(notes))


def scored(rows: pa.Table, champion: ModelInUse | None) -> pa.Table:
    """What the rows lack of the columns that name a landing is null."""
    names = (*SCORED.names[:4], f"{PREFIX}entry_page")
    columns = [rows[name] if name in rows.column_names else pa.nulls(len(rows)) for name in names]
    if champion:
        columns += [champion.model.probabilities(rows), pa.repeat(champion.source.day, len(rows))]
        columns += [matched_findings(rows, champion, target) for target in TARGETS]
    columns += [pa.nulls(len(rows))] * (len(SCORED) - len(columns))
    return pa.table(columns, SCORED.names).cast(SCORED)


def matched_findings(rows: pa.Table, champion: ModelInUse, target: str) -> pa.ListArray:
    patterns = champion.source.findings.get(target, [])
    used = {PREFIX + attribute_of(item) for pattern in patterns for item in pattern}
    # A data frame's column of nothing but nulls has lost its type.
    texts = {
        name: rows[name].cast(pa.string()) if name in rows.column_names else pa.nulls(len(rows))
        for name in used
    }
    tests = [f"coalesce({sql_condition(one)}, false) as p{n}" for n, one in enumerate(patterns)]
    found = (
        duckdb.from_arrow(pa.table(texts)).project(", ".join(tests)).fetchnumpy() if tests else {}
    )
    covers = np.array(list(found.values()), bool)
    matches, numbers = np.nonzero(covers.reshape(len(patterns), len(rows)).T)
    names = pa.array([" & ".join(one) for one in patterns], pa.string())
    offsets = np.searchsorted(matches, np.arange(len(rows) + 1))
    return pa.ListArray.from_arrays(offsets, names.take(numbers))
