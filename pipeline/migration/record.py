"""The record of format 1, carried over without its logs.

All that is written has a new name, so format 1 stays whole until format.json says otherwise.
Logs that are still there are read again by the next ingest, for what format 1 did not keep.
"""

import hashlib
import json
import re
from dataclasses import fields, replace
from datetime import date
from typing import Any, TypeVar

import polars as pl
import xxhash

from pipeline.errors import DataError
from pipeline.ingest.discovery import (
    LogFile,
    fingerprints_of,
    is_named_by,
    name_at,
    new_log,
    sources_of,
)
from pipeline.ingest.doubles import comparing
from pipeline.ingest.erased import is_erased
from pipeline.ingest.parts import (
    batches_of,
    count_accepted,
    part_writer,
    row_parts,
    scan_part,
    schema_of,
)
from pipeline.migration.cleaning import cleaned_requests
from pipeline.steps.next_pages import kept_parameters
from pipeline.warehouse import drafts
from pipeline.warehouse.layout import LEDGER_KEY, RECORD_TABLES
from pipeline.warehouse.ledger import (
    FOLDERS,
    ExpiredDay,
    Head,
    Ledger,
    Log,
    Part,
    Sighting,
    Stretch,
    is_intact,
)
from pipeline.warehouse.project import FORMAT_KEY, Project
from pipeline.warehouse.storage import Store
from pipeline.warehouse.tombstones import Tombstones, read_tombstones, write_tombstones

OLD_LEDGER = "ledger.parquet"
OLD_CLEARED = ".expired-days-cleared"
OLD_FILE = re.compile(
    r"(requests|rejects)/day=[^/]+/((\d+-)?[0-9a-f]{32}|\1)\.parquet|erasures/[0-9a-f]{32}\.json"
)
OLD_SETTINGS = "format 1"

Entry = TypeVar("Entry")
Lists = dict[str, list[dict[str, Any]]]


def migrate_record(project: Project) -> None:
    """Hold the ingest lock, but not the publish lock. Safe to kill and to repeat."""
    store = project.store
    old = _old_ledger(store)
    for key in [LEDGER_KEY, *_written_before(store)]:
        store.delete(key)
    zone = json.loads(store.read(FORMAT_KEY) or b"")["timezone"]
    ledger = Ledger(store, Head(timezone=zone, settings=fingerprints_of(project)))
    _carry_logs(project, ledger, old)
    _carry_expiry(ledger, old)
    tombstones = _carry_tombstones(project, ledger, old)
    for part in old["parts"]:
        _carry_part(project, ledger, _as(Part, part), tombstones)
    with comparing(project, ledger) as comparison:
        for day in sorted({part.day for part in row_parts(ledger)}):
            comparison.settle(day)
    ledger.commit()


def old_keys(store: Store) -> list[str]:
    """What format 1 wrote of the record, to be deleted once format 2 stands."""
    keys = (key for folder in (*RECORD_TABLES, "erasures") for key in store.keys(folder))
    return [*filter(OLD_FILE.fullmatch, keys), OLD_CLEARED, OLD_LEDGER]


def _old_ledger(store: Store) -> Lists:
    content = store.read(OLD_LEDGER) or b""
    before, _, after = content.rpartition(b"xxh3-128:")
    if after[:32] != xxhash.xxh3_128_hexdigest(before + after[32:]).encode():
        raise DataError(f"{store.url(OLD_LEDGER)} is missing or damaged. Restore it from a backup.")
    return pl.read_parquet(content).row(0, named=True)


def _written_before(store: Store) -> list[str]:
    """By a migration that was killed."""
    files = [key for folder in FOLDERS for key in store.keys(folder) if drafts.draft_of(key)]
    return [*files, *map(drafts.note_key, drafts.open_drafts(store))]


