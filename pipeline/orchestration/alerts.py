"""What a run has to tell the user: failed days, and sources that have gone silent."""

import json
from collections.abc import Collection, Iterator
from datetime import UTC, date, datetime, timedelta

import xxhash

from pipeline.engine.planner import Planner
from pipeline.ingest.discovery import find_logs
from pipeline.orchestration.runs import Run
from pipeline.warehouse.ledger import read_ledger
from pipeline.warehouse.project import Project

TOLD_KEY = ".told-failures"


def failures_to_tell(
    planner: Planner, days: Collection[date], own_day: date, run: Run
) -> list[str]:
    """Those of the run's own day, and those that it was the first to find.

    One bad day must not fail every run after it.
    """
    reasons = {day: reason for day in sorted(days) if (reason := planner.status(day).reason)}
    if not reasons:
        return []
    store, name = planner.project.store, " ".join(run)
    with store.lock("turn"):
        finders = json.loads(store.read(TOLD_KEY) or b"{}")
        keys = {day: xxhash.xxh3_64_hexdigest(reason.encode()) for day, reason in reasons.items()}
        finders = dict.fromkeys(keys.values(), name) | finders
        store.write(TOLD_KEY, json.dumps(finders).encode())
    return [why for day, why in reasons.items() if day == own_day or finders[keys[day]] == name]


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
