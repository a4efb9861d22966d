"""Bringing the record in line with the tombstones, the time zone and the files that are there."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from pipeline.errors import DataError
from pipeline.ingest.discovery import fingerprints_of
from pipeline.ingest.summary import listed
from pipeline.warehouse import drafts, versions
from pipeline.warehouse.layout import SET_ASIDE
from pipeline.warehouse.ledger import FOLDERS, ROW_TABLES, Ledger, keys_set_aside, locked_ledger
from pipeline.warehouse.project import Project
from pipeline.warehouse.tombstones import read_tombstones, write_tombstones


@contextmanager
def tended_ledger(
    project: Project, notes: list[str] | None = None, is_repair: bool = False
) -> Iterator[Ledger]:
    """The locked ledger, once all that is due has been done. What to tell is added to `notes`."""
    notes = [] if notes is None else notes
    with locked_ledger(project.store) as ledger:
        _rescue_retired(ledger)
        sweep(ledger)
        tombstones = read_tombstones(project, must_exist=bool(ledger.head.erased))
        write_tombstones(project, tombstones)
        if tombstones.digest != ledger.head.erased:
            from pipeline.ingest.erased import remove_erased

            # A damaged part stops an erasure, which must not stop the repair.
            with suppress(*[DataError] * is_repair):
                remove_erased(project, ledger, tombstones)
                ledger.commit()
        if ledger.head.timezone != project.settings.timezone:
            from pipeline.ingest.zones import change_time_zone

            notes.append(change_time_zone(project, ledger))
            ledger.commit()
        yield ledger


def sweep(ledger: Ledger, spare_leased: bool = True) -> None:
    """Delete what killed ingests left behind, and set aside parts that no record knows."""
    store = ledger.store
    unlisted = {key for folder in FOLDERS for key in store.keys(folder) if drafts.draft_of(key)}
    unlisted -= ledger.page_keys | versions.retired_keys(store)
    # Listed after the files, because a draft is noted before them.
    open_drafts = drafts.open_drafts(store)
    for key in sorted(key for key in unlisted if key not in ledger.parts):
        if (draft := drafts.draft_of(key)) in open_drafts:
            if not (spare_leased and drafts.is_leased(draft)):
                store.delete(key)
        elif key.startswith((*ROW_TABLES, "rejects")):
            store.copy(key, f"{SET_ASIDE}/{key}")
            store.delete(key)
    for draft in open_drafts:
        if not drafts.is_leased(draft):
            store.delete(drafts.note_key(draft))
    store.sweep_scratch()


def report_set_aside(project: Project) -> list[str]:
    store = project.store
    names = [store.url(key) for key in keys_set_aside(store)]
    advice = (
        "The ledger does not know these files, as happens when it is restored from a backup. "
        "They were set aside, and `clicksift ingest --repair` takes their rows back in"
    )
    return [f"{advice}: {listed(names)}."] if names else []


def report_outdated(project: Project, ledger: Ledger) -> list[str]:
    """Name, once, the logs that were read with other settings and could not be read again."""
    before, current = ledger.head.settings, fingerprints_of(project)
    if before == current:
        return []
    ledger.head.settings = current
    ledger.commit()
    outdated = [
        log for old in set(before) - set(current) for log in ledger.logs.where("settings", old)
    ]
    names = listed(
        sorted({log.file for log in outdated if not (log.is_forgotten or log.is_superseded)})
    )
    note = (
        f"The source's settings have changed, but {names} is gone or unreadable. "
        "Its rows are kept as they were read."
    )
    return [note] if names else []


def _rescue_retired(ledger: Ledger) -> None:
    """A restored ledger lists files that a later one had replaced, and that are due to go."""
    store, retired = ledger.store, versions.retired_keys(ledger.store)
    parts = [ledger.parts[key] for key in retired if key in ledger.parts and store.stamp(key)]
    if not parts and retired.isdisjoint(ledger.page_keys):
        return
    ledger.rewrite_pages(retired)
    for part in parts:
        key = drafts.new_key(part.key.rpartition("/")[0], ledger.draft)
        with store.scratch() as folder:
            store.publish(shutil.copyfile(store.fetch(part.key), folder / "part"), key)
        ledger.drop_part(part)
        ledger.parts.put(replace(part, key=key))
    ledger.commit()