def _carry_logs(project: Project, ledger: Ledger, old: Lists) -> None:
    numbers: dict[str, int] = {}
    for number, source in enumerate(sources_of(project)):
        settings = source.model_dump_json(exclude={"paths"}, exclude_defaults=True)
        numbers.setdefault(hashlib.blake2b(settings.encode(), digest_size=8).hexdigest(), number)
    for entry in old["logs"]:
        settings, opening = entry["door"], (entry["opening"] or [0])[-1]
        number = _source_number(project, entry["file"], numbers.get(settings, 0))
        file = LogFile(entry["file"], "", 0, entry["stamp"], number, OLD_SETTINGS)
        log = new_log(project, entry["log_id"], file, opening)
        if settings not in numbers:
            log.address_settings = log.visitor_settings = settings
        known = {field.name for field in fields(Log)} & entry.keys() - {"opening"}
        kept = {name: entry[name] for name in known}
        ledger.logs.put(replace(log, reading=f"{OLD_SETTINGS} {settings}", **kept))
    for entry in old["stretches"]:
        ledger.stretches.put(_as(Stretch, entry))
    for seen in old["sightings"]:
        if found := ledger.logs.get(seen["log_id"]):
            stamp = seen["stamp"]
            ledger.sightings.put(
                Sighting(seen["file"], stamp, OLD_SETTINGS, found.log_id, found.lines)
            )


def _source_number(project: Project, name: str, otherwise: int) -> int:
    """Format 1 did not note a log's source, and sources may differ in their paths alone."""
    for number, source in enumerate(project.settings.sources):
        if any(is_named_by(name, name_at(project, project.folder, path)) for path in source.paths):
            return number
    return otherwise


def _carry_expiry(ledger: Ledger, old: Lists) -> None:
    cleared = (ledger.store.read(OLD_CLEARED) or b"").decode(errors="replace")
    for entry in old["expired"]:
        ledger.expired.put(_as(ExpiredDay, entry))
        if str(entry["day"]) > cleared:
            ledger.head.uncleared_days.append(entry["day"])
    first_kept = (bar["value"] for bar in old["bars"] if bar["column"] == "day")
    ledger.head.kept_from = date.fromordinal(max(first_kept, default=1))


def _carry_tombstones(project: Project, ledger: Ledger, old: Lists) -> Tombstones:
    """Also those of erasures that were ordered, and that the next run is to finish."""
    store, tombstones = project.store, read_tombstones(project)
    orders = [key for key in old_keys(store) if key.startswith("erasures/")]
    ordered = [entry for key in orders for entry in json.loads(store.read(key) or b"[]")]
    tombstones.ids |= {one["value"] for one in (*old["bars"], *ordered) if one["column"] != "day"}
    write_tombstones(project, tombstones)
    ledger.head.erased = tombstones.digest
    ledger.head.erasure_finished = "" if orders else tombstones.digest
    return tombstones


def _carry_part(project: Project, ledger: Ledger, part: Part, tombstones: Tombstones) -> None:
    store, stamp = project.store, project.store.stamp(part.key)
    if not part.digest or (stamp and stamp.size == 0):
        return
    if not is_intact(store, part):
        raise DataError(
            f"{store.url(part.key)} is missing or damaged, so the warehouse cannot be upgraded. "
            "Restore it from a backup, or make it an empty file: its logs are then read again."
        )
    kept = kept_parameters(project.settings)
    sources = {n: ledger.logs[ledger.stretches[n].log_id].source for n in part.stretch_ids}
    source = pl.col("stretch_id").replace_strict(sources, return_dtype=pl.Int16)
    with part_writer(store, part.table_name, ledger.draft) as writer:
        for rows in batches_of(scan_part(store, part, is_checked=False), part.rows):
            if part.table_name == "requests":
                erased = rows.filter(is_erased(tombstones))["stretch_id"].value_counts()
                count_accepted(ledger, {n: -count for n, count in erased.iter_rows()})
                rows = cleaned_requests(rows.remove(is_erased(tombstones)), project.key, kept)
                rows = rows.with_columns(source=source)
            writer.add(rows.select(schema_of(part.table_name).names))
    for new in writer.parts:
        ledger.parts.put(new)


def _as(kind: type[Entry], entry: dict[str, Any]) -> Entry:
    names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in entry.items() if name in names})
