"""The DAGs' names, and the day that a run stands for."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, Protocol, get_args
from zoneinfo import ZoneInfo

from pipeline.engine.step import Stage

STAGES: tuple[Stage, ...] = get_args(Stage)
PREFIX = "clicksift"
"""Of the DAGs' ids, and of the reports' URLs."""


class Run(NamedTuple):
    dag_id: str
    run_id: str


class Runs(Protocol):
    """What a task may ask Airflow about other runs."""

    def is_live(self, run: Run) -> bool:
        """Whether it is queued or running."""

    def any_live_for(self, days: Sequence[date]) -> bool:
        """Whether a scheduled or backfilled warehouse run of one of the days is."""


def dag_id_of(stage: Stage) -> str:
    return f"{PREFIX}_{stage}"


def run_of(stage: Stage, day: date) -> Run:
    """The run of the model DAG or the report DAG that builds up to the day."""
    return Run(dag_id_of(stage), str(day))


def day_of(dag_run: Any, zone: ZoneInfo) -> date:
    """The `day` parameter, else the logical date, but no day that had not ended by then."""
    if given := (dag_run.conf or {}).get("day"):
        return date.fromisoformat(given)
    started: datetime = dag_run.run_after
    yesterday = started.astimezone(zone).date() - timedelta(days=1)
    return min((dag_run.logical_date or started).astimezone(zone).date(), yesterday)
