"""A project's stored champion, for scoring landings outside the daily job."""

import json
import os
import warnings
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from pipeline.attributes.items import attribute_of, sql_condition
from pipeline.attributes.names import PREFIX, attributes_among
from pipeline.engine.planner import Planner
from pipeline.errors import DataError, UsageError
from pipeline.models.names import STAND_IN_DAYS, STORED
from pipeline.models.stored import DayModels, ModelInUse, models_in_use
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project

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


class ClickModel:
    """The champion that learned up to `day`. Unless `status` is "trained", `note` says why."""

    def __init__(self, project: Project, in_use: ModelInUse) -> None:
        self.day, self.status, self.note = in_use.source.day, in_use.status, in_use.note
        self._project, self._model, self._findings = project, in_use.model, in_use.source.findings

    def score(self, path: str | os.PathLike[str]) -> pa.Table:
        """A row for each landing in a log or table, as `clicksift score` prints it."""
        from pipeline.ingest.intake import read_requests
        from pipeline.serving.replay import landings_in

        requests, notes = read_requests(self._project, path)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        days = landings_in(plan(self._project), requests)
        return pa.concat_tables([SCORED.empty_table(), *(_scored(rows, self) for _, rows in days)])

    def predict(self, landings: Any) -> np.ndarray:
        """Click probabilities for rows of `landings`, from Arrow, pandas, Polars or DuckDB."""
        return self._model.probabilities(_table(landings))

    def patterns(self, landings: Any, target: str = "clickers") -> pa.ListArray:
        """For each row, the findings that it matches: those of "clickers" or of "leavers"."""
        if target not in (targets := ("clickers", "leavers")):
            raise UsageError(f"Patterns mark {' or '.join(targets)}, not {target}.")
        rows, patterns = _table(landings), self._findings.get(target, [])
        used = {PREFIX + attribute_of(item) for pattern in patterns for item in pattern}
        for name in used - set(rows.column_names):
            rows = rows.append_column(name, pa.nulls(len(rows), pa.string()))
        tests = [f"coalesce({sql_condition(one)}, false) as p{n}" for n, one in enumerate(patterns)]
        found = duckdb.from_arrow(rows).project(", ".join(tests)).fetchnumpy() if tests else {}
        covers = np.array(list(found.values()), bool)
        matches, numbers = np.nonzero(covers.reshape(len(patterns), len(rows)).T)
        names = pa.array([" & ".join(one) for one in patterns], pa.string())
        offsets = np.searchsorted(matches, np.arange(len(rows) + 1))
        return pa.ListArray.from_arrays(offsets, names.take(numbers))


def load_model(
    project: str | os.PathLike[str] | None = None, day: date | str | None = None
) -> ClickModel:
    """The project's latest champion, or its latest that learned from no day after `day`."""
    last_day = date.fromisoformat(day) if isinstance(day, str) else day
    return _required(plan(Project(project)), last_day)


def score_file(project: Project, path: Path, day: date | None) -> tuple[pa.Table, list[str]]:
    """Each landing by the model of `day`, or else as the daily job would. Also, what to know."""
    from pipeline.ingest.intake import read_requests
    from pipeline.serving.replay import landings_in

    planner = plan(project)
    chosen = _required(planner, day)
    requests, notes = read_requests(project, path)
    tables = [SCORED.empty_table()]
    for landed, rows in landings_in(planner, requests):
        model = chosen if day else _latest(planner, landed - timedelta(days=1))
        tables.append(_scored(rows, model))
        note = model.note if model else f"No model is older than {landed}; --day picks a later one."
        if note and len(rows):
            notes.append(note)
    return pa.concat_tables(tables), list(dict.fromkeys(notes))


def _required(planner: Planner, last_day: date | None) -> ClickModel:
    if model := _latest(planner, last_day):
        return model
    raise DataError(
        f"{planner.project.folder} has no click model{f' up to {last_day}' if last_day else ''}. "
        "`clicksift run` trains one for each day with labelled landings."
    )


def _latest(planner: Planner, last_day: date | None) -> ClickModel | None:
    def newest_first() -> Iterator[DayModels]:
        for day in reversed(planner.calendar.days):
            for file in planner.stored_files(STORED, day) if day <= (last_day or day) else ():
                yield DayModels.from_json(json.loads(file.read_bytes()))

    champion = models_in_use(islice(newest_first(), STAND_IN_DAYS)).get("champion")
    return ClickModel(planner.project, champion) if champion else None


def _table(landings: Any) -> pa.Table:
    rows = pa.table(landings)
    if not attributes_among(rows.column_names):
        raise UsageError(f"The rows need attributes, in columns such as {PREFIX}device.")
    return rows


def _scored(rows: pa.Table, model: ClickModel | None) -> pa.Table:
    columns = [rows[name] for name in (*SCORED.names[:4], f"{PREFIX}entry_page")]
    if model:
        columns += [model.predict(rows), pa.repeat(model.day, len(rows))]
        columns += [model.patterns(rows, target) for target in ("clickers", "leavers")]
    columns += [pa.nulls(len(rows))] * (len(SCORED) - len(columns))
    return pa.table(columns, SCORED.names).cast(SCORED)
