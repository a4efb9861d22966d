"""What a run has to tell the user: failed days, and sources that have gone silent."""

import json
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from pipeline.engine.planner import Planner
from pipeline.engine.step import Stage
from pipeline.ingest.discovery import find_logs
from pipeline.steps.registry import STEP_BY_NAME
from pipeline.warehouse.ledger import read_ledger
from pipeline.warehouse.project import Project

TOLD_KEY = ".told-failures"


def failures_of_day(planner: Planner, day: date, stage: Stage) -> list[str]:
    if day not in planner.calendar.days:
        return []
    tasks = [task for task in planner.tasks(day) if STEP_BY_NAME[task.step].stage == stage]
    reasons = (planner.failure(task) for task in tasks if planner.state(task) == "failed")
    return [reason for reason in reasons if reason]


def untold_failures(planner: Planner) -> list[str]:
    """Those that no run has told of yet. One bad day must not fail every run after it."""
    store = planner.project.store
    failed = (task for task in planner.due(stages=["warehouse"]) if planner.state(task) == "failed")
    reasons = [reason for task in failed if (reason := planner.failure(task))]
    told = json.loads(store.read(TOLD_KEY) or b"[]")
    if reasons != told:
        store.write(TOLD_KEY, json.dumps(reasons).encode())
    return [reason for reason in reasons if reason not in told]


def silent_sources(project: Project, now: datetime) -> Iterator[str]:
    """Judged by the requests' own times, so that a rotated, empty log does not count as news."""
    hours = project.settings.airflow.silence_hours
    if not hours:
        return
    ledger = read_ledger(project.store)
    newest: dict[int, int] = {}
    for file in find_logs(project, ())[0]:
        seen = ledger.sightings.get(file.name)
        if seen and seen.log_id is not None and (log := ledger.logs.get(seen.log_id)):
            number = file.source_number
            newest[number] = max(newest.get(number, 0), log.newest_microsecond or 0)
    for number, source in enumerate(project.settings.sources):
        last = datetime.fromtimestamp(newest.get(number, 0) / 10**6, UTC)
        if source.paths and now - last > timedelta(hours=hours):
            local = last.astimezone(project.settings.zone)
            since = f"no request since {local:%Y-%m-%d %H:%M}" if last.timestamp() else "no logs"
            yield (
                f"The source {', '.join(source.paths)} has {since}. "
                f"The limit is {hours:g} hours; airflow.silence_hours = 0 turns this alert off."
            )
