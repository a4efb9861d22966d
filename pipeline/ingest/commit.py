"""Checking a parsed batch against the ledger as it is now, and committing it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

from pipeline.ingest.discovery import LogFile, is_unchanged
from pipeline.ingest.doubles import comparing
from pipeline.ingest.erased import remove_erased, unshared
from pipeline.ingest.formats.notes import on_lost_identity
from pipeline.ingest.parsing import Parsed, basis_of
from pipeline.ingest.parts import add_stretch, drop_stretches, merge_small_parts, parts_on
from pipeline.ingest.prefixes import last_seen
from pipeline.ingest.reading import Outcome
from pipeline.ingest.summary import IngestSummary, listed
from pipeline.warehouse import drafts
from pipeline.warehouse.ledger import Ledger, Log, Note, Sighting, Stretch
from pipeline.warehouse.project import Project
from pipeline.warehouse.tombstones import Tombstones, read_tombstones, write_tombstones


def commit(
    project: Project, ledger: Ledger, parsed: Parsed, is_repair: bool = False
) -> tuple[IngestSummary, list[LogFile]]:
    """Hold the ingest lock. Also returns the files that were overtaken and need parsing again."""
    store, summary = project.store, IngestSummary()
    again = [outcome.file for outcome in parsed.outcomes]
    if store.stamp(drafts.note_key(parsed.draft)) is None:
        pass  # It has been committed already, or cleared away.
    elif (
        parsed.basis != basis_of(ledger)
        or any(store.stamp(part.key) is None for part in parsed.parts)
        or any(each.stretch_id in ledger.stretches for o in parsed.outcomes for each in o.stretches)
    ):
        for key in (*(part.key for part in parsed.parts), drafts.note_key(parsed.draft)):
            store.delete(key)
    else:
        change = _Change(project, ledger)
        summary, again = change.apply(parsed, is_repair), change.overtaken
        ledger.commit()
    return summary, [file for file in again if not is_unchanged(file, ledger)]


class _Change:
    def __init__(self, project: Project, ledger: Ledger) -> None:
        self._project, self._ledger = project, ledger
        self._added: list[Stretch] = []
        self._dropped: set[int] = set()
        self._named_before: dict[int, int | None] = {}
        """By each log with new lines, the one that its file held until now."""
        self._notes: dict[str, list[str]] = defaultdict(list)
        self._summary = IngestSummary()
        self.overtaken: list[LogFile] = []

    def apply(self, parsed: Parsed, is_repair: bool) -> IngestSummary:
        ledger, summary = self._ledger, self._summary
        ledger.take_over(parsed.draft)
        for part in parsed.parts:
            ledger.parts.put(part)
        for outcome in parsed.outcomes:
            self._settle(outcome)
        unused = {s.stretch_id for outcome in parsed.outcomes for s in outcome.stretches}
        unused -= {stretch.stretch_id for stretch in self._added} | self._dropped
        drop_stretches(ledger, unused, among=parsed.parts)
        thinned = drop_stretches(ledger, self._dropped, spare_damaged=is_repair)
        self._learn_of_erased(parsed)
        self._count_once({part.day for part in parsed.parts}, thinned)
        self._note_lost_identities(parsed.outcomes)
        for added in self._added:
            if each := ledger.stretches.get(added.stretch_id):
                counts = each.lines, each.accepted, each.rejected, each.skipped
                summary.add(IngestSummary(0, 0, *counts))
        summary.notes[:0] = [f"{listed(names)}: {note}." for note, names in self._notes.items()]
        return summary

    def _settle(self, outcome: Outcome) -> None:
        ledger, file, log, base = self._ledger, outcome.file, outcome.log, outcome.base
        now = ledger.logs.get(base.log_id) if base else None
        if is_unchanged(file, ledger) or (
            base and (not now or (now.digest, now.settings) != (base.digest, base.settings))
        ):
            self.overtaken.append(file)
            return
        earlier = ledger.stretches.where("log_id", base.log_id) if base else []
        outcome.refuse_if_unreadable(earlier if outcome.continues else [])
        ledger.clear_note("refused", file.name)
        if outcome.refusal:
            self._refuse(outcome)
            return
        for note in dict.fromkeys(outcome.notes):
            self._notes[note].append(file.name)

        twin = self._twin(log) if log and not base else None
        if log and outcome.stretches and not twin:
            outdated = (each for each in earlier if not outcome.continues or each.is_unfinished)
            self._dropped.update(each.stretch_id for each in outdated)
            for stretch in outcome.stretches:
                add_stretch(ledger, stretch)
            self._added += outcome.stretches
            before = last_seen(ledger, file.name)
            self._named_before[log.log_id] = before.log_id if before else None
            self._summary.files_read += 1
        else:
            self._summary.files_unchanged += 1
        seen = Sighting(file.name, file.stamp, file.settings)
        if log := twin or log:
            log.is_superseded |= bool(now and now.is_superseded)
            ledger.logs.put(log)
            seen = replace(seen, log_id=log.log_id, lines=log.lines)
        ledger.sightings.put(seen)

    def _twin(self, log: Log) -> Log | None:
        """The same text, read in the same batch."""
        for other in self._ledger.logs.where("opening", log.opening):
            is_same = (other.digest, other.settings) == (log.digest, log.settings)
            if is_same and not other.is_superseded:
                return other
        return None

    def _refuse(self, outcome: Outcome) -> None:
        ledger, file, reason = self._ledger, outcome.file, outcome.refusal or ""
        self._summary.errors.append(f"{file.name} {reason}.")
        days = _days_at_stake(outcome, self._project)
        first, last = min(days, default=None), max(days, default=None)
        ledger.head.notes.append(Note("refused", file.name, reason, first, last))
        if outcome.is_refusal_lasting:
            seen = ledger.sightings.get(file.name) or Sighting(file.name, "", "")
            ledger.sightings.put(
                replace(seen, stamp=file.stamp, settings=file.settings, refusal=reason)
            )

    def _learn_of_erased(self, parsed: Parsed) -> None:
        if not parsed.traces and not parsed.suspects:
            return
        tombstones = read_tombstones(self._project)
        revealed = unshared(self._ledger, parsed.suspects, tombstones)
        tombstones.add(Tombstones(revealed, traces=parsed.traces))
        if revealed:
            remove_erased(self._project, self._ledger, tombstones)
        else:
            write_tombstones(self._project, tombstones)

    def _count_once(self, days: set[date], thinned: set[date]) -> None:
        ledger, new = self._ledger, {stretch.stretch_id for stretch in self._added}
        with comparing(self._project, ledger) as comparison:
            for day in sorted(days | thinned):
                comparison.settle(day, None if day in thinned else new, self._named_before)
                merge_small_parts(ledger, day)
                if day in ledger.expired and parts_on(ledger, day):
                    ledger.expired.remove(day)
                    ledger.head.returned_days += 1
        for log_id, rows in (+comparison.replaced).items():
            note = f"replaces {rows:,} rows of its earlier text"
            self._notes[note].append(ledger.logs[log_id].file)
        if (rows := comparison.repeated.total()) > 0:
            names = sorted({ledger.logs[log_id].file for log_id in +comparison.repeated})
            self._summary.notes.append(
                f"{rows:,} lines of {listed(names)} are in other files too. They count once."
            )
        copies = (n for n in ledger.head.notes if n.kind == "masked_copy" and n.first_day in days)
        self._summary.notes += dict.fromkeys(f"{note.file} {note.reason}." for note in copies)

    def _note_lost_identities(self, outcomes: Iterable[Outcome]) -> None:
        known = self._ledger.head.identities
        new = [
            (outcome.log, f"{outcome.log.settings} {outcome.stretches[0].format}")
            for outcome in outcomes
            if outcome.log and outcome.log.log_id in self._named_before and outcome.stretches
            if not outcome.continues
        ]
        for log, kind in new:
            known[kind] = sorted({*known.get(kind, ()), log.identity or ""})
        for log, kind in new:
            for note in on_lost_identity(log.identity or "", known[kind]):
                self._notes[note].append(log.file)


def _days_at_stake(outcome: Outcome, project: Project) -> list[date]:
    """From what could be read of a refused file, else from its name or its last change."""
    zone, file, log = project.settings.zone, outcome.file, outcome.log
    if log and log.oldest_microsecond and log.newest_microsecond:
        known = outcome.base.newest_microsecond if outcome.base and outcome.continues else None
        instants = known or log.oldest_microsecond, log.newest_microsecond
        return [datetime.fromtimestamp(instant / 1e6, zone).date() for instant in instants]
    for found in re.finditer(r"(?<!\d)(20\d\d)[-_/.]?(\d\d)[-_/.]?(\d\d)", file.name):
        with suppress(ValueError):
            return [date(*map(int, found.groups()))]
    with suppress(OSError):
        day = datetime.fromtimestamp(Path(file.location).stat().st_mtime, zone).date()
        return [day - timedelta(days=1), day]
    return []
