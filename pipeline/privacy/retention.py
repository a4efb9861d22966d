"""Expiring old days: their rows about single visitors go, and all else is frozen."""

from datetime import date, datetime, timedelta

from pipeline.steps.registry import plan
from pipeline.warehouse.ledger import ROW_TABLES, ExpiredDay, keys_set_aside, locked_ledger
from pipeline.warehouse.project import Project

GRACE = timedelta(days=3)
"""How long a day past its age may wait to be built, so that it has a report to keep."""
WAITING_KEY = ".expiry-waits-since"


def today(project: Project) -> date:
    return datetime.now(project.settings.zone).date()


def expire_old_days(project: Project) -> None:
    """The commit of an expiry. The files are deleted afterwards."""
    if project.settings.privacy.retention_days is None:
        return
    planner, first_kept = plan(project), project.settings.privacy.first_kept_day(today(project))
    old = [day for day in planner.calendar.days if day < first_kept and day not in planner.expired]
    if all(planner.state(task) != "due" for task in planner.due(set(old))):
        project.store.delete(WAITING_KEY)
    elif _may_wait(project):
        return
    if old:
        _expire_up_to(project, old[-1])


def _may_wait(project: Project) -> bool:
    since = project.store.read(WAITING_KEY)
    if since is None:
        project.store.write(WAITING_KEY, str(today(project)).encode())
    return since is None or since > str(today(project) - GRACE).encode()


def _expire_up_to(project: Project, last: date) -> None:
    store = project.store
    with locked_ledger(store) as ledger:
        old = [part for part in ledger.parts if part.table_name in ROW_TABLES and part.day <= last]
        days = sorted({part.day for part in old if part.table_name == "requests"})
        if not days:
            return
        for day in days:
            parts = [part for part in old if (part.table_name, part.day) == ("requests", day)]
            rows, digests = sum(p.rows for p in parts), sorted(p.digest for p in parts)
            newest = max(part.newest_microsecond for part in parts)
            ledger.expired.put(ExpiredDay(day, rows, digests, newest))
        for part in old:
            ledger.drop_part(part)
        # Never past the stored days, so that a wrong clock cannot close the days to come.
        ledger.head.kept_from = max(ledger.head.kept_from, days[-1] + timedelta(days=1))
        ledger.head.uncleared_days += days
        for key in keys_set_aside(store):
            if key.split("/")[-2] <= f"day={last}":
                store.delete(key)
        ledger.commit()
