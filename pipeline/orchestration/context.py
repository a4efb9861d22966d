"""The project and the run, as seen from inside a DAG file or a running task."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.sdk import get_current_context
from airflow.sdk.exceptions import AirflowFailException

from pipeline.errors import ClicksiftError, UsageError, explanation
from pipeline.orchestration.runs import Run, day_of
from pipeline.settings import Settings, load_settings, project_folder

if TYPE_CHECKING:
    from pipeline.orchestration.work import Work

log = logging.getLogger(__name__)


def folder() -> Path:
    # Airflow's working folder would be a surprising place for a warehouse.
    if not os.environ.get("CLICKSIFT_PROJECT"):
        raise UsageError("Set CLICKSIFT_PROJECT to the project's folder for all Airflow's parts.")
    return project_folder()


def settings() -> Settings:
    return load_settings(folder())


class AirflowRuns:
    def __init__(self, task_instance: Any) -> None:
        self._count = task_instance.get_dr_count

    def is_live(self, run: Run) -> bool:
        return bool(self._count(run.dag_id, run_ids=[run.run_id], states=["queued", "running"]))

    def any_running(self, dag_id: str) -> bool:
        return bool(self._count(dag_id, states=["running"]))


@contextmanager
def current_work() -> Iterator["Work"]:
    """A fault of the data or the settings fails the task at once: retrying cannot mend it."""
    from pipeline.orchestration.work import Work
    from pipeline.warehouse.project import Project

    context = get_current_context()
    dag_run = context["dag_run"]
    try:
        project = Project(folder())
        run = Run(dag_run.dag_id, dag_run.run_id)
        yield Work(project, day_of(dag_run, project.settings.zone), run, AirflowRuns(context["ti"]))
    except Exception as error:
        if reason := explanation(error):
            log.error("%s", reason)
        if isinstance(error, ClicksiftError):
            raise AirflowFailException(reason) from None
        raise
