"""The parts that the DAG files put together. Importing this loads no data library."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pkgutil import resolve_name
from typing import Any

from airflow.sdk import DAG, Asset, BaseNotifier, CronDataIntervalTimetable, Param, task

from pipeline.engine.step import Stage
from pipeline.errors import UsageError
from pipeline.orchestration import reading, tasks
from pipeline.orchestration.context import settings
from pipeline.orchestration.hand_over import HandOver
from pipeline.orchestration.phases import phases_of
from pipeline.orchestration.runs import dag_id_of
from pipeline.settings.airflow import Notifier
from pipeline.warehouse.layout import RECORD_TABLES

DAY = Param(
    None,
    type=["null", "string"],
    format="date",
    title="Day",
    description="In the project's time zone. Left empty: the logical date, or else yesterday.",
)
# A task that waits for another run gives up its slot, at first for 5 s or more: Airflow takes one
# that comes back before its worker has reported for a task that was killed, and retries it.
WAITING: dict[str, Any] = {
    "mode": "reschedule",
    "poke_interval": 10,
    "exponential_backoff": True,
    "max_wait": 30,
    "timeout": timedelta(days=7),
}
NAMED: dict[str, Any] = {"map_index_template": "{{ task.op_kwargs['name'] }}"}
AFTER_MAPPED = "none_failed"
"""Tasks mapped over nothing are skipped, and that must not spread."""


def stage_dag(stage: Stage, runbook: str | None, daily: bool = False) -> DAG:
    project = settings()
    chosen = project.airflow
    schedule = CronDataIntervalTimetable(f"0 {chosen.hour} * * *", project.timezone)
    return DAG(
        dag_id_of(stage),
        description=runbook and runbook.partition("\n")[0],
        doc_md=runbook,
        schedule=schedule if daily else None,
        start_date=datetime(1990, 1, 1, tzinfo=UTC),
        catchup=False,
        max_active_runs=8,
        max_active_tasks=1024,
        params={"day": DAY},
        tags={"clicksift"},
        default_args={
            "owner": "clicksift",
            "retries": chosen.retries,
            "retry_delay": timedelta(seconds=chosen.retry_seconds),
            "execution_timeout": timedelta(minutes=chosen.timeout_minutes),
            "on_failure_callback": [_notifier(notifier) for notifier in chosen.notifiers],
        },
    )


def ingest() -> tuple[Any, Any]:
    """Find what is new, parse it file by file, and commit. Gives the first and the last task."""
    find: Any = task.sensor(**WAITING)(reading.find_logs)
    read: Any = task(**NAMED)(reading.read_logs)
    commit: Any = task(outlets=_assets([*RECORD_TABLES, "files"]))(reading.commit_logs)
    found = find()
    return found, commit(read.expand_kwargs(found))


def build(stage: Stage) -> tuple[Any, Any]:
    """The stage's steps, each sharded one as mapped tasks and a merge. Gives both ends."""
    chain: list[Any] = []
    shards = None
    for phase in phases_of(stage):
        advance: Any = task.sensor(
            task_id=phase.task_id,
            doc_md=phase.description,
            outlets=_assets(phase.tables),
            trigger_rule=AFTER_MAPPED,
            **WAITING,
        )(tasks.advance(phase))
        chain.append(advance(chain[-1] if chain else None))
        if shards is not None:
            shards >> chain[-1]
        if phase.split:
            shard = task(task_id=f"shard_{phase.split.name}", **NAMED)(tasks.build_shards)
            shards = shard.partial(step=phase.split.name).expand_kwargs(chain[-1])
    return chain[0], chain[-1]


def check_day(unreadable_logs: Any) -> Any:
    return task(trigger_rule=AFTER_MAPPED)(tasks.check_day)(unreadable_logs)


def hand_over_each(runs: Any) -> Any:
    return HandOver.partial(
        task_id="hand_over", map_index_template="{{ task.trigger_run_id }}"
    ).expand_kwargs(runs)


def _assets(tables: Sequence[str]) -> list[Asset]:
    return [Asset(f"clicksift.{table}", group="table") for table in tables]


def _notifier(described: Notifier) -> BaseNotifier:
    try:
        kind = resolve_name(described.use)
        if not (isinstance(kind, type) and issubclass(kind, BaseNotifier)):
            raise TypeError("it is not a notifier class")
        return kind(**described.model_extra or {})
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(f"airflow.notifiers: cannot use {described.use}: {error}") from None
