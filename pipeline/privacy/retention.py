"""Expiring old days: their rows about single visitors go, and all else is frozen."""

from datetime import date, datetime, timedelta

from pipeline.steps.registry import plan
from pipeline.warehouse.ledger import INGEST_LOCK, ExpiredDay, Tombstone, read_ledger, write_ledger
from pipeline.warehouse.project import Project

GRACE = timedelta(days=3)
"""How long a day past its age may wait to be built, so that it has a report to keep."""
WAITING_KEY = ".expiry-waits-since"
CLEARED_KEY = ".expired-days-cleared"


def today(project: Project) -> date:
    return datetime.now(project.settings.zone).date()


def expire_old_days(project: Project) -> None:
    """The commit of an expiry. The files are deleted afterwards."""
    if (age := project.settings.privacy.retention_days) is None:
        return
    planner, first_kept = plan(project), today(project) - timedelta(days=age)
    old = [day for day in planner.calendar.days if day < first_kept and day not in planner.expired]
    if all(planner.state(task) != "due" for task in planner.due(set(old))):
        project.store.delete(WAITING_KEY)
    elif _may_wait(project):
        return
    if old:
        _expire_up_to(project, old[-1])


def uncleared_days(project: Project) -> list[date]:
    """Expired days whose files may still be there."""
    days = sorted(one.day for one in read_ledger(project.store).expired)
    cleared = (project.store.read(CLEARED_KEY) or b"") if days else b""
    return [day for day in days if str(day).encode() > cleared]


def clear_days(project: Project, days: list[date]) -> None:
    if days:
        project.store.write(CLEARED_KEY, str(max(days)).encode())


def _may_wait(project: Project) -> bool:
    since = project.store.read(WAITING_KEY)
    if since is None:
        project.store.write(WAITING_KEY, str(today(project)).encode())
    return since is None or since > str(today(project) - GRACE).encode()


def _expire_up_to(project: Project, last: date) -> None:
    store = project.store
    with store.lock(INGEST_LOCK):
        ledger = read_ledger(store)
        old = {p for p in ledger.parts if p.table_name == "requests" and p.day <= last}
        if not old:
            return
        for day in sorted({part.day for part in old}):
            parts = [part for part in old if part.day == day]
            rows, digests = sum(p.rows for p in parts), sorted(p.digest for p in parts)
            newest = max(part.newest_microsecond for part in parts)
            ledger.expired.append(ExpiredDay(day, rows, digests, newest))
        ledger.parts = [part for part in ledger.parts if part not in old]
        # Never past the stored days, so that a wrong clock cannot bar the days to come.
        first_kept = max(one.day for one in ledger.expired).toordinal() + 1
        ledger.bars = [bar for bar in ledger.bars if bar.column != "day"] + [
            Tombstone("day", first_kept)
        ]
        write_ledger(store, ledger)
