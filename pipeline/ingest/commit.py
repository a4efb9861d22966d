"""Checking a parsed batch against the ledger as it is now, and committing it."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import polars as pl

from pipeline.ingest.discovery import LogFile, is_unchanged
from pipeline.ingest.exports import repeated_rows, replaced_rows
from pipeline.ingest.kinship import Kin
from pipeline.ingest.overlaps import LINE, compare_lines, copied_runs
from pipeline.ingest.parsing import Parsed
from pipeline.ingest.parts import (
    merge_small_parts,
    parts_of,
    remove_rows,
    scan_part,
    scan_stretches,
    skip_requests,
)
from pipeline.ingest.reading import Outcome
from pipeline.ingest.summary import IngestSummary, listed
from pipeline.warehouse.ledger import Ledger, Log, Sighting, Stretch, is_intact, write_ledger
from pipeline.warehouse.storage import Store

SUSPICIOUS_OVERLAP = 100


def commit(
    store: Store, ledger: Ledger, parsed: Parsed, is_repair: bool = False
) -> tuple[IngestSummary, list[LogFile]]:
    """Hold the ingest lock. Also returns the files that were overtaken and need parsing again."""
    known = {part.key for part in ledger.parts}
    stretch_ids = {each.stretch_id for outcome in parsed.outcomes for each in outcome.stretches}
    if (
        parsed.bars != ledger.bars
        or any(part.key in known or store.stamp(part.key) is None for part in parsed.parts)
        or any(stretch.stretch_id in stretch_ids for stretch in ledger.stretches)
    ):
        summary, again = IngestSummary(), [outcome.file for outcome in parsed.outcomes]
    else:
        change = _Change(store, ledger, is_repair)
        summary, again = change.apply(parsed), change.overtaken
        write_ledger(store, ledger)
    # No reader has seen these, so they need not wait for the next sweep.
    for key in {part.key for part in parsed.parts} - known - {part.key for part in ledger.parts}:
        store.delete(key)
    return summary, [file for file in again if not is_unchanged(file, ledger)]


class _Change:
    def __init__(self, store: Store, ledger: Ledger, is_repair: bool) -> None:
        self._store, self._ledger, self._is_repair = store, ledger, is_repair
        self._kin = Kin(ledger)
        self._stretches: dict[int, list[Stretch]] = defaultdict(list)
        for stretch in ledger.stretches:
            self._stretches[stretch.log_id].append(stretch)
        self._dropped: set[int] = set()
        self._rewritten: set[int] = set()
        self._summary = IngestSummary()
        self.overtaken: list[LogFile] = []

    def apply(self, parsed: Parsed) -> IngestSummary:
        ledger = self._ledger
        ledger.parts = ledger.parts + parsed.parts
        noted: dict[str, list[str]] = defaultdict(list)
        for outcome in parsed.outcomes:
            self._settle(outcome)
            for note in dict.fromkeys(outcome.notes if not outcome.refusal else ()):
                noted[note].append(outcome.file.name)
        self._summary.notes += [f"{listed(names)}: {note}." for note, names in noted.items()]
        self._remove_dropped_rows()
        ledger.stretches = [each for stretches in self._stretches.values() for each in stretches]
        self._skip_copies(parsed)
        merge_small_parts(self._store, ledger, parsed.parts)
        self._note_repeats(parsed)
        return self._summary

    def _skip_copies(self, parsed: Parsed) -> None:
        """As when logs are joined into one file, or a log loses its first lines."""
        new = [each for outcome in parsed.outcomes for each in outcome.stretches]
        skipped: Counter[str] = Counter()
        for stretches, lines in copied_runs(self._store, self._ledger, new):
            name = self._ledger.logs[stretches[0].log_id].file
            skipped[name] += self._skip(stretches, LINE.is_in(lines.implode()))
        self._summary.notes += [
            f"{name} has {count:,} lines that another log has too. They count once."
            for name, count in skipped.items()
        ]

    def _note_repeats(self, parsed: Parsed) -> None:
        """Among tables, and logs that were rewritten. Servers' logs overlap too often to check."""
        logs = self._ledger.logs
        new = {each.log.log_id for each in parsed.outcomes if each.log and not each.continues}
        suspects = [log for log in logs.values() if log.is_table or log.log_id in self._rewritten]
        suspects.sort(key=lambda log: log.oldest_microsecond or 0)
        if new.isdisjoint(log.log_id for log in suspects) or not any(
            _overlap(*pair) for pair in pairwise(suspects)
        ):
            return
        log_of = {s.stretch_id: log.log_id for log in suspects for s in self._stretches[log.log_id]}
        parts = parts_of(self._ledger, set(log_of), "requests")
        repeated: Counter[tuple[int, int]] = Counter()
        for day in {part.day for part in parsed.parts} & {part.day for part in parts}:
            pieces = [scan_part(self._store, part) for part in parts if part.day == day]
            repeated += repeated_rows(pieces, log_of)
        for pair, count in sorted(repeated.items()):
            fewest = min(sum(each.accepted for each in self._stretches[log]) for log in pair)
            if count >= min(SUSPICIOUS_OVERLAP, fewest / 2) and new.intersection(pair):
                one, other = sorted(logs[log].file for log in pair)
                self._summary.notes.append(
                    f"{one} and {'its earlier text' if one == other else other} have {count:,} "
                    "rows in common, which count twice. Only a table that is exported again "
                    "under its name replaces rows."
                )

    def _settle(self, outcome: Outcome) -> None:
        file, log, base, logs = outcome.file, outcome.log, outcome.base, self._ledger.logs
        now = logs.get(base.log_id) if base else None
        if is_unchanged(file, self._ledger) or (
            base and (not now or (now.digest, now.door) != (base.digest, base.door))
        ):
            self._drop(outcome.stretches)
            self.overtaken.append(file)
            return
        earlier = self._stretches[base.log_id] if base else []
        outcome.refuse_if_unreadable(earlier if outcome.continues else [])
        if outcome.refusal:
            self._drop(outcome.stretches)
            self._summary.errors.append(f"{file.name} {outcome.refusal}.")
            if outcome.is_refusal_lasting:
                seen = self._ledger.sightings.get(file.name)
                self._sight(file, seen.log_id if seen else None, outcome.refusal)
            return

        exports = self._kin.earlier_exports(file) if log and log.is_table else []
        if log and not base and (longer := self._longer_twin(outcome, log, exports)):
            self._drop(outcome.stretches)
            self._summary.files_unchanged += 1
            self._sight(file, longer.log_id)
            return
        if log and outcome.stretches:
            kept = [each for each in earlier if outcome.continues and not each.is_unfinished]
            self._drop([each for each in earlier if not outcome.continues or each.is_unfinished])
            self._stretches[log.log_id] = kept + outcome.stretches
            for export in exports:
                if export.log_id != log.log_id and _overlap(export, outcome):
                    self._replace(export, outcome)
            seen = self._ledger.sightings.get(file.name)
            before = logs.get(seen.log_id) if seen and seen.log_id is not None else None
            if before and not base and _overlap(before, log):
                self._rewritten |= {before.log_id, log.log_id}
            self._count(outcome.stretches)
        else:
            self._summary.files_unchanged += 1
        if log:
            log.is_superseded = bool(now and now.is_superseded and outcome.continues)
            logs[log.log_id] = log
            self._kin.add(log)
        self._sight(file, log.log_id if log else None)

    def _longer_twin(self, outcome: Outcome, log: Log, exports: list[Log]) -> Log | None:
        """A known log that holds all of this one. Known logs that this one holds are dropped."""
        held = []
        for other in self._kin.relatives(outcome.file, log.opening):
            is_read_alike = other.door == log.door
            if other.digest == log.digest and is_read_alike:
                return other
            if other in exports or not _overlap(other, log):
                continue
            ours, theirs = outcome.stretches, self._stretches[other.log_id]
            shared, only_ours, only_theirs = compare_lines(
                self._store, self._ledger, ours, theirs, is_read_alike
            )
            is_longer = (log.finished_lines, log.size) > (other.finished_lines, other.size)
            if not only_theirs and (only_ours or is_longer or not is_read_alike):
                held.append(other)
            elif not only_ours:
                return other
            elif shared >= SUSPICIOUS_OVERLAP:
                outcome.notes.append(
                    f"shares {shared:,} lines with what was read as {other.file}, but then "
                    "differs. It counts as another log, so those lines count twice"
                )
        for other in held[:1]:
            self._drop(self._stretches.pop(other.log_id))
            del self._ledger.logs[other.log_id]
        return None

    def _replace(self, export: Log, outcome: Outcome) -> None:
        stretches = self._stretches[export.log_id]
        positions, doubted = replaced_rows(
            *(scan_stretches(self._store, self._ledger, s) for s in (stretches, outcome.stretches))
        )
        if doubted:
            outcome.notes.append(
                f"lacks {doubted:,} rows that its earlier export had in the same time span. "
                "They are kept, as most rows of their days are not exported again"
            )
        if removed := self._skip(stretches, pl.col("position").is_in(positions.implode())):
            export.is_superseded = True
            outcome.notes.append(f"replaces {removed:,} rows of its earlier export")
        if not any(stretch.accepted for stretch in stretches):
            self._drop(self._stretches.pop(export.log_id))
            del self._ledger.logs[export.log_id]

    def _remove_dropped_rows(self) -> None:
        is_dropped = pl.col("stretch_id").is_in(self._dropped)
        for part in parts_of(self._ledger, self._dropped):
            left = [each for each in part.stretch_ids if each not in self._dropped]
            if left and not (self._is_repair and not is_intact(self._store, part)):
                remove_rows(self._store, self._ledger, [part], is_dropped)
                continue
            self._ledger.parts.remove(part)
            if left:
                # No backup may stand in for this part now: some of its rows are stored anew.
                self._ledger.parts.append(replace(part, stretch_ids=left, digest=""))

    def _skip(self, stretches: list[Stretch], condition: pl.Expr) -> int:
        ids = {each.stretch_id for each in stretches}
        parts = parts_of(self._ledger, ids, "requests")
        condition &= pl.col("stretch_id").is_in(ids)
        return skip_requests(self._store, self._ledger, parts, condition, stretches)

    def _drop(self, stretches: list[Stretch]) -> None:
        self._dropped.update(stretch.stretch_id for stretch in stretches)

    def _sight(self, file: LogFile, log_id: int | None, refusal: str | None = None) -> None:
        sighting = Sighting(file.name, file.stamp, file.door, log_id, refusal)
        self._ledger.sightings[file.name] = sighting

    def _count(self, stretches: list[Stretch]) -> None:
        self._summary.files_read += 1
        for each in stretches:
            self._summary.add(
                IngestSummary(0, 0, each.lines, each.accepted, each.rejected, each.skipped)
            )


def _overlap(first: Log, second: Log | Outcome) -> bool:
    starts = first.oldest_microsecond or 0, second.oldest_microsecond or 0
    return 0 < max(starts) <= min(first.newest_microsecond or 0, second.newest_microsecond or 0)
