"""Clearing away what killed runs left behind, and what derives from requests that are gone."""

import json
import shutil
import time
from collections.abc import Iterator
from datetime import date

from pipeline.engine.planner import Planner
from pipeline.engine.step import Task
from pipeline.ingest.upkeep import sweep
from pipeline.privacy import erasure, retention
from pipeline.runs.report_index import INDEX_KEY
from pipeline.steps.registry import PRODUCERS, STEP_BY_NAME, plan
from pipeline.warehouse.layout import RECORD_TABLES, output_key, receipt_key
from pipeline.warehouse.ledger import INGEST_LOCK, damage_message, is_intact, read_ledger
from pipeline.warehouse.project import Project

DAYS_KEY = ".tidied-days"
# Daily tasks use the copies of the days that they still need more often than this.
UNUSED_COPY_SECONDS = 36 * 3600


def tidy(project: Project) -> None:
    """Before a run builds."""
    erasure.remove_ordered_requests(project, erasure.pending_orders(project))
    _sweep_scratch(project)
    with project.store.lock():
        planner = plan(project)
        _sweep_pieces_and_failures(planner)
        # Listing years of partitions is slow, and only a day that has left can orphan any.
        days = [str(day).encode() for day in planner.calendar.days]
        before = project.store.read(DAYS_KEY)
        if before is None or not set(before.split()) <= set(days):
            _sweep_vanished_days(planner)
        if before != b"\n".join(days):
            project.store.write(DAYS_KEY, b"\n".join(days))


def complete_removals(project: Project) -> bool:
    """After a run has built: end erasures, and expire old days. Whether there were any."""
    store, orders = project.store, erasure.pending_orders(project)
    if orders:
        erasure.remove_ordered_requests(project, orders)
        with store.lock():
            erasure.discard_unfresh(project)
            _sweep_vanished_days(plan(project))
            project.reports.delete(INDEX_KEY)
    retention.expire_old_days(project)
    expired = retention.uncleared_days(project)
    if not orders and not expired:
        return False

    with store.lock(INGEST_LOCK):
        sweep(store, read_ledger(store), spare_leased=False)
    with store.lock():
        _sweep_pieces_and_failures(plan(project))
    _sweep_scratch(project)
    shutil.rmtree(store.local / ".spill", ignore_errors=True)
    project.invalidate_copies(used_before=time.time() - (0 if orders else UNUSED_COPY_SECONDS))
    retention.clear_days(project, expired)
    for order in orders:
        store.delete(order)
    return True


def discard_damaged(project: Project) -> Iterator[str]:
    """Read every derived file, delete those that differ from their receipts, and name them."""
    planner = plan(project)
    for output in PRODUCERS:
        for day in planner.published_days(output):
            try:
                planner.checked_file(output, day)
            except FileNotFoundError:
                store, key = planner.location(output, day)
                yield store.url(key)


def lost_requests(project: Project, verify: bool) -> list[str]:
    """Say which parts are missing or, with `verify`, damaged, while the logs may still exist."""
    store = project.store
    with store.lock(INGEST_LOCK):
        present = {key for table in RECORD_TABLES for key in store.keys(table)}
        return [
            damage_message(store.url(part.key))
            for part in read_ledger(store).parts
            if part.key not in present or (verify and not is_intact(store, part))
        ]


def restamp(planner: Planner) -> None:
    """After a copy of the warehouse, note the new stamps, so that files are not hashed again."""
    if not planner.copied_days:
        return
    store = planner.project.store
    with store.lock():
        current = plan(planner.project)
        for task in (Task(step, day) for day in planner.copied_days for step in STEP_BY_NAME):
            if receipt := current.receipt(task):
                store.write(receipt_key(*task), json.dumps(receipt).encode())


def _sweep_scratch(project: Project) -> None:
    project.store.sweep_scratch()
    project.reports.store.sweep_scratch()


def _sweep_pieces_and_failures(planner: Planner) -> None:
    """Both are of use only while their task is still to be built from the same inputs."""
    store = planner.project.store
    for key in store.keys("pieces"):
        match key.split("/"):
            case [_, step, day, fingerprint, *_] if fingerprint == _awaited(planner, step, day):
                continue
        store.delete(key)
    for key in store.keys("failures"):
        match key.removesuffix(".json").split("/"):
            case [_, day, step] if _awaited(planner, step, day):
                if planner.failure(Task(step, date.fromisoformat(day))):
                    continue
        store.delete(key)


def _awaited(planner: Planner, step: str, day: str) -> str | None:
    """The fingerprint with which this is still to be published, if it is a task at all."""
    if step not in STEP_BY_NAME or day not in map(str, planner.calendar.days):
        return None
    task = Task(step, date.fromisoformat(day))
    fingerprint = planner.fingerprint(task)
    return None if planner.is_published(task, fingerprint) else fingerprint


def _keys_of(day: str) -> set[str]:
    outputs = {output_key(output, day) for output in PRODUCERS}
    return outputs | {receipt_key(step, day) for step in STEP_BY_NAME}


def _sweep_vanished_days(planner: Planner) -> None:
    project = planner.project
    kept = {str(day) for day in planner.calendar.days}
    folders = {output_key(output, "").partition("/")[0] for output in PRODUCERS}
    orphans = {
        key: day
        for folder in sorted(folders | {"receipts"})
        for key in project.store.keys(folder)
        if (day := key.split("/")[1].removeprefix("day="))[0].isdigit()
        and day not in kept
        and key in _keys_of(day)
    }
    # The reports go first: once the orphans are gone, nothing says that they are ours.
    for day in set(orphans.values()):
        project.reports.delete(f"{day}.html")
        project.reports.delete(f"{day}.json")
    for key in orphans:
        project.store.delete(key)
