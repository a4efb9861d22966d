"""From log files to `requests`, `rejects` and `files`: in one call, or in three stages.

With nothing new to read, this imports neither Polars nor DuckDB.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pipeline.errors import DataError, UsageError
from pipeline.ingest import upkeep
from pipeline.ingest.discovery import (
    LogFile,
    door_of,
    find_logs,
    in_batches,
    is_unchanged,
    log_at,
    sources_of,
)
from pipeline.ingest.summary import IngestSummary
from pipeline.settings import SETTINGS_FILE
from pipeline.settings.sources import Source
from pipeline.warehouse.ledger import INGEST_LOCK, Ledger, read_ledger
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
    store = project.store
    files, summary = _find(project, logs)
    with store.lock(INGEST_LOCK):
        ledger = read_ledger(store)
        damaged = upkeep.begin_repair(store, ledger) if repair else []
        batches = _plan(project, ledger, files, summary)
        done, total = 0, sum(file.size for batch in batches for file in batch)

        def show(done_in_batch: int) -> None:
            if on_progress:
                on_progress(done + done_in_batch, total)

        for batch in batches:
            from pipeline.ingest.parsing import parse_files

            parsed = parse_files(project, ledger, batch, show)
            summary.add(_commit(project, ledger, parsed, repair))
            done += sum(file.size for file in batch)
            show(0)
        summary.errors += upkeep.end_repair(store, ledger, damaged)
        summary.notes += _outdated(project, ledger)
    return summary


def plan_ingest(project: Project, logs: Sequence[str] = ()) -> tuple[list[Batch], IngestSummary]:
    """The batches that hold something new, and what there is to say about the other files."""
    files, summary = _find(project, logs)
    with project.store.lock(INGEST_LOCK):
        ledger = read_ledger(project.store)
        batches = _plan(project, ledger, files, summary)
        if not batches:
            summary.notes += _outdated(project, ledger)
    return [[asdict(file) for file in batch] for batch in batches], summary


def parse_batch(project: Project, batch: Batch) -> dict[str, Any]:
    """Write the batch's parts aside. Any number of workers may do so at once."""
    from pydantic import TypeAdapter

    from pipeline.ingest.parsing import Parsed, parse_files

    ledger = read_ledger(project.store)
    files = [file for each in batch if not is_unchanged(file := LogFile(**each), ledger)]
    doors = [door_of(source) for source in sources_of(project)]
    if any([file.door] != doors[file.source_number : file.source_number + 1] for file in files):
        raise UsageError("The sources' settings have changed since this ingest was planned.")
    parsed = parse_files(project, ledger, files, part_prefix=upkeep.lease())
    return TypeAdapter(Parsed).dump_python(parsed, mode="json")


def commit_batch(project: Project, parsed: dict[str, Any]) -> IngestSummary:
    """Make a parsed batch count. Safe in any order, and safe to repeat."""
    from pydantic import TypeAdapter

    from pipeline.ingest.parsing import Parsed

    with project.store.lock(INGEST_LOCK):
        ledger = read_ledger(project.store)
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
    [outcome] = read_files(project, Ledger(), [log_at(path)], accounts)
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
    if not logs and not has_paths and not read_ledger(project.store).stretches:
        raise UsageError(f"Name a log, or list its path under [[sources]] in {SETTINGS_FILE}.")
    files, unmatched = find_logs(project, logs)
    project.prepare()
    return files, IngestSummary(notes=[f"No file matches {pattern}." for pattern in unmatched])


def _plan(
    project: Project, ledger: Ledger, files: list[LogFile], summary: IngestSummary
) -> list[list[LogFile]]:
    upkeep.sweep(project.store, ledger)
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

    summary, again = commit(project.store, ledger, parsed, is_repair)
    while again:
        more, again = commit(project.store, ledger, parse_files(project, ledger, again), is_repair)
        summary.add(more)
    return summary


def _outdated(project: Project, ledger: Ledger) -> list[str]:
    doors = {door_of(source) for source in sources_of(project)}
    return upkeep.report_outdated(project.store, ledger, doors)
