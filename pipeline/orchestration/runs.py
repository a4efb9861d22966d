"""The DAGs' names, and the day that a run stands for."""

from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, Protocol, get_args
from zoneinfo import ZoneInfo

from pipeline.engine.step import Stage

STAGES: tuple[Stage, ...] = get_args(Stage)


class Run(NamedTuple):
    dag_id: str
    run_id: str


class Runs(Protocol):
    """What a task may ask Airflow about other runs."""

    def is_live(self, run: Run) -> bool:
        """Whether it is queued or running."""

    def any_running(self, dag_id: str) -> bool: ...


def dag_id_of(stage: Stage) -> str:
    return f"clicksift_{stage}"


def run_of(stage: Stage, day: date) -> Run:
    """The one run that each day has in the model DAG and in the report DAG."""
    return Run(dag_id_of(stage), str(day))


def day_of(dag_run: Any, zone: ZoneInfo) -> date:
    """The `day` parameter, else the logical date, but no day that had not ended by then."""
    if given := (dag_run.conf or {}).get("day"):
        return date.fromisoformat(given)
    started: datetime = dag_run.run_after
    yesterday = started.astimezone(zone).date() - timedelta(days=1)
    return min((dag_run.logical_date or started).astimezone(zone).date(), yesterday)
