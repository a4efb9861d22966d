"""The project and the run, as seen from inside a DAG file or a running task."""

import logging
import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from airflow.sdk import BaseNotifier, get_current_context
from airflow.sdk.exceptions import AirflowFailException
from airflow.sdk.execution_time import task_runner
from airflow.sdk.execution_time.comms import SkipDownstreamTasks, TriggerDagRun

from pipeline.errors import ClicksiftError, UsageError, explanation
from pipeline.orchestration.notes import as_note
from pipeline.orchestration.runs import Run, dag_id_of, day_of
from pipeline.settings import SETTINGS_FILE, Settings, load_settings, project_folder
from pipeline.settings.airflow import Notifier

if TYPE_CHECKING:
    from pipeline.orchestration.work import Work

LIVE = ["queued", "running"]
DATES_PER_CALL = 100
"""They travel in a URL."""

log = logging.getLogger(__name__)


def folder() -> Path:
    # Airflow's working folder would be a surprising place for a warehouse.
    if not os.environ.get("CLICKSIFT_PROJECT"):
        raise UsageError("Set CLICKSIFT_PROJECT to the project's folder for all Airflow's parts.")
    return project_folder()


def settings() -> Settings:
    """Those that shape the DAGs. Wrong ones must not keep a task from starting and saying so."""
    try:
        return load_settings(folder())
    except UsageError:
        if not os.environ.get("CLICKSIFT_PROJECT"):
            raise
    kept: dict[str, Any] = {}
    with suppress(ValueError):
        given = tomllib.loads((folder() / SETTINGS_FILE).read_text(encoding="utf-8-sig"))
        for name in given.keys() & {"timezone", "airflow"}:
            with suppress(ValueError):
                Settings.model_validate({name: given[name]})
                kept[name] = given[name]
    return Settings.model_validate(kept)


def notifier(described: Notifier) -> BaseNotifier:
    try:
        kind = resolve_name(described.use)
        if not (isinstance(kind, type) and issubclass(kind, BaseNotifier)):
            raise TypeError("it is not a notifier class")
        return kind(**described.model_extra or {})
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(f"airflow.notifiers: cannot use {described.use}: {error}") from None


class AirflowRuns:
    def __init__(self, task_instance: Any, settings: Settings) -> None:
        self._count, self._settings = task_instance.get_dr_count, settings

    def is_live(self, run: Run) -> bool:
        return bool(self._count(run.dag_id, run_ids=[run.run_id], states=LIVE))

    def any_live_for(self, days: Sequence[date]) -> bool:
        clock = time(self._settings.airflow.hour, tzinfo=self._settings.zone)
        dates = [datetime.combine(day, clock) for day in days]
        batches = (dates[at : at + DATES_PER_CALL] for at in range(0, len(dates), DATES_PER_CALL))
        dag_id = dag_id_of("warehouse")
        return any(self._count(dag_id, logical_dates=batch, states=LIVE) for batch in batches)


@contextmanager
def current_work() -> Iterator["Work"]:
    """A fault of the data or the settings fails the task at once: retrying cannot mend it."""
    from pipeline.orchestration.work import Work
    from pipeline.runs.opening import open_project

    context = get_current_context()
    dag_run = context["dag_run"]
    try:
        project = open_project(folder())
        for described in project.settings.airflow.notifiers:
            notifier(described)
        run = Run(dag_run.dag_id, dag_run.run_id)
        runs = AirflowRuns(context["ti"], project.settings)
        yield Work(project, day_of(dag_run, project.settings.zone), run, runs)
    except Exception as error:
        if reason := explanation(error):
            log.error("%s", reason)
        write_note(reason or f"{context['ti'].task_id} failed: {type(error).__name__}.")
        if isinstance(error, ClicksiftError):
            raise AirflowFailException(reason) from None
        raise


def write_note(message: str) -> None:
    get_current_context()["ti"].update_dagrun_note(as_note(message))


def skip_downstream() -> None:
    """At once: the scheduler passes a skip on by a task or two in each of its rounds."""
    later = get_current_context()["task"].get_flat_relatives()
    skipped = [task.task_id for task in later if task.trigger_rule != "all_done"]
    task_runner.SUPERVISOR_COMMS.send(SkipDownstreamTasks(tasks=skipped))


def start_run(run: Run, zone: ZoneInfo) -> None:
    """Start the day's run, or clear it if it has ended.

    TriggerDagRunOperator sends this too, but ends its task green, and ours may have to fail.
    """
    log.info("Starting %s for %s.", *run)
    midnight = datetime.combine(date.fromisoformat(run.run_id), time(), zone)
    request = TriggerDagRun(
        dag_id=run.dag_id,
        run_id=run.run_id,
        logical_date=midnight,
        conf={"day": run.run_id},
        reset_dag_run=True,
    )
    task_runner.SUPERVISOR_COMMS.send(request)
