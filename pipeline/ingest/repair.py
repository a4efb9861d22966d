"""Getting rows back: those of damaged parts, of days that expired, and of parts set aside."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date, datetime

import polars as pl

from pipeline.ingest.discovery import LogFile, new_log
from pipeline.ingest.doubles import comparing
from pipeline.ingest.erased import is_erased
from pipeline.ingest.parts import is_expired, part_writer, schema_of
from pipeline.ingest.prefixes import last_seen
from pipeline.ingest.summary import IngestSummary, listed
from pipeline.warehouse.layout import SET_ASIDE
from pipeline.warehouse.ledger import ROW_TABLES, Ledger, Part, Stretch, is_intact, keys_set_aside
from pipeline.warehouse.project import Project
from pipeline.warehouse.tombstones import read_tombstones


class Repair:
    """Makes due again the logs that may hold what is missing, and afterwards says what still is."""

    def __init__(self, project: Project, ledger: Ledger, named: Iterable[LogFile]) -> None:
        self._project, self._ledger = project, ledger
        self._damaged = [part for part in ledger.parts if not is_intact(ledger.store, part)]
        self._expired = list(ledger.expired)
        due = self._logs_behind(self._damaged) | self._reopen_days()
        for file in named:
            if (log := last_seen(ledger, file.name)) and log.is_forgotten:
                ledger.logs.remove(log.log_id)
                ledger.sightings.remove(file.name)
        for log_id in due:
            ledger.logs.put(replace(ledger.logs[log_id], settings=""))
        for seen in ledger.sightings:
            if seen.refusal or seen.log_id in due:
                ledger.sightings.put(replace(seen, settings=""))
        ledger.commit()

    def finish(self) -> IngestSummary:
        ledger, summary = self._ledger, IngestSummary()
        summary.errors = [self._give_up(part) for part in self._damaged if part.key in ledger.parts]
        taken = self._take_back_set_aside(summary)
        ledger.commit()
        for key in taken:
            ledger.store.delete(key)
        for day in (one for one in self._expired if one.day not in ledger.expired):
            parts = ledger.parts.where("day", day.day)
            rows = sum(part.rows for part in parts if part.table_name == "requests")
            summary.notes.append(f"{day.day} is back, with {rows:,} of its {day.rows:,} requests.")
        return summary

    def _reopen_days(self) -> set[int]:
        """All logs, if the settings now keep a day that has expired: any may hold its lines."""
        ledger, settings = self._ledger, self._project.settings
        first_kept = settings.privacy.first_kept_day(datetime.now(settings.zone).date())
        ledger.head.kept_from = min(ledger.head.kept_from, first_kept)
        if all(one.day < ledger.head.kept_from for one in self._expired):
            return set()
        return {log.log_id for log in ledger.logs if not log.is_forgotten}

    def _give_up(self, part: Part) -> str:
        ledger, store = self._ledger, self._ledger.store
        part = ledger.parts[part.key]
        names = listed(sorted({ledger.logs[each].file for each in self._logs_behind([part])}))
        stamp = store.stamp(part.key)
        if part.digest and not (stamp and stamp.size == 0):
            return (
                f"{store.url(part.key)} cannot be repaired without {names}. Put that back, or "
                "restore the part from a backup, or make it an empty file to give up its rows."
            )
        ledger.drop_part(part)
        ledger.head.uncompared_days = sorted({*ledger.head.uncompared_days, part.day})
        return f"{part.day} lacks the rows of {names} until that is ingested again."

    def _logs_behind(self, parts: Collection[Part]) -> set[int]:
        return {self._ledger.stretches[n].log_id for part in parts for n in part.stretch_ids}

    def _take_back_set_aside(self, summary: IngestSummary) -> list[str]:
        """Each stretch that the ledger lacks becomes a log. Gives the files that may now go."""
        project, ledger, store = self._project, self._ledger, self._ledger.store
        keys = keys_set_aside(store)
        known = [stretch.stretch_id for stretch in ledger.stretches] if keys else []
        is_unwanted = pl.col("stretch_id").is_in(known) | is_erased(read_tombstones(project))
        local_day = pl.col("occurred_at").dt.convert_time_zone(ledger.head.timezone).dt.date()
        by_day: dict[str, list[pl.LazyFrame]] = {}
        for key in keys:
            _, table, day, _ = key.split("/")
            if table in ROW_TABLES:
                rows = pl.scan_parquet(store.fetch(key), hive_partitioning=False, glob=False)
                by_day.setdefault(day, []).append(rows.select(schema_of("requests").names))
        with part_writer(store, "requests", ledger.draft) as writer:
            for pieces in by_day.values():
                rows = pl.concat(pieces).with_columns(day=local_day)
                found = rows.remove(is_unwanted | is_expired(ledger)).collect()
                found = found.unique(["stretch_id", "position", "visitor_id", "occurred_at"])
                writer.add(found)
                self._enter(found)
        for part in writer.parts:
            ledger.parts.put(part)
        days: set[date] = {part.day for part in writer.parts}
        with comparing(project, ledger) as comparison:
            for each in sorted(days):
                comparison.settle(each)
        if keys:
            count = sum(part.rows for part in writer.parts) - comparison.repeated.total()
            summary.notes.append(f"The parts set aside gave back {count:,} requests.")
        return keys

    def _enter(self, rows: pl.DataFrame) -> None:
        ledger = self._ledger
        counts = rows.group_by("stretch_id").agg(pl.first("server", "source"), pl.len())
        for stretch_id, server, source, count in counts.iter_rows():
            name = f"{SET_ASIDE}/{server}"
            log = new_log(self._project, stretch_id, LogFile(name, "", 0, "", source), opening=0)
            ledger.logs.put(log)
            stretch = ledger.stretches.get(stretch_id) or Stretch(
                stretch_id, stretch_id, name, "", 1
            )
            stretch.lines = stretch.accepted = stretch.lines + count
            ledger.stretches.put(stretch)
