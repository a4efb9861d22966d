"""A goal's stored champion, for use from Python."""

import os
import warnings
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.attributes.names import PREFIX, attributes_among
from pipeline.errors import UsageError
from pipeline.models.landings import KEY, joined, read_coded
from pipeline.runs.opening import open_project
from pipeline.serving import notebook
from pipeline.serving.batches import TARGETS, matched_findings, score_file, scored
from pipeline.serving.goal_models import required_models
from pipeline.serving.messages import Answer, request_of
from pipeline.serving.scorer import Scorer
from pipeline.settings.goals import CLICK
from pipeline.steps.registry import plan
from pipeline.warehouse.project import Project


class ClickModel:
    """The champion that learned up to `day`. Unless `status` is "trained", `note` says why."""

    def __init__(self, project: Project, goal: str, last_day: date | None) -> None:
        self._planner, self._last_day = plan(project), last_day
        self._champion = champion = required_models(self._planner, goal, last_day).champion
        self.goal, self.day = goal, champion.source.day
        self.status, self.note = champion.status, champion.note
        self.quality = notebook.last_quality(self._planner, goal, self.day)
        """The champion's latest row of `metrics` up to `day`, if there is one."""

    def score_request(self, url: str, **fields: Any) -> Answer:
        """What `POST /score` answers to these fields, with visitors as known at the first call."""
        return self._scorer.score(request_of({"url": url, **fields}))

    def score(self, landings: Any) -> pa.Table:
        """The rows of `clicksift score`, for a log's path or a data frame of `landings`."""
        if not isinstance(landings, str | os.PathLike):
            return scored(self._table(landings), self._champion)
        rows, notes = score_file(self._planner.project, landings, self.goal, self.day)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return rows

    def predict(self, landings: Any) -> np.ndarray:
        """Probabilities for rows of `landings`, from Arrow, pandas, Polars or DuckDB."""
        return self._champion.model.probabilities(self._table(landings))

    def patterns(self, landings: Any, target: str = "clickers") -> pa.ListArray:
        """For each row, the findings that it matches: those of "clickers" or of "leavers"."""
        if target not in TARGETS:
            raise UsageError(f"Patterns mark {' or '.join(TARGETS)}, not {target}.")
        return matched_findings(self._table(landings), self._champion, target)

    def weights(self) -> pa.Table:
        """What each item, or cross of items, adds to the log odds; the strongest first."""
        return notebook.weights_of(self._champion.model)

    def __repr__(self) -> str:
        return f"<{notebook.headline(self.goal, self._champion, self.quality)}>"

    def _repr_html_(self) -> str:
        return notebook.view(self.goal, self._champion, self.quality)

    def _table(self, landings: Any) -> pa.Table:
        """Stored landings get their history of the goal, which `landings` does not have."""
        rows = pa.table(landings)
        if not attributes_among(rows.column_names):
            raise UsageError(f"The rows need attributes, in columns such as {PREFIX}device.")
        if not {"day", KEY} <= set(rows.column_names):
            return rows
        planner, days = self._planner.again(), rows["day"].cast(pa.date32()).unique().drop_null()
        files = [planner.stored_files("goal_history", day, self.goal) for day in days.to_pylist()]
        histories = [read_coded(file) for file in chain(*files)]
        return joined(rows, pa.concat_tables(histories)) if histories else rows

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._planner.again(), self._last_day)


def load_model(
    project: str | os.PathLike[str] | None = None, day: date | str | None = None, goal: str = CLICK
) -> ClickModel:
    """The goal's latest champion, or its latest that learned from no day after `day`."""
    last_day = date.fromisoformat(day) if isinstance(day, str) else day
    return ClickModel(open_project(project), goal, last_day)
