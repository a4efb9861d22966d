"""Clearing away what killed runs left behind, and what derives from requests that are gone."""

import shutil
import time
from collections.abc import Iterator

from pipeline.engine.pieces import sweep_pieces
from pipeline.engine.release import release, withdraw_unfresh
from pipeline.ingest.upkeep import sweep, tended_ledger
from pipeline.privacy import erasure, retention
from pipeline.runs.report_index import INDEX_KEY
from pipeline.steps.registry import plan
from pipeline.warehouse.layout import RECORD_TABLES
from pipeline.warehouse.ledger import (
    INGEST_LOCK,
    REPEATS,
    damage_message,
    is_intact,
    locked_ledger,
    read_ledger,
)
from pipeline.warehouse.project import Project

# Daily tasks use the copies of the days that they still need more often than this.
UNUSED_COPY_SECONDS = 36 * 3600


def tidy(project: Project) -> None:
    """Before a run builds."""
    if project.exists:
        with tended_ledger(project):
            pass
    _sweep_litter(project)


def complete_removals(project: Project) -> bool:
    """After a run has built: end erasures, and expire old days. Whether there were any."""
    store = project.store
    if is_erasing := erasure.is_unfinished(project):
        with tended_ledger(project) as ledger:
            erased = ledger.head.erased
        withdraw_unfresh(plan(project))
        project.reports.delete(INDEX_KEY)
    retention.expire_old_days(project)
    expired = read_ledger(store).head.uncleared_days
    if not is_erasing and not expired:
        return False

    with locked_ledger(store) as ledger:
        sweep(ledger, spare_leased=False)
    release(plan(project), at_once=True)
    _sweep_litter(project)
    shutil.rmtree(store.local / ".spill", ignore_errors=True)
    project.invalidate_copies(used_before=time.time() - (0 if is_erasing else UNUSED_COPY_SECONDS))
    with locked_ledger(store) as ledger:
        head = ledger.head
        head.uncleared_days = [day for day in head.uncleared_days if day not in expired]
        head.erasure_finished = erased if is_erasing else head.erasure_finished
        ledger.commit()
    return True


def discard_damaged(project: Project) -> Iterator[str]:
    """Read every derived file, delete those that differ from their receipts, and name them."""
    planner = plan(project)
    for day in planner.calendar.days:
        for output, file in planner.receipt(day).files.items():
            try:
                if planner.file(output, day):
                    planner.checked_file(output, day)
            except FileNotFoundError:
                yield project.store.url(file.key)


def lost_requests(project: Project, verify: bool) -> list[str]:
    """Say which parts are missing or, with `verify`, damaged, while the logs may still exist."""
    store = project.store
    with store.lock(INGEST_LOCK):
        present = {key for table in (*RECORD_TABLES, REPEATS) for key in store.keys(table)}
        return [
            damage_message(store.url(part.key))
            for part in read_ledger(store).parts
            if part.key not in present or (verify and not is_intact(store, part))
        ]


def _sweep_litter(project: Project) -> None:
    project.store.sweep_scratch()
    project.reports.store.sweep_scratch()
    sweep_pieces(plan(project))
