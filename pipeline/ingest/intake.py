"""From log files to `requests`, `rejects` and `files`: in one call, or in three stages.

With nothing new to read, this imports neither Polars nor DuckDB.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from pipeline.errors import DataError, UsageError
from pipeline.ingest import upkeep
from pipeline.ingest.discovery import (
    LogFile,
    find_logs,
    fingerprints_of,
    in_batches,
    is_unchanged,
    log_at,
    unread_neighbours,
)
from pipeline.ingest.summary import IngestSummary, listed
from pipeline.settings import SETTINGS_FILE
from pipeline.settings.sources import Source
from pipeline.warehouse import versions
from pipeline.warehouse.ledger import Ledger, read_ledger
from pipeline.warehouse.project import Project

if TYPE_CHECKING:
    import polars as pl

    from pipeline.ingest.formats.description import Description
    from pipeline.ingest.parsing import Parsed

Batch = list[dict[str, Any]]


def ingest(
    project: Project,
    logs: Sequence[str] = (),
    *,
    repair: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> IngestSummary:
    """Read what is new. `logs` stand in for the first source's paths; progress is in bytes."""
    files, summary = _find(project, logs)
    with upkeep.tended_ledger(project, summary.notes, repair) as ledger:
        if repair:
            from pipeline.ingest.repair import Repair

            mending = Repair(project, ledger, files if logs else ())
        batches = _plan(project, ledger, files, summary)
        done, total = 0, sum(file.size for batch in batches for file in batch)

        def show(done_in_batch: int) -> None:
            if on_progress:
                on_progress(done + done_in_batch, total)

        for batch in batches:
            from pipeline.ingest.parsing import parse_files

            parsed = parse_files(project, ledger, batch, show, is_repair=repair)
            summary.add(_commit(project, ledger, parsed, repair))
            done += sum(file.size for file in batch)
            show(0)
        if repair:
            summary.add(mending.finish())
        summary.notes += _finish(project, ledger)
    return summary


def plan_ingest(project: Project, logs: Sequence[str] = ()) -> tuple[list[Batch], IngestSummary]:
    """The batches that hold something new, and what there is to say about the other files."""
    files, summary = _find(project, logs)
    with upkeep.tended_ledger(project, summary.notes) as ledger:
        batches = _plan(project, ledger, files, summary)
        if not batches:
            summary.notes += _finish(project, ledger)
    return [[asdict(file) for file in batch] for batch in batches], summary


def parse_batch(project: Project, batch: Batch) -> dict[str, Any]:
    """Write the batch's parts aside. Any number of workers may do so at once."""
    from pydantic import TypeAdapter

    from pipeline.ingest.parsing import Parsed, parse_files

    ledger = read_ledger(project.store)
    files = [file for each in batch if not is_unchanged(file := LogFile(**each), ledger)]
    current = set(enumerate(fingerprints_of(project)))
    if any((file.source_number, file.settings) not in current for file in files):
        raise UsageError("The sources' settings have changed since this ingest was planned.")
    parsed = parse_files(project, ledger, files, is_leased=True)
    return TypeAdapter(Parsed).dump_python(parsed, mode="json")


def commit_batch(project: Project, parsed: dict[str, Any]) -> IngestSummary:
    """Make a parsed batch count. Safe in any order, and safe to repeat."""
    from pydantic import TypeAdapter

    from pipeline.ingest.parsing import Parsed

    with upkeep.tended_ledger(project) as ledger:
        return _commit(project, ledger, TypeAdapter(Parsed).validate_python(parsed))


