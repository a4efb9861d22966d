"""Taking out files that were read by mistake."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from pipeline.errors import UsageError
from pipeline.ingest.discovery import is_named_by, name_at
from pipeline.ingest.doubles import comparing
from pipeline.ingest.parts import drop_stretches, parts_on, rewrite, scan_part
from pipeline.ingest.prefixes import keyed_number
from pipeline.warehouse.ledger import REPEATS, Ledger, Log, Sighting, Stretch
from pipeline.warehouse.project import Project


@dataclass(frozen=True)
class Choice:
    """What the named files held when they were last read."""

    sightings: list[Sighting]
    stretches: list[Stretch]
    """Without those that were also read under another name."""
    other_names: list[str]
    earlier_texts: int
    """How many texts, which the files held before, stay."""


def choose(
    project: Project, ledger: Ledger, files: Sequence[str], with_earlier: bool = False
) -> Choice:
    known, names = [seen.file for seen in ledger.sightings], set[str]()
    for file in files:
        if not (found := _names_matching(project, file, known)):
            raise UsageError(f'{file} has not been read. See: clicksift sql "from files"')
        names.update(found)
    sightings = [ledger.sightings[name] for name in sorted(names)]
    stretches, other_names = [], []
    last = {seen.log_id for seen in sightings if seen.log_id is not None}
    earlier = {
        log.log_id
        for name in names
        for log in ledger.logs.where("file", name)
        if not log.is_forgotten and not ledger.sightings.keys_where("log_id", log.log_id)
    }
    for log_id in sorted(last | earlier if with_earlier else last):
        others = [
            seen for seen in ledger.sightings.where("log_id", log_id) if seen.file not in names
        ]
        held = max((seen.lines for seen in others), default=0)
        own = ledger.stretches.where("log_id", log_id)
        stretches += [stretch for stretch in own if stretch.first_line > held]
        other_names += [seen.file for seen in others if own]
    return Choice(sightings, stretches, sorted(other_names), 0 if with_earlier else len(earlier))


def forget(project: Project, ledger: Ledger, choice: Choice) -> int:
    """Commits, and gives the number of requests by which the record has shrunk."""
    before, ids = _request_count(ledger), {stretch.stretch_id for stretch in choice.stretches}
    logs = {stretch.log_id: ledger.logs[stretch.log_id] for stretch in choice.stretches}
    days = drop_stretches(ledger, ids)
    gone = {n for n in logs if not ledger.stretches.keys_where("log_id", n)}
    for seen in choice.sightings:
        ledger.clear_note("refused", seen.file)
        ledger.sightings.put(replace(seen, refusal=None))
    for log in logs.values():
        _leave_out(project, ledger, log, [s for s in choice.sightings if s.log_id == log.log_id])
        if log.log_id in gone:
            ledger.logs.remove(log.log_id)
        else:
            ledger.logs.put(replace(log, stamp="", digest=""))  # No text goes on from it now.

    is_restored = pl.col("replaced_by").is_in(gone)
    with comparing(project, ledger) as comparison:
        for day in sorted(days):
            repeats = [part for part in parts_on(ledger, day) if part.table_name == REPEATS]
            restored = [
                part
                for part in repeats
                if len(scan_part(ledger.store, part).filter(is_restored).head(1).collect())
            ]
            rewrite(ledger, restored, replaced_by=pl.when(~is_restored).then("replaced_by"))
            comparison.settle(day)
    ledger.commit()
    return before - _request_count(ledger)


def _names_matching(project: Project, file: str, known: list[str]) -> list[str]:
    """As seen from here, or else from the project."""
    for folder in (Path.cwd(), project.folder):
        pattern = name_at(project, folder, file)
        if pattern in known:
            return [pattern]
        if found := [name for name in known if is_named_by(name, pattern)]:
            return found
    return []


def _leave_out(project: Project, ledger: Ledger, log: Log, sightings: list[Sighting]) -> None:
    """Its text is remembered, so that it stays out when it is renamed or compressed."""
    log_id = keyed_number(project.key, f"forgotten {log.log_id} {log.digest}".encode())
    ledger.logs.put(replace(log, log_id=log_id, is_forgotten=True, is_superseded=False))
    for seen in sightings:
        ledger.sightings.put(replace(seen, log_id=log_id, refusal=None))


def _request_count(ledger: Ledger) -> int:
    return sum(part.rows for part in ledger.parts.where("table_name", "requests"))
