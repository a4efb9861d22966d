"""Looking after the stored record: sweeping, repairing, and removing requests for good."""

import re
import time
from collections.abc import Iterable

from pipeline.ingest.summary import listed
from pipeline.warehouse.layout import RECORD_TABLES
from pipeline.warehouse.ledger import (
    INGEST_LOCK,
    Ledger,
    Part,
    Tombstone,
    is_intact,
    read_ledger,
    write_ledger,
)
from pipeline.warehouse.project import Project
from pipeline.warehouse.storage import Store

LEASE_SECONDS = 6 * 3600
PART_NAME = re.compile(r"/(?:(\d+)-)?[0-9a-f]{32}\.parquet$")


def lease() -> str:
    """Starts the names of parts that wait for their commit without the lock being held."""
    return f"{int(time.time()) + LEASE_SECONDS}-"


def sweep(store: Store, ledger: Ledger, spare_leased: bool = True) -> None:
    """Delete parts that the ledger does not list. A commit that misses one parses again."""
    listed_keys = {part.key for part in ledger.parts}
    for table in RECORD_TABLES:
        for key in set(store.keys(table)) - listed_keys:
            name = PART_NAME.search(key)
            if name and not (spare_leased and int(name[1] or 0) > time.time()):
                store.delete(key)
    store.sweep_scratch()


def remove_requests(project: Project, bars: Iterable[Tombstone]) -> int:
    """Remove what the bars match, and keep it out of later ingests. Returns how many requests.

    Their lines count as skipped. The files that held them are deleted at once.
    """
    from pipeline.ingest.cleaning.records import barred
    from pipeline.ingest.parts import skip_requests

    store, bars = project.store, tuple(bars)
    with store.lock(INGEST_LOCK):
        ledger = read_ledger(store)
        ledger.bars = list(dict.fromkeys([*ledger.bars, *bars]))
        parts = [part for part in ledger.parts if part.table_name == "requests"]
        removed = skip_requests(store, ledger, parts, barred(bars), ledger.stretches)
        write_ledger(store, ledger)
        sweep(store, ledger, spare_leased=False)
    return removed


def begin_repair(store: Store, ledger: Ledger) -> list[Part]:
    """The parts that are missing or damaged. Their logs, and refused files, are due again."""
    damaged = [part for part in ledger.parts if not is_intact(store, part)]
    log_ids = _logs_behind(ledger, damaged)
    for log_id in log_ids:
        ledger.logs[log_id].door = ""
    for name, seen in list(ledger.sightings.items()):
        if seen.refusal or seen.log_id in log_ids:
            del ledger.sightings[name]
    write_ledger(store, ledger)
    return damaged


def end_repair(store: Store, ledger: Ledger, damaged: list[Part]) -> list[str]:
    """Say what could not be restored."""
    errors, keys = [], {part.key for part in damaged}
    for part in [part for part in ledger.parts if part.key in keys]:
        names = listed(sorted({ledger.logs[each].file for each in _logs_behind(ledger, [part])}))
        stamp = store.stamp(part.key)
        if part.digest and not (stamp and stamp.size == 0):
            errors.append(
                f"{store.url(part.key)} cannot be repaired without {names}. Put that back, or "
                "restore the part from a backup, or make it an empty file to give up its rows."
            )
        else:
            ledger.parts.remove(part)
            errors.append(f"{part.day} lacks the rows of {names} until that is ingested again.")
    if errors:
        write_ledger(store, ledger)
    return errors


def _logs_behind(ledger: Ledger, parts: list[Part]) -> set[int]:
    stretch_ids = {each for part in parts for each in part.stretch_ids}
    return {stretch.log_id for stretch in ledger.stretches if stretch.stretch_id in stretch_ids}


def report_outdated(store: Store, ledger: Ledger, doors: set[str]) -> list[str]:
    """Name, once, the logs that were read with other settings and could not be read again."""
    outdated = [
        log
        for log in ledger.logs.values()
        if log.door and log.door not in doors and not log.is_reported_outdated
    ]
    if not outdated:
        return []
    for log in outdated:
        log.is_reported_outdated = True
    write_ledger(store, ledger)
    return [
        f"The source's settings have changed, but {listed([log.file for log in outdated])} "
        "is gone or unreadable. Its rows are kept as they were read."
    ]