def read_requests(
    project: Project, path: str | os.PathLike[str]
) -> tuple["pl.DataFrame", list[str]]:
    """A file's requests as the first source would read them, and what to know. Stores nothing."""
    import polars as pl

    from pipeline.ingest.parsing import Accounts, read_files
    from pipeline.ingest.parts import as_frame, schema_of

    pieces = [pl.DataFrame(schema_of("requests").empty_table()).cast({pl.Categorical: pl.String})]
    accounts = Accounts(lambda *columns: pieces.append(as_frame("requests", *columns)))
    [outcome] = read_files(project, Ledger(project.store), [log_at(path)], accounts)
    outcome.refuse_if_unreadable([])
    if outcome.refusal:
        raise DataError(f"{path} {outcome.refusal}.")
    notes = list(dict.fromkeys(outcome.notes))
    if rejected := sum(stretch.rejected for stretch in outcome.stretches):
        lines = sum(stretch.lines for stretch in outcome.stretches)
        fault = outcome.first_fault or "the last line is unfinished"
        notes.append(f"{rejected:,} of {lines:,} lines rejected; {fault}")
    return pl.concat(pieces), [f"{path}: {note}." for note in notes]


def describe(path: str | os.PathLike[str], source: Source | None = None) -> "Description":
    """The format found, its columns and its UTC offsets. DataError if it would be refused."""
    from pipeline.ingest.formats.description import describe_file

    return describe_file(log_at(path), source or Source())


def _find(project: Project, logs: Sequence[str]) -> tuple[list[LogFile], IngestSummary]:
    has_paths = any(source.paths for source in project.settings.sources)
    if not logs and not has_paths and not read_ledger(project.store).page_keys:
        raise UsageError(f"Name a log, or list its path under [[sources]] in {SETTINGS_FILE}.")
    files, unmatched = find_logs(project, logs)
    project.prepare()
    return files, IngestSummary(notes=[f"No file matches {pattern}." for pattern in unmatched])


def _plan(
    project: Project, ledger: Ledger, files: list[LogFile], summary: IngestSummary
) -> list[list[LogFile]]:
    if unread := unread_neighbours(project, ledger, files):
        summary.notes.append(
            f"Not read, though beside the logs that are: {listed(unread)}. To read such files, "
            f"widen `paths` in {SETTINGS_FILE}."
        )
    _drop_notes_on_gone(project, ledger, files)
    new = []
    for file in files:
        if not is_unchanged(file, ledger):
            new.append(file)
        elif refusal := ledger.sightings[file.name].refusal:
            summary.errors.append(f"{file.name} {refusal}.")
        else:
            summary.files_unchanged += 1
    return in_batches(new)


def _commit(
    project: Project, ledger: Ledger, parsed: "Parsed", is_repair: bool = False
) -> IngestSummary:
    from pipeline.ingest.commit import commit
    from pipeline.ingest.parsing import parse_files

    summary, again = commit(project, ledger, parsed, is_repair)
    while again:
        parsed = parse_files(project, ledger, again, is_repair=is_repair)
        more, again = commit(project, ledger, parsed, is_repair)
        summary.add(more)
    return summary


def _drop_notes_on_gone(project: Project, ledger: Ledger, files: list[LogFile]) -> None:
    """A refused file that has been removed no longer casts doubt on its days."""
    refused = {note.file for note in ledger.head.notes if note.kind == "refused"}
    unmatched = refused - {file.name for file in files}
    if gone := [name for name in unmatched if not (project.folder / name).exists()]:
        for name in gone:
            ledger.clear_note("refused", name)
            if seen := ledger.sightings.get(name):
                ledger.sightings.put(replace(seen, stamp="", refusal=None))
        ledger.commit()


def _finish(project: Project, ledger: Ledger) -> list[str]:
    """What is left to do once all batches are in, and to tell."""
    if days := list(ledger.head.uncompared_days):
        from pipeline.ingest.doubles import comparing

        with comparing(project, ledger) as comparison:
            for day in days:
                comparison.settle(day)
        ledger.commit()
    notes = upkeep.report_outdated(project, ledger) + upkeep.report_set_aside(project)
    with project.store.lock():
        versions.sweep(project.store)
    return notes
