"""The parts that the DAG files put together. Importing this loads no data library."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import DAG, Asset, BaseNotifier, CronDataIntervalTimetable, Param, task

from pipeline.engine.step import Stage, Step
from pipeline.errors import UsageError
from pipeline.orchestration import reading, tasks
from pipeline.orchestration.context import notifier, settings
from pipeline.orchestration.phases import phases_of, steps_of, steps_read_by, tables_of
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
AFTER_MAPPED = "none_failed_min_one_success"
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
            "on_failure_callback": list(_usable_notifiers(chosen.notifiers)),
        },
    )


def ingest() -> list[Any]:
    """Find what is new, parse it file by file, and commit. Gives the first and the last task."""
    find: Any = task.sensor(**WAITING)(reading.find_logs)
    read: Any = task(**NAMED)(reading.read_logs)
    commit: Any = task(outlets=_assets([*RECORD_TABLES, "files"]))(reading.commit_logs)
    found = find()
    return [found, commit(read.expand_kwargs(found))]


def build_in_shards(stage: Stage, after: list[Any]) -> Any:
    """The stage's steps, each sharded one as mapped tasks and a merge. Gives the last task."""
    for phase in phases_of(steps_of(stage)):
        build = _builder(phase.task_id, phase.steps, trigger_rule=AFTER_MAPPED)
        built = build([step.name for step in phase.steps], split=phase.split and phase.split.name)
        after >> built
        if phase.split:
            shard: Any = task(task_id=f"shard_{phase.split.name}", **NAMED)(tasks.build_shards)
            after = [built, shard.expand_kwargs(built)]
    return built


def build_step_by_step(stage: Stage) -> list[Any]:
    """A task for each step, after those that it reads, and mapped over the goals if it has one."""
    list_goals: Any = task.sensor(**WAITING)(tasks.list_goals)
    goals, made, project = list_goals(), dict[str, Any](), settings()
    for step in steps_of(stage):
        if step.per_goal:
            build = _builder(step.name, [step], map_index_template="{{ task.op_kwargs['goal'] }}")
            made[step.name] = build.partial(steps=[step.name]).expand(goal=goals)
        else:
            made[step.name] = _builder(step.name, [step])([step.name])
        read = sorted(steps_read_by(step, project) & made.keys())
        ([made[name] for name in read] or goals) >> made[step.name]
    return list(made.values())


def last_task(body: Callable[[], None]) -> Any:
    """It runs whatever became of the others, so that one failed day holds up no other."""
    return task(trigger_rule="all_done")(body)()


def build_report() -> Any:
    outlets = _assets(tables_of(steps_of("report")))
    return task.sensor(outlets=outlets, **WAITING)(tasks.build_report)()


def _builder(task_id: str, steps: Sequence[Step], **options: Any) -> Any:
    names = ", ".join(f"`{step.name}`" for step in steps)
    return task(
        task_id=task_id,
        doc_md=f"Builds {names} for each day that needs it, and publishes what passes its checks.",
        outlets=_assets(tables_of(steps)),
        **options,
    )(tasks.build)


def _assets(tables: Sequence[str]) -> list[Asset]:
    return [Asset(f"clicksift.{table}", group="table") for table in tables]


def _usable_notifiers(described: Sequence[Notifier]) -> Iterator[BaseNotifier]:
    """The tasks fail with the reason for the others."""
    for one in described:
        with suppress(UsageError):
            yield notifier(one)
