"""`run`, `ingest` and `status`."""

import sys
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict
from datetime import date, datetime
from functools import cache
from typing import TYPE_CHECKING

import click

from pipeline.cli.options import DAY, logs_argument, project_option
from pipeline.cli.output import format_option, print_records, say
from pipeline.cli.progress import progress_bar
from pipeline.errors import UsageError
from pipeline.report.wording import counted
from pipeline.tuning import collect_rarely

if TYPE_CHECKING:
    from pipeline.warehouse.project import Project

LARGE_LOG_BYTES = 20 * 10**6
"""Smaller logs are read mostly in Python, which an import beside it would hold up."""


@click.command()
@logs_argument
@click.option("--from", "first", type=DAY, metavar="DAY", help="Build no day before this one.")
@click.option("--to", "last", type=DAY, metavar="DAY", help="Build no day after this one.")
@click.option("--verify", is_flag=True, help="Read every stored file, and rebuild damaged ones.")
@project_option
def run(
    project: "Project",
    logs: tuple[str, ...],
    first: datetime | None,
    last: datetime | None,
    verify: bool,
) -> None:
    """Ingest what is new, then build all that is stale, reports included.

    LOGs stand in for the paths in the settings. Days outside --from and --to are built only
    where the chosen days depend on them.
    """
    from pipeline.runs.advice import advice_on

    if first and last and first > last:
        raise UsageError("--from is later than --to.")
    collect_rarely()
    all_read = read_logs(project, logs, on_long_read=_load_checks)
    all_whole = _inspect_files(project, verify)
    all_built = build_days(
        project, first.date() if first else date.min, last.date() if last else date.max
    )
    for advice in advice_on(project):
        say(f"Warning: {advice}")
    sys.exit(0 if all_read and all_whole and all_built else 1)


def _inspect_files(project: "Project", verify: bool) -> bool:
    """Whether all is there that cannot be built again."""
    from pipeline.runs.tidying import discard_damaged, lost_requests

    for url in discard_damaged(project) if verify else ():
        say(f"Note: {url} was damaged.")
    losses = lost_requests(project, verify)
    for message in losses:
        say(f"Error: {message}")
    return not losses


@click.command()
@logs_argument
@click.option(
    "--repair", is_flag=True, help="Read logs again, to restore lost, forgotten or expired rows."
)
@project_option
def ingest(project: "Project", logs: tuple[str, ...], repair: bool) -> None:
    """Store the new lines of the logs, and build nothing."""
    from pipeline.engine.release import release
    from pipeline.steps.registry import plan
    from pipeline.warehouse.catalog import refresh_catalog

    all_read = read_logs(project, logs, repair)
    release(plan(project))
    refresh_catalog(project)
    sys.exit(0 if all_read else 1)


@click.command()
@format_option
@project_option
def status(project: "Project", output_format: str) -> None:
    """Show each day: complete, provisional, stale, failed, missing or expired."""
    from pipeline.engine.settled import QuickPlanner
    from pipeline.steps.registry import GRAPH
    from pipeline.warehouse.catalog import refresh_catalog

    days = [asdict(day) for day in QuickPlanner(project, GRAPH).statuses()]
    if days:
        refresh_catalog(project)
    else:
        say(f"{project.folder} holds no requests yet. Start with `clicksift run LOG`.")
    if days or output_format == "json":
        print_records(days, output_format)


@cache
def _load_checks() -> None:
    from pipeline.quality.expectations import load_great_expectations_meanwhile

    load_great_expectations_meanwhile()


def read_logs(
    project: "Project",
    logs: Sequence[str],
    repair: bool = False,
    on_long_read: Callable[[], None] = lambda: None,
) -> bool:
    """Whether every file could be read."""
    from pipeline.ingest import intake

    started = time.monotonic()
    with progress_bar() as show:

        def on_progress(done: int, total: int) -> None:
            if total > LARGE_LOG_BYTES:
                on_long_read()
            show("Reading logs", done, total)

        read = intake.ingest(project, logs, repair=repair, on_progress=on_progress)
    for note in read.notes:
        say(f"Note: {note}")
    for error in read.errors:
        say(f"Error: {error}")
    unchanged = f" {counted(read.files_unchanged, 'file')} unchanged." * bool(read.files_unchanged)
    if read.files_read:
        say(
            f"Read {counted(read.lines, 'new line')} of {counted(read.files_read, 'file')} in "
            f"{time.monotonic() - started:.1f} s: {read.accepted:,} accepted, {read.rejected:,} "
            f"rejected, {read.skipped:,} skipped.{unchanged}"
        )
    else:
        say(f"No new lines.{unchanged}")
    if read.rejected:
        say('See why with: clicksift sql "from rejects"')
    return not read.errors


def build_days(project: "Project", first: date = date.min, last: date = date.max) -> bool:
    """Whether every day could be built."""
    from pipeline.runs.running import run_steps

    started = time.monotonic()
    with progress_bar() as show:
        summary = run_steps(
            project,
            first,
            last,
            on_task=lambda task, *at: show(f"{task.step} {task.day}", *at),
            may_spawn=True,
        )
    for message in summary.failures.values():
        say(f"Error: {message}")
    if days := {task.day for task in summary.built}:
        say(f"Built {_days(days)} in {time.monotonic() - started:.1f} s.")
    elif not summary.failures:
        say("Nothing to build.")
    if summary.expired:
        say(
            f"Expired {_days(summary.expired)}, by privacy.retention_days: only totals and reports "
            "are left. If that was a mistake, raise it and run `clicksift ingest --repair`."
        )
    if project.reports.stamp("index.html"):
        click.echo(f"Reports: {project.reports.url('index.html')}")
    return not summary.failures


def _days(days: Collection[date]) -> str:
    span = " to ".join(map(str, sorted({min(days), max(days)})))
    return f"{counted(len(days), 'day')} ({span})"
